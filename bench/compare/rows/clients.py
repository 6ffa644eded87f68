"""Rows in which a client library races its language's plain stub and direct Redis client.

Each language has a program in bench/clients, with these arguments:

    CISTERN REDIS CALLERS WRITE_EVERY ROUNDS SECONDS

In each round, each of its contestants makes single calls with a deadline of 2 s, and it prints:

    turn NAME OPERATIONS SECONDS CPU_SECONDS MEDIAN_SECONDS P99_SECONDS
"""

import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from compare.harness.contest import Contestant, hold_contest
from compare.harness.drivers import Work, redis_benchmark
from compare.harness.lab import PATIENCE_SECONDS, BenchError, Lab
from compare.harness.servers import Cistern, Redis, start_twemproxy
from compare.results import Check, Result, Turn, middle

ROOT = Path(__file__).resolve().parents[3]
LIBRARY, STUB, TWEMPROXY, BENCHMARK = "library", "plain stub", "twemproxy", "redis-benchmark"


@dataclass(frozen=True)
class Language:
    built_as: str
    callers: int
    direct: str  # Its Redis client. Where it has none here, redis-benchmark stands in.
    rival: str
    target: float
    warm_up_rounds: int = 1


LANGUAGES = {
    "go": Language("go", 64, "redigo", "redigo", 1.3),
    "python": Language("python", 16, "redis-py", "redis-py", 1.5),
    "asyncio": Language("python", 64, "redis-py", "redis-py", 1.5),
    "node": Language("node", 64, "ioredis", "ioredis", 1.3, warm_up_rounds=4),
    "java": Language("java", 64, BENCHMARK, STUB, 3, warm_up_rounds=10),
    "cpp": Language("cpp", 64, BENCHMARK, TWEMPROXY, 1.5),
}


@cache
def build(language: str) -> None:
    done = subprocess.run(
        [ROOT / "scripts/build-clients", language], capture_output=True, text=True
    )
    if done.returncode != 0:
        raise BenchError(f"the library did not build:\n{(done.stdout + done.stderr)[-2000:]}")


def run_program(lab: Lab, name: str, work: Work, redis: Redis) -> dict[str, list[Turn]]:
    language, cistern = LANGUAGES[name], Cistern(lab, redis)
    rounds = language.warm_up_rounds + lab.settings.rounds
    output = lab.start(
        *(ROOT / f"build/clients/bin/{name}-bench", cistern.address, redis.address),
        *(work.in_flight, 10 if work.mixed else 1 << 30, rounds, lab.settings.seconds),
    ).finish(PATIENCE_SECONDS + 10 * rounds * lab.settings.seconds)
    names = {"stub": STUB, "direct": language.direct}
    turns, total = defaultdict(list), 0.0
    for _, who, *figures in (x.split() for x in output.splitlines() if x.startswith("turn ")):
        count, seconds, cpu, median, slow = map(float, figures)
        turn = Turn(count / seconds, 1e6 * median, None, None, 1e6 * slow, 1e6 * cpu / count)
        turns[names.get(who, who)].append(turn)
        total += count
    cistern.confirm_no_failures()
    if (arrived := sum(redis.reads_and_writes()) - work.keys) < total:
        raise BenchError(f"{arrived} operations found their key in Redis, of {total} made")
    return {who: own[language.warm_up_rounds :] for who, own in turns.items()}


def race(name: str, alone: bool, mixed: bool, lab: Lab) -> Result:
    language = LANGUAGES[name]
    build(language.built_as)
    work = Work("Multiplex", 1 if alone else language.callers, mixed=mixed)
    redis = Redis(lab)
    redis.fill(work.keys, work.value_size)
    turns = run_program(lab, name, work, redis)
    others = []
    if language.direct == BENCHMARK:
        others.append(Contestant(BENCHMARK, redis_benchmark, redis, [redis]))
    if language.rival == TWEMPROXY and not alone:
        others.append(Contestant(TWEMPROXY, redis_benchmark, start_twemproxy(lab, redis), [redis]))
    turns |= hold_contest(lab, work, others) if others else {}

    ratios = {who: middle(turns[LIBRARY], "rate") / middle(turns[who], "rate") for who in turns}
    rival, target = (STUB, 0.9) if alone else (language.rival, language.target)
    rest = ", ".join(f"{who} {x:.2f}" for who, x in ratios.items() if who not in (LIBRARY, rival))
    title = f"{name}, {work.in_flight} in flight, {'9:1 with Set' if mixed else 'Get'}"
    check = Check(f"rate / {rival}", ratios[rival], ">=", target)
    return Result(title, [check], turns, notes=[f"the library's rate to that of: {rest}"])


ROWS: dict[str, Callable[[Lab], Result]] = {
    name + suffix: partial(race, name, suffix == "-one", suffix == "-mix")
    for name in LANGUAGES
    for suffix in ("", "-mix", "-one")
}
