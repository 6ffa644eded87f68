"""Lets contestants take turns at one kind of work, and confirms that they did it all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from compare.harness.drivers import Run, Work
from compare.harness.lab import BenchError, Lab
from compare.harness.servers import Cistern, Redis, Server
from compare.results import Turn

FIRST_GUESS_REQUESTS = 500


@dataclass(frozen=True)
class Contestant:
    name: str
    driver: Callable[[Lab, int, Work, float], Run]
    server: Server
    backends: Sequence[Redis] = ()  # Where every operation must arrive.


@dataclass(frozen=True)
class Counters:
    reads: int
    writes: int
    cistern_reads: int
    server_cpu: float
    redis_cpu: float


def read_counters(contestant: Contestant) -> Counters:
    server = contestant.server
    counts = [redis.reads_and_writes() for redis in contestant.backends]
    # A Cistern with no backends is one that must answer from its near cache.
    lookup = "hit" if contestant.backends else "near_hit"
    return Counters(
        reads=sum(reads for reads, _ in counts),
        writes=sum(writes for _, writes in counts),
        cistern_reads=server.lookups(lookup) if isinstance(server, Cistern) else 0,
        server_cpu=server.process.cpu_seconds(),
        redis_cpu=sum(redis.process.cpu_seconds() for redis in contestant.backends),
    )


def take_turn(lab: Lab, contestant: Contestant, work: Work, operations: float) -> Turn:
    server = contestant.server
    before = read_counters(contestant)
    run = contestant.driver(lab, server.port, work, operations)
    after = read_counters(contestant)

    def confirm(what: str, counted: int, sent: int) -> None:
        if counted < sent:
            raise BenchError(f"{contestant.name}: {counted} {what}, of {sent} sent")

    if isinstance(server, Cistern):
        server.confirm_no_failures()
        confirm("hits in its metrics", after.cistern_reads - before.cistern_reads, run.reads)
    if contestant.backends:
        confirm("reads found a key in Redis", after.reads - before.reads, run.reads)
        confirm("writes reached Redis", after.writes - before.writes, run.writes)

    server_cpu = 1e6 * (after.server_cpu - before.server_cpu) / run.operations
    redis_cpu = 1e6 * (after.redis_cpu - before.redis_cpu) / run.operations
    return Turn(
        rate=run.operations / run.seconds,
        median_latency=run.median_latency,
        proxy_cpu=None if isinstance(server, Redis) else server_cpu,
        redis_cpu=redis_cpu if contestant.backends else None,
    )


def hold_contest(lab: Lab, work: Work, contestants: list[Contestant]) -> dict[str, list[Turn]]:
    """A turn is a count of operations, so that it can be confirmed; two short ones size it."""
    seconds = lab.settings.seconds
    sizes = {}
    for contestant in contestants:
        guess = work.in_flight if work.large else FIRST_GUESS_REQUESTS * work.batch
        rate = take_turn(lab, contestant, work, guess).rate
        sizes[contestant.name] = seconds * take_turn(lab, contestant, work, rate * seconds / 4).rate

    turns: dict[str, list[Turn]] = {contestant.name: [] for contestant in contestants}
    for number in range(lab.settings.rounds):
        # A different one goes first each round.
        first = number % len(contestants)
        for contestant in contestants[first:] + contestants[:first]:
            turns[contestant.name].append(take_turn(lab, contestant, work, sizes[contestant.name]))
    return turns
