"""The row that times one Multiplex stream while a shard is frozen."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from compare.harness import wire
from compare.harness.lab import Lab
from compare.harness.probes import MultiplexProbe
from compare.harness.servers import Cistern, key_name, start_cluster
from compare.results import Check, Result, percentile

OPERATIONS_PER_SECOND = 3000
KEYS = 3000


def frozen_shard(lab: Lab) -> Result:
    nodes = start_cluster(lab, primaries=3)
    cistern = Cistern(lab, nodes[0], "cluster: {}")
    cistern.start_load("--mode=multiplex", "--count=1000").finish()
    keys = [key_name(index) for index in range(KEYS)]
    replies = nodes[2].client.pipeline([[b"GET", key] for key in keys])
    elsewhere = {key for key, reply in zip(keys, replies, strict=True) if b"MOVED" in reply}
    count = round(OPERATIONS_PER_SECOND * lab.settings.rounds * lab.settings.seconds)
    chosen = random.Random(1).choices(keys, k=count)
    probe = lab.enter_context(closing(MultiplexProbe(cistern.port)))
    nodes[2].process.freeze()
    start = time.perf_counter()

    def due(index: int) -> float:
        return start + index / OPERATIONS_PER_SECOND

    def send_all() -> None:
        for index, key in enumerate(chosen):
            time.sleep(max(0, due(index) - time.perf_counter()))
            value = b"x" * 100 if index % 10 == 9 else None
            probe.send(wire.batch_operation(key, value) + wire.multiplex_timeout(seconds=2))

    milliseconds, failed, answered = [], 0, 0
    with ThreadPoolExecutor(1) as sender:
        sent = sender.submit(send_all)
        while answered < count:
            for index, succeeded in probe.receive().items():
                answered += 1
                if chosen[index] in elsewhere:
                    milliseconds.append(1000 * (time.perf_counter() - due(index)))
                    failed += not succeeded
        sent.result()
    return Result(
        f"Multiplex at {OPERATIONS_PER_SECOND:,} operations a second, one of three shards frozen",
        [
            Check("other shards' failures", failed, "<=", 0),
            Check("other shards' 99th percentile, ms", percentile(milliseconds, 99), "<", 50),
        ],
        notes=[f"{len(milliseconds)} of {count} operations were for the other shards"],
    )


ROWS: dict[str, Callable[[Lab], Result]] = {"frozen-shard": frozen_shard}
