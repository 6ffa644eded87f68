"""A real Redis and a real Cistern, and the manual's pages as text."""

import re
import unittest
from contextlib import ExitStack
from pathlib import Path

import cistern
import grpc
import plain_stubs
from cistern.v1.cache_pb2_grpc import CacheServiceStub
from support.processes import (
    PROGRAMS,
    ROOT,
    Argument,
    Server,
    free_ports,
    http_get,
    run,
    start_redis,
    temp_dir,
)

SERVICE_CONFIG = ROOT / "examples/clients/service_config.json"


def code_blocks(page: str, language: str) -> list[str]:
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def start_name_server(stack: ExitStack, port: int, hosts: Path) -> Server:
    """Answers on loopback from the file `hosts` alone, which it reads again at SIGHUP."""
    dns = Server(
        stack,
        "/usr/sbin/dnsmasq",
        *("--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/"),
        *("--bind-interfaces", "--listen-address=127.0.0.1", f"--port={port}"),
        f"--addn-hosts={hosts}",
    )
    dns.wait_until("dnsmasq", lambda: f"read {hosts}" in dns.log())
    return dns


class ServiceTest(unittest.TestCase):
    host = "127.0.0.1"

    def setUp(self) -> None:
        self.stack = self.enterContext(ExitStack())
        (self.redis_port,) = free_ports(1)
        start_redis(self.stack, "--port", self.redis_port)
        listeners = [f"--{kind}listen=127.0.0.1:0" for kind in ("admin-", "metrics-")]
        flags = [f"--redis=127.0.0.1:{self.redis_port}", f"--listen={self.host}:0", *listeners]
        config = temp_dir(self.stack) / "cistern.yaml"
        scripts = "lock: {builtin: lock}, rate_limit: {builtin: token_bucket}"
        config.write_text("caches: {default: {scripts: {" + scripts + "}}}")
        server = Server(self.stack, PROGRAMS / "cistern", "--config", config, *flags)
        pattern = r"ready grpc=(\S+) admin=\S+ metrics=\S+:(\d+)\n"
        ready = server.wait_until("Cistern", lambda: re.search(pattern, server.log()))
        self.address, self.metrics_port = ready[1], int(ready[2])
        channel = plain_stubs.connect(self.address, SERVICE_CONFIG.read_text())
        self.stub = CacheServiceStub(self.enterContext(channel))
        self.cache = self.enterContext(cistern.Client(self.address, timeout=30))

    def redis(self, *args: Argument) -> str:
        """Runs a command behind Cistern's back."""
        return run("redis-cli", "-p", self.redis_port, *args).strip()

    def attempts(self, method: str) -> int:
        """How many calls of this RPC have reached Cistern."""
        _, metrics = http_get(self.metrics_port, "/metrics")
        pattern = rf'^grpc_server_started_total{{.*grpc_method="{method}".*}} (\d+)$'
        (count,) = re.findall(pattern, metrics, re.M)
        return int(count)

    def lock_cistern_out(self) -> None:
        """From now on, every call fails with UNAVAILABLE."""
        run(
            "redis-cli",
            "-p",
            self.redis_port,
            stdin="CONFIG SET requirepass changed\nCLIENT KILL TYPE normal\n",
        )

    def assert_fails(self, code: grpc.StatusCode, error: grpc.RpcError) -> None:
        self.assertEqual(error.code(), code, error.details())
