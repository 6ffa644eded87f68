"""Rows that watch Cistern's resident memory."""

import time
from collections.abc import Callable
from statistics import median

from compare.harness.lab import BenchError, Lab
from compare.harness.servers import Cistern, Redis
from compare.results import Check, Result

NEAR_CACHE_MIB = 64


def settle(cistern: Cistern) -> float:
    """Resident MiB once it has connected, answered a call and been scraped."""
    cistern.start_load("--count=1", "--keys=1", "--concurrency=1").finish()
    cistern.confirm_no_failures()
    return cistern.process.resident_mib()


def idle(lab: Lab) -> Result:
    resident = settle(Cistern(lab, Redis(lab)))
    return Result("Memory when idle", [Check("resident MiB", resident, "<", 40)])


def near_cache(lab: Lab) -> Result:
    cistern = Cistern(lab, Redis(lab), f"near_cache: {{max_bytes: {NEAR_CACHE_MIB}MiB}}")
    at_rest = settle(cistern)
    # Values of 1 KiB, four times as many as fit: of fourteen reads in all, at least ten miss.
    fitting = NEAR_CACHE_MIB * 1024
    cistern.start_load(
        *("--mode=stream", "--batch=128", "--concurrency=4", "--mix=get", "--value-size=1KiB"),
        *(f"--keys={4 * fitting}", f"--count={14 * fitting}"),
    ).finish(limit=600)
    passed_mib = cistern.lookups("hit") / 1024
    held_mib = cistern.metric("cistern_near_cache_bytes") / (1 << 20)
    if passed_mib < 10 * NEAR_CACHE_MIB or held_mib < NEAR_CACHE_MIB / 2:
        raise BenchError(f"only {passed_mib:.0f} MiB passed through, and {held_mib:.0f} were held")
    peak = cistern.process.resident_mib("VmHWM")
    return Result(
        f"Memory with a near cache of {NEAR_CACHE_MIB} MiB",
        [Check("peak over idle / max_bytes", (peak - at_rest) / NEAR_CACHE_MIB, "<=", 1.3)],
        notes=[f"idle {at_rest:.1f} MiB, peak {peak:.1f} MiB, {passed_mib:.0f} MiB passed through"],
    )


def soak(lab: Lab) -> Result:
    seconds = lab.settings.soak_seconds
    cistern = Cistern(lab, Redis(lab))
    common = ("--mix=get=16,set=2,del=1,incr=1", "--concurrency=16", f"--duration={seconds}s")
    loads = [cistern.start_load(f"--mode={mode}", *common) for mode in ("unary", "batch", "stream")]
    samples = []
    for _ in range(100):
        time.sleep(seconds / 100)
        cistern.confirm_no_failures()
        samples.append(cistern.process.resident_mib())
    for load in loads:
        load.finish()
    # The first fifth is for warming up.
    early, late = median(samples[20:40]), median(samples[80:])
    return Result(
        f"Memory over {seconds:g} s of unary, batch and stream load",
        [Check("last fifth / second fifth", late / early, "<=", 1.05)],
        notes=[f"{early:.1f} MiB, then {late:.1f} MiB; at most {max(samples):.1f} MiB"],
    )


ROWS: dict[str, Callable[[Lab], Result]] = {
    "idle-memory": idle,
    "near-memory": near_cache,
    "soak": soak,
}
