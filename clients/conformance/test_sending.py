"""Order, deadlines, retries and bounds."""

import time
from concurrent.futures import FIRST_COMPLETED, wait

from support.processes import free_ports, wait_for

from conformance.fixture import ConformanceTest, freeze, results, thaw

LARGE = "x" * (300 << 10)


class OrderTest(ConformanceTest):
    def test_calls_on_a_key_keep_their_order_on_every_route_and_through_moves(self):
        replicas = [self.replica(max_connection_age="1s") for _ in range(2)]
        cache = self.client(*replicas)
        while not all(replica.operations() for replica in replicas):
            sent = []
            for n in range(200):
                value = str(n) + (LARGE if n % 50 == 7 else "")
                cache.start("set", key="k", value=value, ordered=True)
                if n % 20 == 3:
                    sent.append(([value], cache.start("get_many", keys=["k"], ordered=True)))
                sent.append((value, cache.start("get", key="k", ordered=True)))
                if n % 30 == 5:
                    cache.start("delete_many", keys=["other", "k"], ordered=True)
                    sent.append((None, cache.start("execute", args=["GET", "k"], ordered=True)))
            for expected, read in sent:
                self.assertTrue(read.result() == expected, str(expected)[:9])

    def test_a_retry_never_passes_a_later_call(self):
        cistern = self.replica(pool={"max_wait": "1ms"})
        cache = self.client(cistern)
        cache.get(key="k")
        writes = []
        for turn in ("suspend", "resume") * 3:
            cistern.ctl(turn)
            for _ in range(10):
                arguments = {"args": ["RPUSH", "k", str(len(writes))], "ordered": True}
                writes.append(cache.start("execute", **arguments))
        applied = [str(n) for n, write in enumerate(writes) if not write.exception()]
        self.assertEqual(self.redis("LRANGE", "k", 0, -1).split(), applied)
        self.assertGreaterEqual(len(applied), 10)


class DeadlineTest(ConformanceTest):
    def test_a_call_has_two_seconds_and_a_write_may_have_applied(self):
        cistern = self.replica()
        cache = self.client(cistern, timeout=None)
        cache.get(key="k", timeout=30)
        freeze(self.redis_server)
        start = time.monotonic()
        read, write = cache.start("get", key="a"), cache.start("increment", key="n", delta=1)
        large = cache.start("set", key="b", value=LARGE)
        patient = cache.start("get", key="c", timeout=60)
        with self.fails("TIMEOUT"):
            read.result(20)
        self.assertGreater(time.monotonic() - start, 1.5)
        with self.fails("OUTCOME_UNKNOWN", may_have_applied=True):
            write.result(20)
        self.assertIn(large.exception(20).reason, ("OUTCOME_UNKNOWN", "TIMEOUT"))
        thaw(self.redis_server)
        self.assertIsNone(patient.result())
        self.assertEqual(cache.get(key="n", timeout=30), "1")

    def test_the_deadline_reaches_the_server(self):
        cistern = self.replica(pool={"max_wait": "60s"})
        cache = self.client(cistern)
        cache.get(key="k")
        cistern.ctl("suspend")
        self.assertTrue(cache.start("set", key="k", value="late", timeout=0.5).exception(20))
        wait_for("its end in Cistern", lambda: cistern.operations('operation="set"'))
        cistern.ctl("resume")
        self.assertIsNone(cache.get(key="k"))

    def test_a_call_that_is_over_before_it_leaves_is_not_sent(self):
        address = f"127.0.0.1:{free_ports(1)[0]}"
        cache = self.client(address=address)
        patient = cache.start("increment", key="n", delta=1)
        with self.fails("CISTERN_UNREACHABLE", saying=address):
            cache.increment(key="n", delta=100, timeout=3)
        self.replica(address)
        self.assertEqual(patient.result(), 1)
        self.assertEqual(cache.get(key="n"), "1")


class RetryTest(ConformanceTest):
    def test_a_write_that_did_not_run_is_tried_five_times(self):
        cistern = self.replica(pool={"max_wait": "1ms"})
        cache = self.client(cistern)
        cache.get(key="k")
        cistern.ctl("suspend")
        with self.fails("POOL_SUSPENDED"):
            cache.increment(key="n", delta=1)
        self.assertEqual(cistern.operations('operation="increment"'), 5)

    def test_a_lost_connection_repeats_a_read_and_no_write(self):
        replicas = [self.replica(), self.replica()]
        cache = self.client(*replicas)
        cache.set(key="k", value="v")
        (used,) = [replica for replica in replicas if replica.operations()]
        self.redis("CLIENT", "PAUSE", 60_000, "WRITE")
        write = cache.start("increment", key="n", delta=1)
        wait_for("the write", lambda: "blocked_clients:1" in self.redis("INFO", "clients"))
        freeze(used)
        reads = [cache.start("get", key="k"), cache.start("get_many", keys=["k"])]
        cache.start("supply", value="").result()  # So the reads have been made.
        used.process.kill()
        with self.fails("OUTCOME_UNKNOWN", may_have_applied=True):
            write.result(20)
        self.assertEqual(results(reads), ["v", ["v"]])
        self.assertEqual(sum(r.operations('"increment"') for r in replicas if r is not used), 0)


class BoundsTest(ConformanceTest):
    def test_messages_respect_the_limits_and_an_oversize_call_fails_alone(self):
        limits = {"max_message_size": "64KiB", "max_batch_operations": 3}
        cache = self.client(self.replica(limits=limits))
        sizes = [70_000 if n == 50 else 20_000 * (n % 4) for n in range(100)]
        writes = [cache.start("set", key=str(n), value="x" * size) for n, size in enumerate(sizes)]
        counts = [cache.start("increment", key="n", delta=1) for _ in range(200)]
        with self.fails("TOO_LARGE"):
            writes.pop(50).result()
        self.assertTrue(all(results(writes)))
        self.assertEqual(sorted(results(counts)), list(range(1, 201)))

    def test_calls_past_either_bound_fail_at_once(self):
        cistern = self.replica()
        for bound, value in (
            ({"max_pending_calls": 5}, ""),
            ({"max_pending_bytes": 5500}, "x" * 1000),
        ):
            cache = self.client(cistern, **bound)
            cache.get(key="k")
            freeze(self.redis_server)
            writes = [cache.start("set", key=str(n), value=value) for n in range(6)]
            (refused,), accepted = wait(writes, 20, FIRST_COMPLETED)
            with self.fails("QUEUE_FULL"):
                refused.result()
            thaw(self.redis_server)
            self.assertEqual(results(accepted), [True] * 5)
            self.assertTrue(cache.set(key="k", value=value))
