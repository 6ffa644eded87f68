"""Every call, through a client with a prefix that has a pattern's characters."""

from support.processes import wait_for

from conformance.fixture import ConformanceTest

PREFIX = "a[1]*:"
EVERY_BYTE = "".join(map(chr, range(256)))


class CallsTest(ConformanceTest):
    def setUp(self):
        super().setUp()
        scripts = {"echo": {"source": "return {KEYS[1], ARGV[1], 7}"}}
        self.cistern = self.replica(cache={"default_ttl": "1000s", "scripts": scripts})
        self.cache = self.client(self.cistern, prefix=PREFIX)

    def ttl(self, key):
        """To the nearest hundred seconds, or -1 for none."""
        seconds = int(self.redis("TTL", PREFIX + key))
        return seconds if seconds < 0 else round(seconds, -2)

    def test_values_are_stored_as_given(self):
        cache = self.cache
        self.assertIsNone(cache.get(key="k"))
        self.assertTrue(cache.set(key="k", value="v"))
        self.assertEqual(self.redis("GET", PREFIX + "k"), "v")
        for value in ("", EVERY_BYTE, "x" * (5 << 20)):
            cache.set(key=EVERY_BYTE, value=value)
            self.assertTrue(cache.get(key=EVERY_BYTE) == value)
        self.assertEqual(cache.get_many(keys=["k", "absent", "k"]), ["v", None, "v"])
        self.assertEqual([cache.exists(key=key) for key in ("k", "absent")], [True, False])
        self.assertEqual(cache.get_and_delete(key="k"), "v")
        self.assertIsNone(cache.get_and_delete(key="k"))
        self.assertEqual(cache.delete_many(keys=[EVERY_BYTE, "k"]), 1)

    def test_conditions(self):
        cache = self.cache
        self.assertFalse(cache.set(key="k", value="1", if_present=True))
        self.assertTrue(cache.set(key="k", value="2", if_absent=True))
        self.assertFalse(cache.set(key="k", value="3", if_absent=True))
        self.assertFalse(cache.set(key="k", value="4", if_equal=""))
        self.assertTrue(cache.set(key="k", value="5", if_equal="2"))
        self.assertFalse(cache.delete(key="k", if_equal=""))
        self.assertTrue(cache.delete(key="k", if_equal="5"))
        self.assertFalse(cache.delete(key="k"))

    def test_expiry(self):
        cache = self.cache
        for call, arguments, ttl in [
            ("set", {"value": "v"}, 1000),
            ("set", {"value": "v", "persist": True}, -1),
            ("set", {"value": "v", "ttl": 200.5}, 200),
            ("set", {"value": "v", "keep_ttl": True}, 200),
            ("get_and_expire", {"ttl": 300}, 300),
            ("persist", {}, -1),
            ("expire", {"ttl": 400}, 400),
        ]:
            self.assertTrue(cache.start(call, key="k", **arguments).result(), call)
            self.assertEqual(self.ttl("k"), ttl, arguments)
        self.assertAlmostEqual(cache.get_ttl(key="k"), 400, delta=50)
        cache.persist(key="k")
        self.assertEqual(cache.get_ttl(key="k"), "never")
        self.assertIsNone(cache.get_ttl(key="absent"))
        self.assertFalse(cache.expire(key="absent", ttl=1))
        with self.fails("INVALID_REQUEST", saying="ttl"):
            cache.set(key="k", value="v", ttl=-1)

    def test_counters(self):
        cache = self.cache
        self.assertIsNone(cache.increment_if_present(key="n", delta=1))
        self.assertEqual(cache.increment(key="n", delta=0, ttl=100), 0)
        self.assertEqual(cache.increment(key="n", delta=-(2**40)), -(2**40))
        self.assertEqual(cache.increment_if_present(key="n", delta=2**40), 0)
        self.assertEqual(self.ttl("n"), 100)

    def test_hashes(self):
        cache = self.cache
        self.assertEqual(cache.hash_get(key="h", fields=[]), {})
        entries = {"a": EVERY_BYTE, "__proto__": ""}
        self.assertEqual(cache.hash_set(key="h", entries=entries, ttl=100), 2)
        self.assertEqual(cache.hash_increment(key="h", field="n", delta=-2, ttl=200), -2)
        self.assertEqual(self.ttl("h"), 100)
        self.assertEqual(cache.hash_get(key="h", fields=[]), {**entries, "n": "-2"})
        self.assertEqual(cache.hash_get(key="h", fields=["n", "x"], ttl=300), {"n": "-2"})
        self.assertEqual(self.ttl("h"), 300)
        cache.hash_set(key="h", entries={"a": "b"}, persist=True, refresh_ttl=True)
        self.assertEqual(self.ttl("h"), -1)
        self.assertEqual(cache.hash_delete(key="h", fields=["a", "x"]), 1)

    def test_sorted_sets(self):
        cache = self.cache
        self.assertEqual(cache.sorted_set_add(key="z", scores={"a": 0.1, "b": -1, "c": 5}), 3)
        cache.sorted_set_add(key="z", scores={"c": 4}, if_greater=True, ttl=100, refresh_ttl=True)
        cache.sorted_set_add(key="z", scores={"b": 9}, if_less=True)
        self.assertEqual(self.ttl("z"), 100)
        self.assertEqual(cache.sorted_set_increment(key="z", member="a", delta=0.2), 0.1 + 0.2)
        self.assertEqual(cache.sorted_set_range(key="z", max_score=0), [["b", -1]])
        top = cache.sorted_set_range(key="z", min_score=0, reverse=True, offset=1, limit=5)
        self.assertEqual(top, [["a", 0.1 + 0.2]])
        self.assertEqual(cache.sorted_set_rank(key="z", member="c", reverse=True), [0, 5])
        self.assertEqual(cache.sorted_set_remove(key="z", members=["c", "x"]), 1)
        self.assertIsNone(cache.sorted_set_rank(key="z", member="c"))

    def test_commands_and_scripts_give_native_values(self):
        cache = self.cache
        self.assertEqual(cache.execute(args=["SET", "raw", "v"]), "OK")
        self.assertEqual(cache.execute(args=["MGET", "raw", "absent"]), ["v", None])
        self.assertEqual(cache.execute(args=["LRANGE", "absent", "0", "1"]), [])
        self.assertEqual(
            cache.run_script(name="echo", keys=["k"], args=["x"]), [PREFIX + "k", "x", 7]
        )
        with self.fails("REDIS_ERROR") as caught:
            cache.execute(args=["LPUSH", "raw", "v"])
        self.assertEqual(caught.exception.redis_error, "WRONGTYPE")
        with self.fails("NOT_ALLOWED"):
            cache.execute(args=["FLUSHALL"])

    def test_an_atomic_batch_hides_no_failure(self):
        self.assertEqual(self.cache.atomic(keys=["a", "b", "a"]), [1, 1, 2])
        self.cache.set(key="b", value="text")
        self.redis("CONFIG", "RESETSTAT")
        with self.fails("REDIS_ERROR", may_have_applied=True):
            self.cache.atomic(keys=["a", "b"])
        self.assertIn("cmdstat_exec:calls=1,", self.redis("INFO", "commandstats"))

    def test_patterns_stay_inside_the_prefix(self):
        self.redis("MSET", "a1x:k1", "outside", *(w for n in "123" for w in (f"{PREFIX}k{n}", n)))
        self.assertEqual(sorted(self.cache.scan(match="*")), ["k1", "k2", "k3"])
        with self.fails("INVALID_REQUEST"):
            self.cache.delete_matching(match="")
        self.assertEqual(self.cache.delete_matching(match="k[12]"), 2)
        self.assertEqual(self.cache.delete_matching(match="*"), 1)
        self.assertEqual(self.redis("KEYS", "*"), "a1x:k1")

    def test_borrow_always_gives_back(self):
        transaction = [["WATCH", "n"], ["MULTI"], ["INCR", "n"], ["EXEC"]]
        self.assertEqual(self.cache.borrow(commands=transaction), ["OK", "OK", "QUEUED", [1]])
        with self.fails("REDIS_ERROR"):
            self.cache.borrow(commands=[["WATCH", "n"], ["LPUSH", "n", "x"]])
        with self.fails("NOT_ALLOWED"):
            self.cache.borrow(commands=[["PING"], ["FLUSHALL"]])

        def pool(name):
            return self.cistern.metric(f"cistern_pool_{name}", 'lane="exclusive"')

        # A scope gets a new connection if the last scope's is still being reset.
        wait_for("the returns", lambda: pool("idle_connections") == pool("created_total"))
        self.assertEqual(pool("returned_total"), 3)

    def test_a_blocking_command_holds_up_nothing_and_has_its_own_time(self):
        cache = self.client(self.cistern, timeout=2)
        cache.get(key="k", timeout=30)
        self.assertIsNone(cache.execute(args=["blpop", "list", "2.5"]))
        pop = cache.start("execute", args=["XREAD", "BLOCK", "0", "STREAMS", "s", "$"])
        wait_for("the block", lambda: "blocked_clients:1" in self.redis("INFO", "clients"))
        cache.execute(args=["XADD", "s", "1-1", "f", "v"], timeout=30)
        self.assertEqual(pop.result(), [["s", [["1-1", ["f", "v"]]]]])

    def test_a_subscription_reconnects_and_reports_each_gap(self):
        cache = self.cache
        cache.subscribe(channels=["news"], patterns=["p*"])
        self.redis("PUBLISH", "a1x:p", "outside")
        for disturb in (None, lambda: self.redis("CLIENT", "KILL", "TYPE", "pubsub"), self.restart):
            if disturb:
                disturb()
                self.assertEqual(cache.next_event(), "gap")
            cache.publish(channel="news", payload=EVERY_BYTE)
            self.redis("PUBLISH", PREFIX + "p1", "x")
            self.assertEqual(cache.next_event(), ["news", EVERY_BYTE])
            self.assertEqual(cache.next_event(), ["p1", "x"])

    def restart(self):
        self.cistern.process.terminate()
        self.assertEqual(self.cistern.process.wait(15), 0)
        self.cistern = self.replica(self.cistern.address)
