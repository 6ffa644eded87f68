"""A job queue on a stream, which delivers each job at least once."""

from collections.abc import Callable

import grpc
from basics import TIMEOUT, execute, words
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub

GROUP = "workers"


def create_queue(cache: CacheServiceStub, queue: bytes) -> None:
    try:
        execute(cache, "XGROUP", "CREATE", queue, GROUP, 0, "MKSTREAM")
    except grpc.RpcError as error:
        if ("cistern-redis-error", "BUSYGROUP") not in error.trailing_metadata():
            raise


def enqueue(cache: CacheServiceStub, queue: bytes, job: bytes) -> None:
    execute(cache, "XADD", queue, "*", "job", job)


def work_once(
    cache: CacheServiceStub,
    queue: bytes,
    worker: str,
    handle: Callable[[bytes], None],
    wait_ms: int = 5_000,
    retry_after_ms: int = 60_000,
) -> bool:
    """Handles a job that was left unfinished, or else a new one. False if none came."""
    stale = execute(cache, "XAUTOCLAIM", queue, GROUP, worker, retry_after_ms, 0, "COUNT", 1)
    entries = stale.array.items[1].array.items
    if not entries:
        read = ("GROUP", GROUP, worker, "COUNT", 1, "BLOCK", wait_ms, "STREAMS", queue, ">")
        fresh = execute(cache, "XREADGROUP", *read, wait=wait_ms / 1000)
        if fresh.nil:
            return False
        entries = fresh.array.items[0].array.items[1].array.items

    job_id, fields = entries[0].array.items
    handle(fields.array.items[1].bulk)
    finish = pb.BatchRequest(atomic=True)
    finish.operations.add().execute.args.extend(words("XACK", queue, GROUP, job_id.bulk))
    finish.operations.add().execute.args.extend(words("XDEL", queue, job_id.bulk))
    if (finished := cache.Batch(finish, timeout=TIMEOUT)).failed_count:
        raise RuntimeError(finished)
    return True
