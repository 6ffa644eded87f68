"""Replicas and shards fail while calls go on."""

import itertools
import threading
import time
from collections import Counter

from support.processes import PATIENCE_SECONDS, free_ports, run, start_redis, temp_dir, wait_for

from conformance.fixture import ConformanceTest, freeze, results

LARGE = "x" * (300 << 10)


def resolver(hosts):
    """The environment in which a program's names come from this file alone."""
    return {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(hosts)}


class Load:
    """Waves of concurrent increments, reads and large writes, until stop()."""

    COUNTERS = [f"n{n}" for n in range(8)]

    def __init__(self, stack, cache):
        self.waves = 0
        self.failures = []  # Each is the call's name, and its error.
        self._counts = {key: [] for key in self.COUNTERS}
        self._unknown = Counter()
        self._cache = cache
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        stack.callback(self._stopping.set)
        self.go_on()

    def go_on(self):
        waves = self.waves
        wait_for("more calls", lambda: self.waves > waves + 5)

    def stop(self, test):
        """Checks that each increment ran once, or at most once if its outcome is unknown."""
        self.go_on()
        self._stopping.set()
        self._thread.join()
        for key, counts in self._counts.items():
            test.assertEqual(len(set(counts)), len(counts))
            extra = int(test.redis("GET", key)) - len(counts)
            test.assertIn(extra, range(self._unknown[key] + 1))

    def _run(self):
        start = self._cache.start
        while not self._stopping.is_set():
            calls = [
                ("increment", k, start("increment", key=k, delta=1)) for k in self.COUNTERS * 2
            ]
            calls += [("get", "", start("get", key=f"k{n % 8}")) for n in range(16)]
            calls += [("get", "", start("get_many", keys=["k0", "k1"]))]
            calls += [("delete", "", start("delete_many", keys=["gone"]))]
            if self.waves % 5 == 0:
                calls += [("set", "", start("set", key="large", value=LARGE))]
            for name, key, call in calls:
                if error := call.exception(PATIENCE_SECONDS):
                    self.failures.append((name, error))
                    self._unknown[key] += error.may_have_applied
                elif key:
                    self._counts[key].append(call.result())
            self.waves += 1


class ReplicaFaultTest(ConformanceTest):
    def under_load(self):
        replicas = [self.replica() for _ in range(3)]
        cache = self.client(*replicas)
        load = Load(self.stack, cache)
        (used,) = [replica for replica in replicas if replica.operations()]
        return cache, load, used

    def assert_only_writes_in_flight_failed(self, load):
        load.stop(self)
        self.assertLessEqual(len(load.failures), 18)
        for name, error in load.failures:
            self.assertNotEqual(name, "get", error)
            self.assertEqual((error.reason, error.may_have_applied), ("OUTCOME_UNKNOWN", True))

    def test_a_rolling_restart_behind_one_name_fails_no_call(self):
        """Every address is replaced, so the client must ask the resolver again."""
        (port,) = free_ports(1)
        hosts = temp_dir(self.stack) / "hosts"
        addresses = (f"127.0.0.{n}" for n in itertools.count(2))
        pods = {}

        def add_pod():
            host = next(addresses)
            pods[host] = self.replica(f"{host}:{port}")
            listing = hosts.with_name("new")
            listing.write_text("".join(f"{host} cistern.test\n" for host in pods))
            listing.rename(hosts)

        for _ in range(3):
            add_pod()
        load = Load(self.stack, self.client(address=f"cistern.test:{port}", env=resolver(hosts)))
        for _ in range(5):
            # The one in use goes first, and stays in the name's list until the next is added.
            host = max(pods, key=lambda host: pods[host].operations())
            add_pod()
            old = pods.pop(host).process
            old.terminate()
            self.assertEqual(old.wait(15), 0)
            load.go_on()
        load.stop(self)
        self.assertEqual(load.failures, [])

    def test_a_name_that_no_longer_resolves_fails_no_call(self):
        cistern = self.replica(max_connection_age="1s")
        hosts = temp_dir(self.stack) / "hosts"
        hosts.write_text("127.0.0.1 cistern.test\n")
        address = cistern.address.replace("127.0.0.1", "cistern.test")
        load = Load(self.stack, self.client(address=address, env=resolver(hosts)))
        hosts.with_name("new").write_text("127.0.0.1 other.test\n")
        hosts.with_name("new").rename(hosts)
        streams = ("grpc_server_started_total", '"Multiplex"')
        before = cistern.metric(*streams)
        wait_for("two moves", lambda: cistern.metric(*streams) >= before + 2)
        load.stop(self)
        self.assertEqual(load.failures, [])

    def test_a_killed_replica_fails_only_writes_in_flight(self):
        _, load, used = self.under_load()
        used.process.kill()
        self.assert_only_writes_in_flight_failed(load)

    def test_a_frozen_replica_is_left(self):
        cache, load, used = self.under_load()
        freeze(used)
        # Left within 3 s, and the rest is room for a busy machine.
        self.assertIsNone(cache.get(key="absent", timeout=6))
        self.assert_only_writes_in_flight_failed(load)


class ShardFaultTest(ConformanceTest):
    def test_a_frozen_shard_delays_only_its_own_keys(self):
        ports = free_ports(6)
        nodes = [
            start_redis(
                self.stack, "--port", port, "--cluster-enabled", "yes", "--cluster-port", bus
            )
            for port, bus in zip(ports[:3], ports[3:], strict=True)
        ]
        addresses = [f"127.0.0.1:{port}" for port in ports[:3]]
        run("redis-cli", "--cluster", "create", *addresses, "--cluster-yes")
        for port in ports[:3]:
            run("redis-cli", "-p", port, "CONFIG", "SET", "cluster-node-timeout", 600_000)
            info = ("redis-cli", "-p", port, "CLUSTER", "INFO")
            wait_for("the cluster", lambda info=info: "cluster_state:ok" in run(*info))
        cistern = self.replica(cache={"url": addresses[0], "cluster": {}})
        cache = self.client(cistern, timeout=60)
        results([cache.start("get", key=key) for key in "bca"])  # Of the three shards, in order.
        freeze(nodes[2])
        stuck = [cache.start("get_many", keys=["a", "b"])]
        stuck += [cache.start("execute", args=["INCRBY", "{a}", "1"])]
        start = time.monotonic()
        while time.monotonic() - start < 3:  # Past the time in which a silent replica is left.
            stuck += [cache.start("increment", key=f"{{a}}{len(stuck)}", delta=1)]
            results([cache.start("get", key="b"), cache.start("increment", key="c", delta=1)])
            results([cache.start("get_many", keys=["1"])])  # An argument is not a key.
            time.sleep(0.02)
        self.assertFalse(any(call.done() for call in stuck))
        self.assertEqual(cistern.metric("grpc_server_started_total", '"Multiplex"'), 1)
