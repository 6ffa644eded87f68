"""A fixed-window rate limiter."""

from basics import TIMEOUT, duration
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub


def allow(cache: CacheServiceStub, key: bytes, limit: int, window: float) -> bool:
    request = pb.IncrementRequest(key=key, ttl=duration(window))
    count: int = cache.Increment(request, timeout=TIMEOUT).value
    return count <= limit
