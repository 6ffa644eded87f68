"""A lock that its holder renews, and that expires if the holder dies."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import grpc
from basics import TIMEOUT, duration
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub


class LockHeldError(Exception):
    """Someone else has the lock."""


@contextmanager
def lock(cache: CacheServiceStub, key: bytes, ttl: float) -> Iterator[threading.Event]:
    """Yields an event that is set once the lock may no longer be ours."""
    token = secrets.token_bytes(16)
    take = pb.SetRequest(key=key, value=token, ttl=duration(ttl), if_absent=True)
    renew = pb.SetRequest(key=key, value=token, ttl=duration(ttl), if_equal=token)
    # A quarter each for a reply, a pause and the next reply: a loss is known before the expiry.
    step = ttl / 4
    lost, finished = threading.Event(), threading.Event()

    def keep() -> None:
        with suppress(grpc.RpcError):
            while not finished.wait(step) and cache.Set(renew, timeout=step).stored:
                pass
        lost.set()

    if not cache.Set(take, timeout=step).stored:
        raise LockHeldError(key)
    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield lost
    finally:
        finished.set()
        keeper.join()
        with suppress(grpc.RpcError):  # It expires anyway.
            cache.Delete(pb.DeleteRequest(key=key, if_equal=token), timeout=TIMEOUT)
