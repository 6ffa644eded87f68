"""The two load generators: redis-benchmark for RESP, and h2load for gRPC."""

import csv
import random
from dataclasses import dataclass
from statistics import median
from typing import Literal

from compare.harness import wire
from compare.harness.lab import HOST, BenchError, Lab, find
from compare.harness.servers import key_name


@dataclass(frozen=True)
class Work:
    """The same work, as each protocol best expresses it."""

    method: Literal["Get", "GetMany", "BatchStream", "Multiplex"]
    in_flight: int
    batch: int = 1
    mixed: bool = False  # One operation in ten is a Set.
    value_size: int = 100
    grpc_connections: int = 1
    per_stream: int = 20_480  # Operations.
    claims: bool = False  # Each read is a get_or_claim.

    @property
    def keys(self) -> int:
        """h2load sends one body again and again, so a unary call has one key."""
        return 1 if self.method == "Get" else 10_000

    @property
    def large(self) -> bool:
        return self.value_size > 10_000

    @property
    def timed(self) -> bool:
        """Whether each call's latency is kept."""
        return self.in_flight == 1


@dataclass(frozen=True)
class Run:
    reads: int
    writes: int
    seconds: float
    median_latency: float | None = None  # Microseconds.

    @property
    def operations(self) -> int:
        return self.reads + self.writes


def round_up(count: float, step: int) -> int:
    return max(1, -(-int(count) // step)) * step


def redis_benchmark(lab: Lab, port: int, work: Work, operations: float) -> Run:
    """It cannot mix commands, so a mix is its GETs, and then its SETs."""
    key = "key:__rand_int__"
    many = work.method == "GetMany"
    per_command = work.batch if many else 1

    def send(count: int, *command: object) -> tuple[float, float]:
        output = lab.run(
            *("redis-benchmark", "-h", HOST, "-p", port, "--csv", "-r", work.keys),
            *("-c", work.in_flight, "-P", work.batch // per_command, "-n", count // per_command),
            *command,
        )
        row = next(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))
        return count / per_command / float(row["rps"]), 1000 * float(row["p50_latency_ms"])

    writes = round_up(operations / 10, work.in_flight * work.batch) if work.mixed else 0
    reads = 9 * writes or round_up(operations, work.in_flight * work.batch)
    seconds, latency = send(reads, "MGET" if many else "GET", *[key] * per_command)
    if writes:
        seconds += send(writes, "SET", key, "x" * work.value_size)[0]
    return Run(reads, writes, seconds, latency if work.timed else None)


def batched_body(work: Work) -> bytes:
    value = b"x" * work.value_size
    indexes = random.Random(1).choices(range(work.keys), k=work.per_stream)
    keys = [key_name(index) for index in indexes]
    if work.method == "GetMany":
        return wire.grpc_message(wire.get_many_request(keys[: work.batch]))
    operations = [
        wire.claim_operation(key)
        if work.claims
        else wire.batch_operation(key, value if work.mixed and i % 10 == 9 else None)
        for i, key in enumerate(keys)
    ]
    timeout = wire.multiplex_timeout(seconds=60) if work.method == "Multiplex" else b""
    return b"".join(
        wire.grpc_message(b"".join(operations[i : i + work.batch]) + timeout)
        for i in range(0, len(operations), work.batch)
    )


def plan_requests(work: Work, requests: int) -> list[tuple[list[str], bytes, int]]:
    """For each run of h2load: the methods that it takes in turn, their one body, and a count."""
    if work.method != "Get":
        return [([work.method], batched_body(work), requests)]
    get = wire.grpc_message(wire.get_request(key_name(0)))
    put = wire.grpc_message(wire.set_request(key_name(0), b"x" * work.value_size))
    if not work.mixed:
        return [(["GetOrClaim" if work.claims else "Get"], get, requests)]
    if work.large:
        return [(["Get"], get, requests - requests // 10), (["Set"], put, requests // 10)]
    # To Get, the small value in a SetRequest is an unknown field, so one body serves both.
    return [(["Get"] * 9 + ["Set"], put, requests)]


def h2load(lab: Lab, port: int, work: Work, operations: float) -> Run:
    streams = work.method in ("BatchStream", "Multiplex")
    per_request = work.per_stream if streams else work.batch
    # Each connection goes through the methods in order, so it gets whole tens of requests.
    step = work.in_flight if streams else 10 * work.grpc_connections
    requests = round_up(max(operations / per_request, work.in_flight), step)
    seconds, received, log = 0.0, 0, lab.file()
    for methods, body, count in plan_requests(work, requests):
        output = lab.run(
            *("h2load", "-n", count, "-c", work.grpc_connections),
            *("-m", work.in_flight // work.grpc_connections, "-d", lab.file(body)),
            *("-H", "content-type: application/grpc", "-H", "te: trailers"),
            *([f"--log-file={log}"] if work.timed else []),
            *(f"http://{HOST}:{port}{wire.SERVICE_PATH}{method}" for method in methods),
        )
        if int(find(r"(\d+) succeeded", output)) != count:
            raise BenchError(f"some calls failed:\n{output[-1000:]}")
        received += int(find(r"\((\d+)\) data", output))
        elapsed = find(r"finished in ([\d.]+[mu]?)s", output)
        seconds += float(elapsed.replace("m", "e-3").replace("u", "e-6"))

    writes = requests * per_request // 10 if work.mixed else 0
    reads = requests * per_request - writes
    # gRPC reports failure under HTTP status 200, so the values' bytes must be there too.
    if received < reads * work.value_size:
        raise BenchError(f"{reads} reads brought only {received} bytes")
    latencies = [int(line.split()[2]) for line in log.read_text().splitlines()]
    return Run(reads, writes, seconds, median(latencies) if latencies else None)
