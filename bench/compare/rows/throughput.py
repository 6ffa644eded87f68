"""Rows in which contestants take turns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from compare.harness.contest import Contestant, hold_contest
from compare.harness.drivers import Run, Work, h2load, redis_benchmark
from compare.harness.lab import Lab
from compare.harness.servers import Cistern, Redis, start_cluster, start_constant, start_twemproxy
from compare.results import Check, Result, Turn, middle, no_slower

DIRECT = "Redis directly"
TWEMPROXY = "twemproxy"
CONSTANT = "constant gRPC"
CISTERN = "Cistern"
BASELINE = "baseline"
SMALL_BUFFERS = "twemproxy -m 512"


def builds(lab: Lab) -> dict[str, Path]:
    baseline = {BASELINE: lab.settings.baseline} if lab.settings.baseline else {}
    return {**baseline, CISTERN: lab.settings.programs}


def against_baseline(turns: dict[str, list[Turn]], name: str, baseline: str) -> list[Check]:
    if baseline not in turns:
        return []
    return [no_slower(f"rate / {BASELINE}", turns[name], turns[baseline])]


class Race:
    """The rivals that a row names, and then Cistern, in front of one Redis."""

    def __init__(self, lab: Lab, work: Work, rivals: list[str], near_cache: bool = False) -> None:
        self._work = work
        self.redis = redis = Redis(lab)
        redis.fill(work.keys, work.value_size)
        contestants = []
        if DIRECT in rivals:
            contestants.append(Contestant(DIRECT, redis_benchmark, redis, [redis]))
        if TWEMPROXY in rivals:
            for name, options in ((TWEMPROXY, []), (SMALL_BUFFERS, ["-m", "512"])):
                proxy = start_twemproxy(lab, redis, *options)
                contestants.append(Contestant(name, redis_benchmark, proxy, [redis]))
        if CONSTANT in rivals:
            contestants.append(Contestant(CONSTANT, h2load, start_constant(lab, work.value_size)))
        for name, programs in builds(lab).items():
            keys = "near_cache: {max_bytes: 64MiB}" if near_cache else ""
            cistern = Cistern(lab, redis, keys, programs)
            if near_cache:
                cistern.process.wait_until(partial(warm_near_cache, lab, cistern, work))
            contestants.append(Contestant(name, h2load, cistern, [] if near_cache else [redis]))
        self.turns: dict[str, list[Turn]] = hold_contest(lab, work, contestants)

    def figure(self, name: str, figure: str) -> float:
        return middle(self.turns[name], figure)

    def at_least(self, target: float, rival: str) -> Check:
        """twemproxy stands for the better of its two settings."""
        names = [TWEMPROXY, SMALL_BUFFERS] if rival == TWEMPROXY else [rival]
        best = max(self.figure(name, "rate") for name in names)
        return Check(f"rate / {rival}", self.figure(CISTERN, "rate") / best, ">=", target)

    def result(self, title: str, *checks: Check) -> Result:
        every_check = [*checks, *against_baseline(self.turns, CISTERN, BASELINE)]
        if self._work.mixed:
            return Result(f"{title}, 9:1 with Set", every_check, self.turns)
        return Result(title, every_check, self.turns, charted=True)


def warm_near_cache(lab: Lab, cistern: Cistern, work: Work) -> bool:
    """Reads every key, and says whether Redis was spared."""
    before = cistern.lookups("hit")
    h2load(lab, cistern.port, replace(work, in_flight=1), 1)
    return cistern.lookups("hit") == before


def unary(lab: Lab, mixed: bool) -> Result:
    race = Race(lab, Work("Get", in_flight=64, mixed=mixed), [DIRECT, TWEMPROXY, CONSTANT])
    redis_cpu = race.figure(CISTERN, "redis_cpu") / race.figure(DIRECT, "redis_cpu")
    return race.result(
        "Unary Get, 64 in flight",
        race.at_least(0.85, CONSTANT),
        Check("Redis's CPU per command / with direct clients", redis_cpu, "<=", 0.2),
    )


def stream(batch: int, streams: int, target: float, lab: Lab, mixed: bool) -> Result:
    race = Race(lab, Work("BatchStream", streams, batch, mixed), [DIRECT, TWEMPROXY, CONSTANT])
    title = f"BatchStream, {batch} Gets a message, {streams} streams"
    return race.result(title, race.at_least(target, TWEMPROXY))


def get_many(lab: Lab) -> Result:
    race = Race(lab, Work("GetMany", in_flight=8, batch=128), [DIRECT, TWEMPROXY, CONSTANT])
    return race.result("GetMany of 128 keys, 8 in flight", race.at_least(1.5, TWEMPROXY))


def one_caller(lab: Lab, mixed: bool) -> Result:
    race = Race(lab, Work("Get", in_flight=1, mixed=mixed), [DIRECT, CONSTANT])
    both_hops = race.figure(CONSTANT, "median_latency") + race.figure(DIRECT, "median_latency")
    ratio = race.figure(CISTERN, "median_latency") / both_hops
    return race.result(
        "One Get at a time", Check(f"median / ({CONSTANT} + {DIRECT})", ratio, "<=", 1.5)
    )


def large_values(lab: Lab, mixed: bool) -> Result:
    race = Race(lab, Work("Get", in_flight=8, mixed=mixed, value_size=1 << 20), [CONSTANT])
    return race.result("Get of 1 MiB, 8 in flight", race.at_least(0.5, CONSTANT))


def many_connections(lab: Lab, mixed: bool) -> Result:
    race = Race(lab, Work("Get", in_flight=1000, mixed=mixed, grpc_connections=1000), [CONSTANT])
    # The pool keeps up to eight idle connections, so the peak is still there to count.
    connections = race.redis.cistern_connections() / len(builds(lab))
    return race.result(
        "Unary Get, 1,000 client connections",
        race.at_least(0.75, CONSTANT),
        Check("connections to Redis", connections, "<=", 4),
    )


def near_hits(lab: Lab) -> Result:
    work = Work("BatchStream", in_flight=8, batch=128)
    race = Race(lab, work, [TWEMPROXY, CONSTANT], near_cache=True)
    return race.result(
        "BatchStream, 128 near-cache hits a message, 8 streams",
        race.at_least(0.75, CONSTANT),
        race.at_least(4, TWEMPROXY),
    )


def cluster(lab: Lab) -> Result:
    work = Work("BatchStream", in_flight=8, batch=128)
    single, nodes = Redis(lab), start_cluster(lab, primaries=3)
    for redis in (single, *nodes):
        redis.fill(work.keys, work.value_size)
    seeds = f"cluster: {{nodes: ['{nodes[1].address}']}}"
    contestants = [Contestant("Cistern, one node", h2load, Cistern(lab, single), [single])]
    contestants += [
        Contestant(f"{name}, cluster", h2load, Cistern(lab, nodes[0], seeds, programs), nodes)
        for name, programs in builds(lab).items()
    ]
    turns = hold_contest(lab, work, contestants)
    alone, routed = (middle(turns[f"Cistern, {on}"], "proxy_cpu") for on in ("one node", "cluster"))
    return Result(
        "BatchStream, 128 Gets a message, over three primaries",
        [
            Check("Cistern's CPU per operation / with one node", routed / alone, "<=", 1.15),
            *against_baseline(turns, f"{CISTERN}, cluster", f"{BASELINE}, cluster"),
        ],
        turns,
    )


def variant(**changes: Any) -> Callable[[Lab, int, Work, float], Run]:
    """h2load, with these changes to the row's work."""
    return lambda lab, port, work, count: h2load(lab, port, replace(work, **changes), count)


