"""Read, change and write a key with WATCH, on a borrowed connection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from basics import TIMEOUT, words
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub


@contextmanager
def borrow(cache: CacheServiceStub, key: bytes) -> Iterator[Callable[..., pb.Value]]:
    """Yields a function that runs commands on one connection to the primary of `key`."""
    requests: SimpleQueue[pb.BorrowRequest | None] = SimpleQueue()
    responses = cache.Borrow(iter(requests.get, None), timeout=TIMEOUT)

    def run(*args: bytes | str) -> pb.Value:
        requests.put(pb.BorrowRequest(routing_key=key, args=words(*args)))
        reply: pb.Value = next(responses).reply
        if reply.error:
            raise RuntimeError(reply.error)
        return reply

    try:
        yield run
    finally:
        requests.put(None)
    next(responses, None)  # The stream's end says that the connection is back in the pool.


def update(
    cache: CacheServiceStub, key: bytes, change: Callable[[bytes | None], bytes], attempts: int = 20
) -> bytes:
    with borrow(cache, key) as run:
        for _ in range(attempts):
            run("WATCH", key)
            old = run("GET", key)
            new = change(None if old.nil else old.bulk)
            run("MULTI")
            run("SET", key, new, "KEEPTTL")
            if not run("EXEC").nil:  # Nil: someone wrote the key after WATCH.
                return new
    raise TimeoutError(f"{key!r} changed during each of {attempts} attempts")
