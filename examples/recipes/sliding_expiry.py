"""Sessions that end after a time without use."""

from basics import TIMEOUT, duration
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub


def save_session(cache: CacheServiceStub, key: bytes, state: bytes, idle: float) -> None:
    cache.Set(pb.SetRequest(key=key, value=state, ttl=duration(idle)), timeout=TIMEOUT)


def use_session(cache: CacheServiceStub, key: bytes, idle: float) -> bytes | None:
    request = pb.GetAndExpireRequest(key=key, ttl=duration(idle))
    got = cache.GetAndExpire(request, timeout=TIMEOUT)
    return got.value if got.found else None
