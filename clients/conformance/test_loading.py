"""get_or_load."""

import time
from concurrent import futures

from support.processes import free_ports, wait_for

from conformance.fixture import ConformanceTest, freeze, results


class LoadingTest(ConformanceTest):
    def setUp(self):
        super().setUp()
        self.cistern = self.replica()

    def begin_load(self, cache, **arguments):
        loads = cache.loads
        load = cache.start("get_or_load", **{"key": "k", "ttl": 100, **arguments})
        cache.await_loads(loads + 1)
        return load

    def impatient_client(self):
        """It has connected already, so that its load_timeout is not spent on that."""
        cache = self.client(self.cistern, claim_ttl=1, load_timeout=2)
        cache.get(key="k")
        return cache

    def begin_wait(self, cache):
        """For another process's load."""
        waits = self.cistern.metric("grpc_server_started_total", '"GetOrClaim"')
        wait = cache.start("get_or_load", key="k", ttl=100)
        started = "grpc_server_started_total"
        wait_for("the wait", lambda: self.cistern.metric(started, '"GetOrClaim"') > waits)
        return wait

    def test_one_load_for_all_processes_and_one_request_for_each(self):
        first, second = self.client(self.cistern), self.client(self.cistern)
        calls = [self.begin_load(first), self.begin_wait(second)]
        for cache in (first, second):
            calls += [cache.start("get_or_load", key="k", ttl=100) for _ in range(30)]
            cache.get(key="other")
        self.assertEqual(self.cistern.operations('operation="get_or_claim"'), 2)
        first.supply(value="v")
        self.assertEqual(results(calls), ["v"] * 62)
        self.assertEqual((first.loads, second.loads), (1, 0))
        self.assertEqual(self.redis("GET", "k"), "v")
        self.assertIn(int(self.redis("TTL", "k")), range(50, 101))

    def test_a_slow_load_keeps_its_claim(self):
        cache = self.client(self.cistern, claim_ttl=1.5)
        load = self.begin_load(cache)
        wait_for("extensions", lambda: self.cistern.operations('"extend_claim"') >= 4)
        cache.supply(value="v")
        self.assertEqual((load.result(), self.redis("GET", "k")), ("v", "v"))

    def test_load_timeout_bounds_the_claim_and_the_wait(self):
        cache = self.impatient_client()
        # Together, since a caller who comes after load_timeout would start a load of its own.
        calls = [cache.start("get_or_load", key="k", ttl=100) for _ in range(2)]
        (waiter,), (load,) = futures.wait(calls, 20, futures.FIRST_COMPLETED)
        with self.fails("TIMEOUT"):
            waiter.result()
        wait_for("the claim's end", lambda: self.redis("DBSIZE") == "0")
        other = self.begin_load(self.client(self.cistern))
        cache.supply(value="late")
        self.assertEqual((load.result(), self.redis("GET", "k")), ("late", ""))
        with self.fails("TIMEOUT"):
            cache.get_or_load(key="k", ttl=100)
        self.assertEqual((cache.loads, other.done()), (1, False))

    def test_a_hung_loader_is_not_joined_for_ever(self):
        cache = self.impatient_client()
        self.begin_load(cache)
        wait_for("the claim's end", lambda: self.redis("DBSIZE") == "0")
        self.redis("SET", "k", "v")
        wait_for("a hit", lambda: not cache.start("get_or_load", key="k", ttl=100).exception())
        self.assertEqual(cache.loads, 1)

    def test_a_failure_reaches_its_caller_whole_and_the_waiters_by_type(self):
        first, second = self.client(self.cistern), self.client(self.cistern)
        load = self.begin_load(first)
        waiters = [first.start("get_or_load", key="k", ttl=100), self.begin_wait(second)]
        first.supply(fail=True)
        self.assertEqual(load.result(), "thrown")
        for waiter in waiters:
            with self.fails("LOAD_FAILED", saying="LoaderError") as caught:
                waiter.result()
            self.assertNotIn("secret", caught.exception.message)

    def test_a_write_or_delete_stops_later_callers_from_joining(self):
        cache = self.client(self.cistern)
        loads = [self.begin_load(cache)]
        cache.delete(key="k")
        loads.append(self.begin_load(cache))
        cache.delete_matching(match="k*")
        loads.append(self.begin_load(cache))
        cache.set(key="k", value="new")
        self.assertEqual(cache.get_or_load(key="k", ttl=100), "new")
        for _ in loads:
            cache.supply(value="stale")
        self.assertEqual((results(loads), self.redis("GET", "k")), (["stale"] * 3, "new"))

    def test_a_refresh_runs_in_the_background(self):
        cache = self.client(self.cistern)
        self.redis("SET", "k", "old", "EX", 50)
        for _ in range(3):
            self.assertEqual(cache.get_or_load(key="k", ttl=100, refresh_before=60), "old")
            cache.await_loads(1)
        cache.supply(value="new")
        wait_for("the new value", lambda: self.redis("GET", "k") == "new")
        self.assertEqual(cache.get_or_load(key="k", ttl=100, refresh_before=60), "new")
        self.assertEqual(cache.loads, 1)
        with self.fails("INVALID_REQUEST", saying="below"):
            cache.get_or_load(key="k", ttl=60, refresh_before=60)

    def test_no_such_thing_is_cached_if_the_codec_can_say_it(self):
        cache = self.client(self.cistern)
        for loads, nullable in ((1, False), (2, False), (3, True)):
            cache.supply(value=None)
            self.assertIsNone(cache.get_or_load(key="k", ttl=100, nullable=nullable))
            self.assertEqual(cache.loads, loads)
        self.assertIsNone(cache.get_or_load(key="k", ttl=100, nullable=True))
        self.assertEqual((cache.loads, self.redis("GET", "k")), (3, "null"))

    def assert_loads_without_the_cache(self, cache, reason):
        cache.supply(value="v")
        self.assertEqual(cache.get_or_load(key="k", ttl=100), "v")
        with self.fails(reason):
            cache.get_or_load(key="k", ttl=100, fail_if_unreachable=True)
        self.assertTrue(cache.start("delete", key="k").exception())

    def test_the_loader_stands_in_for_a_missing_cistern_and_soon_without_a_wait(self):
        cache = self.client(address=f"127.0.0.1:{free_ports(1)[0]}", timeout=3)
        self.assert_loads_without_the_cache(cache, "CISTERN_UNREACHABLE")
        cache.supply(value="v")
        start = time.monotonic()
        cache.get_or_load(key="k", ttl=100, timeout=60)
        self.assertLess(time.monotonic() - start, 30)

    def test_the_loader_stands_in_for_a_frozen_or_dead_redis(self):
        cache = self.client(self.cistern, timeout=1)
        cache.get(key="k", timeout=30)
        freeze(self.redis_server)
        self.assert_loads_without_the_cache(cache, "TIMEOUT")
        self.redis_server.process.kill()
        cache = self.client(self.replica(cache={"command_timeout": "100ms"}))
        self.assert_loads_without_the_cache(cache, "REDIS_UNREACHABLE")

    def test_each_caller_decides_whether_an_outage_is_an_error(self):
        cache = self.client(self.cistern, timeout=1)
        cache.get(key="k", timeout=30)
        freeze(self.redis_server)
        for key, flags in (("a", (True, False)), ("b", (False, True))):
            calls = {
                flag: cache.start("get_or_load", key=key, ttl=100, fail_if_unreachable=flag)
                for flag in flags
            }
            cache.supply(value="v")
            self.assertEqual(calls[False].result(20), "v")
            with self.fails("TIMEOUT"):
                calls[True].result(20)

    def test_an_idle_client_forgets_an_outage(self):
        address = f"127.0.0.1:{free_ports(1)[0]}"
        cache = self.client(address=address)
        with self.fails("CISTERN_UNREACHABLE"):
            cache.get(key="k", timeout=3)
        self.redis("SET", "k", "v")
        self.replica(address)
        time.sleep(2.5)  # Any call would make the client look for itself.
        self.assertEqual(cache.get_or_load(key="k", ttl=100, fail_if_unreachable=True), "v")

    def test_a_refusal_is_no_reason_to_load(self):
        with self.fails("UNKNOWN_CACHE"):
            self.client(self.cistern, cache="absent").get_or_load(key="k", ttl=100)
