"""Plays a Deployment's rolling restart on loopback, while a caller reads by the headless name."""

import re
import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import grpc
from cistern.v1.cache_pb2 import GetRequest
from cistern.v1.cache_pb2_grpc import CacheServiceStub
from support.processes import (
    PATIENCE_SECONDS,
    PROGRAMS,
    ROOT,
    Server,
    free_ports,
    start_redis,
    temp_dir,
)

from clients.fixture import SERVICE_CONFIG, start_name_server

SPEED = 20  # Each time of the chart and the cluster is divided by this.
RESOLUTION_INTERVAL = 30  # Seconds, as is the next.
DNS_CACHE = 30


def chart_value(key: str) -> int:
    values = (ROOT / "helm/cistern/values.yaml").read_text()
    (value,) = re.findall(rf"^ *{key}: (\d+)", values, re.M)
    return int(value)


class Deployment:
    """Replicas on one port of different loopback addresses, and a name server that lists them."""

    def __init__(self, stack: ExitStack):
        self._stack = stack
        redis_port, dns_port, self._port = free_ports(3)
        self.target = f"dns://127.0.0.1:{dns_port}/cistern.test:{self._port}"
        start_redis(stack, "--port", redis_port)
        folder = temp_dir(stack)
        self._config = folder / "cistern.yaml"
        self._config.write_text(
            f"caches: {{default: {{url: '127.0.0.1:{redis_port}'}}}}\n"
            f"drain: {{delay: {chart_value('delay') / SPEED}s}}\n"
        )
        self._pods: dict[str, Server] = {}
        self._started = 0
        for _ in range(chart_value("replicaCount")):
            self._start_pod()
        self._hosts = folder / "hosts"
        self._hosts.touch()
        self._dns = start_name_server(stack, dns_port, self._hosts)
        self._publish()

    def roll(self, min_ready_seconds: int) -> None:
        """Replaces one pod at a time. A new one is listed as late as the DNS cache allows."""
        for host in list(self._pods):
            self._start_pod()
            cached = min(DNS_CACHE, min_ready_seconds)
            time.sleep(cached / SPEED)
            self._publish()
            time.sleep((min_ready_seconds - cached) / SPEED)
            old = self._pods.pop(host).process
            old.terminate()
            old.wait(PATIENCE_SECONDS)

    def _start_pod(self) -> None:
        self._started += 1
        host = f"127.0.0.{1 + self._started}"
        listeners = [f"--{kind}-listen=127.0.0.1:0" for kind in ("admin", "metrics")]
        flags = [f"--config={self._config}", f"--listen={host}:{self._port}", *listeners]
        pod = self._pods[host] = Server(self._stack, PROGRAMS / "cistern", *flags)
        pod.wait_until("Cistern", lambda: "cistern ready" in pod.log())

    def _publish(self) -> None:
        reads = self._dns.log().count(f"read {self._hosts}")
        self._hosts.write_text("".join(f"{host} cistern.test\n" for host in self._pods))
        self._dns.process.send_signal(signal.SIGHUP)
        self._dns.wait_until(
            "dnsmasq", lambda: self._dns.log().count(f"read {self._hosts}") > reads
        )


class RolloutTest(unittest.TestCase):
    def failures(self, min_ready_seconds: int, resolution_interval: float) -> list[str]:
        """Reads until the rollout has ended and once more, and returns the errors."""
        deployment = Deployment(self.enterContext(ExitStack()))
        options = [
            ("grpc.service_config", SERVICE_CONFIG.read_text()),
            ("grpc.dns_min_time_between_resolutions_ms", int(resolution_interval * 1000)),
            ("grpc.enable_http_proxy", 0),
        ]
        channel = self.enterContext(grpc.insecure_channel(deployment.target, options))
        cache = CacheServiceStub(channel)
        errors = []

        def read() -> None:
            try:
                cache.Get(GetRequest(key=b"k"), timeout=PATIENCE_SECONDS)
            except grpc.RpcError as error:
                errors.append(error.code().name)

        read()
        self.assertEqual(errors, [])
        with ThreadPoolExecutor() as threads:
            rollout = threads.submit(deployment.roll, min_ready_seconds)
            while not wait([rollout], timeout=0.02).done:
                read()
            rollout.result()
        read()
        return errors

    def test_no_read_fails_with_the_charts_wait(self) -> None:
        self.assertEqual(
            self.failures(chart_value("minReadySeconds"), RESOLUTION_INTERVAL / SPEED), []
        )

    def test_reads_fail_if_every_pod_is_replaced_between_two_resolutions(self) -> None:
        self.assertIn("UNAVAILABLE", self.failures(0, RESOLUTION_INTERVAL))