def multiplex(batch: int, streams: int, lab: Lab) -> Result:
    # h2load never waits for an answer and Multiplex never stops reading, so all streams together
    # must fit in the memory budget.
    work = Work("BatchStream", streams, batch, per_stream=min(2048 * batch, 8192))
    redis = Redis(lab)
    redis.fill(work.keys, work.value_size)
    contestants = [
        Contestant(method, variant(method=method), Cistern(lab, redis), [redis])
        for method in ("BatchStream", "Multiplex")
    ]
    turns = hold_contest(lab, work, contestants)
    ratio = middle(turns["Multiplex"], "rate") / middle(turns["BatchStream"], "rate")
    title = f"Multiplex, {batch} Get{'s' if batch > 1 else ''} a message, {streams} streams"
    return Result(title, [Check("rate / BatchStream", ratio, ">=", 0.85)], turns)


def claim_hits(title: str, work: Work, lab: Lab) -> Result:
    redis = Redis(lab)
    redis.fill(work.keys, work.value_size)
    cistern = Cistern(lab, redis, "near_cache: {max_bytes: 64MiB}")
    cistern.process.wait_until(partial(warm_near_cache, lab, cistern, work))
    contestants = [
        Contestant("Get", h2load, cistern),
        Contestant("GetOrClaim", variant(claims=True), cistern),
    ]
    turns = hold_contest(lab, work, contestants)
    ratio = middle(turns["GetOrClaim"], "rate") / middle(turns["Get"], "rate")
    return Result(f"Near-cache hits, {title}", [Check("rate / Get", ratio, ">=", 0.8)], turns)


def with_mix(name: str, row: Callable[[Lab, bool], Result]) -> dict[str, Callable[[Lab], Result]]:
    return {name: lambda lab: row(lab, False), f"{name}-mix": lambda lab: row(lab, True)}


ROWS: dict[str, Callable[[Lab], Result]] = {
    **with_mix("unary", unary),
    **with_mix("stream16", partial(stream, 16, 16, 1.3)),
    **with_mix("stream128", partial(stream, 128, 8, 2.0)),
    "get-many": get_many,
    **with_mix("one-caller", one_caller),
    **with_mix("large", large_values),
    **with_mix("connections", many_connections),
    "cluster": cluster,
    "near-hits": near_hits,
    "multiplex1": partial(multiplex, 1, 16),
    "multiplex16": partial(multiplex, 16, 16),
    "multiplex128": partial(multiplex, 128, 8),
    "claim-hits": partial(claim_hits, "unary, 64 in flight", Work("Get", 64)),
    "claim-hits16": partial(
        claim_hits, "16 a Multiplex message", Work("Multiplex", 16, 16, per_stream=8192)
    ),
}
