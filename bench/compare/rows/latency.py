"""Rows that time single calls."""

import itertools
import time
from collections.abc import Callable
from contextlib import closing
from statistics import median

from compare.harness.lab import PATIENCE_SECONDS, BenchError, Lab, find
from compare.harness.probes import GetProbe
from compare.harness.servers import Cistern, Redis, key_name
from compare.results import Check, Result, percentile

PAUSES_PER_ROUND = 6
WRITES_PER_SECOND = 10_000


def timing_result(title: str, milliseconds: list[float], *checks: Check) -> Result:
    note = (
        f"{len(milliseconds)} samples: median {median(milliseconds):.2f} ms, "
        f"largest {max(milliseconds):.2f} ms"
    )
    slowest = Check("99th percentile, ms", percentile(milliseconds, 99), "<", 5)
    return Result(title, [slowest, *checks], notes=[note])


def quiet(lab: Lab) -> Result:
    redis = Redis(lab)
    redis.fill(keys=1, value_size=100)
    probe = lab.enter_context(closing(GetProbe(Cistern(lab, redis).port)))

    def time_call(pause: float) -> float:
        time.sleep(pause)
        start = time.perf_counter()
        if not probe.reads(key_name(0), b"x" * 100):
            raise BenchError("Get did not find its key")
        return 1000 * (time.perf_counter() - start)

    time_call(0)
    # Even steps, 86 ms with five rounds, so that a stall of 100 ms cannot hide between two.
    count = PAUSES_PER_ROUND * lab.settings.rounds
    samples = [time_call(0.5 + 2.5 * i / (count - 1)) for i in range(count)]
    return timing_result("One Get after 0.5 to 3 s of quiet", samples)


def invalidation_lag(lab: Lab) -> Result:
    """From just before a direct SET to the end of the first Get that sees it: an upper bound."""
    redis = Redis(lab)
    cistern = Cistern(lab, redis, "near_cache: {max_bytes: 64MiB}")
    probe = lab.enter_context(closing(GetProbe(cistern.port)))
    key = b"watched"
    values = (b"%012d" % number for number in itertools.count())

    def time_write() -> float:
        value = next(values)
        start = time.perf_counter()
        redis.client.pipeline([[b"SET", key, value]])
        while not probe.reads(key, value):
            if time.perf_counter() - start > PATIENCE_SECONDS:
                raise BenchError("a write was never seen")
        lag = time.perf_counter() - start
        probe.reads(key, value)
        return 1000 * lag

    def is_cached() -> bool:
        time_write()
        return cistern.lookups("near_hit") > 0

    cistern.process.wait_until(is_cached)
    # The other writes come through a second Cistern, which to the first is any outside writer.
    writer = Cistern(lab, redis).start_load(
        *("--mode=stream", "--batch=10", "--mix=set", "--no-preload", "--concurrency=8"),
        f"--rate={WRITES_PER_SECOND}",
        f"--duration={lab.settings.rounds * lab.settings.seconds}s",
    )
    hits_before = cistern.lookups("near_hit")
    samples = []
    while writer.running():
        samples.append(time_write())
        time.sleep(0.002)
    rate = float(find(r"throughput +(\d+)", writer.finish()))
    # Otherwise the samples would time plain reads from Redis.
    if cistern.lookups("near_hit") - hits_before < 0.9 * len(samples):
        raise BenchError("the near cache did not hold the watched key")
    return timing_result(
        f"Near-cache invalidation lag at {WRITES_PER_SECOND:,} writes a second",
        samples,
        Check("writes a second / intended", rate / WRITES_PER_SECOND, ">=", 0.95),
    )


ROWS: dict[str, Callable[[Lab], Result]] = {"quiet": quiet, "near-lag": invalidation_lag}
