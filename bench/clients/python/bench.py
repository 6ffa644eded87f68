"""Python's contestants, on threads or in tasks. bench/compare/rows/clients.py has the contract."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cistern
import grpc
from cistern.v1.cache_pb2 import GetRequest, SetRequest
from cistern.v1.cache_pb2_grpc import CacheServiceStub
from redis.asyncio.client import Redis as AsyncRedis
from redis.client import Redis

STYLE, CISTERN, REDIS = sys.argv[1:4]
CALLERS, WRITE_EVERY, ROUNDS = map(int, sys.argv[4:7])
SECONDS = float(sys.argv[7])
KEYS = [b"key:%012d" % index for index in range(10_000)]
VALUE = b"x" * 100

Calls = tuple[Callable[[bytes], Any], Callable[[bytes], Any]]  # A read and a write.


def contestants(library: Any, channel: Any, direct: Any) -> dict[str, Calls]:
    stub = CacheServiceStub(channel)
    return {
        "library": (library.get, lambda key: library.set(key, VALUE)),
        "stub": (
            lambda key: stub.Get(GetRequest(key=key), timeout=2),
            lambda key: stub.Set(SetRequest(key=key, value=VALUE), timeout=2),
        ),
        "direct": (direct.get, lambda key: direct.set(key, VALUE)),
    }


def steps(caller: int, end: float, latencies: list[float]) -> Iterator[tuple[bool, bytes]]:
    """Whether to write, and the key. It times what its consumer does with each."""
    count = 0
    while (start := time.perf_counter()) < end:
        count += 1
        yield count % WRITE_EVERY == 0, KEYS[(caller * 157 + count * 7919) % len(KEYS)]
        latencies.append(time.perf_counter() - start)


def on_threads(calls: Calls, callers: list[Iterator[tuple[bool, bytes]]]) -> None:
    def call(own: Iterator[tuple[bool, bytes]]) -> None:
        for writes, key in own:
            calls[writes](key)

    with ThreadPoolExecutor(CALLERS) as threads:
        list(threads.map(call, callers))


async def in_tasks(calls: Calls, callers: list[Iterator[tuple[bool, bytes]]]) -> None:
    async def call(own: Iterator[tuple[bool, bytes]]) -> None:
        for writes, key in own:
            await calls[writes](key)

    await asyncio.gather(*map(call, callers))


async def main() -> None:
    url = f"redis://{REDIS}?socket_timeout=2"
    if STYLE == "threads":
        rivals = (cistern.Client(CISTERN), grpc.insecure_channel(CISTERN), Redis.from_url(url))
        every = contestants(*rivals)
    else:
        channel = grpc.aio.insecure_channel(CISTERN)
        every = contestants(cistern.aio.Client(CISTERN), channel, AsyncRedis.from_url(url))
    for _ in range(ROUNDS):
        for name, calls in every.items():
            times: list[float] = []
            cpu, start = time.process_time(), time.perf_counter()
            callers = [steps(caller, start + SECONDS, times) for caller in range(CALLERS)]
            if STYLE == "threads":
                on_threads(calls, callers)
            else:
                await in_tasks(calls, callers)
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
            times.sort()
            count = len(times)
            print("turn", name, count, seconds, cpu, times[count // 2], times[count * 99 // 100])


asyncio.run(main())
