"""A queue that loses no job, on a Redis stream."""

from collections.abc import Callable
from typing import Any

from cistern import CisternError, Client

GROUP = "workers"


def enqueue(cache: Client, queue: str, job: bytes) -> None:
    cache.execute("XADD", cache.key(queue), "*", "job", job)


class Worker:
    def __init__(self, cache: Client, queue: str, name: str, retry_after_ms: int = 60_000) -> None:
        self.cache, self.key, self.name = cache, cache.key(queue), name
        self.retry_after_ms = retry_after_ms
        self.cursor = b"0-0"  # Kept, or jobs that always fail would hide those behind them.
        try:
            cache.execute("XGROUP", "CREATE", self.key, GROUP, 0, "MKSTREAM")
        except CisternError as error:
            if error.redis_error != "BUSYGROUP":
                raise

    def work(self, handle: Callable[[bytes], bool], wait_ms: int = 5_000) -> int:
        """Takes a job that was left unfinished, and a new one. `handle` says if it succeeded."""
        claim = (self.key, GROUP, self.name, self.retry_after_ms, self.cursor, "COUNT", 1)
        stale: Any = self.cache.execute("XAUTOCLAIM", *claim)
        self.cursor, entries = stale[:2]
        wait = () if entries or self.cursor != b"0-0" else ("BLOCK", wait_ms)
        read = ("GROUP", GROUP, self.name, "COUNT", 1, *wait, "STREAMS", self.key, ">")
        fresh: Any = self.cache.execute("XREADGROUP", *read)
        entries += fresh[0][1] if fresh else []
        for job_id, (_, job) in entries:
            if handle(job):
                with self.cache.atomic() as batch:
                    batch.execute("XACK", self.key, GROUP, job_id)
                    batch.execute("XDEL", self.key, job_id)
        return len(entries)
