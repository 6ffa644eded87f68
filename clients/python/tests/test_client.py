"""What is particular to Python. CISTERN_ADDRESS names a Cistern."""

import asyncio
import gc
import math
import os
import subprocess
import sys
import threading
import unittest
from datetime import timedelta
from unittest import mock

import cistern

ADDRESS = os.environ["CISTERN_ADDRESS"]
FORKING = """
import contextlib, os, sys, cistern
missing = "/dev/null/token" if sys.argv[2] == "failed" else None
cache = cistern.Client(sys.argv[1], timeout=30, token_file=missing)
if sys.argv[2] != "unused":
    with contextlib.suppress(cistern.CisternError):
        cache.get("k")
if os.fork() == 0:
    try:
        print(cache.set("k", "v"), flush=True)
    except cistern.CisternError as error:
        print(error.reason, flush=True)
    cache.close()
    os._exit(0)
os.wait()
"""


class ClientTest(unittest.TestCase):
    def test_a_forked_worker_works_or_says_why_not(self):
        for state, printed in (("unused", "True"), ("used", "FORKED"), ("failed", "FORKED")):
            command = [sys.executable, "-W", "ignore", "-c", FORKING, ADDRESS, state]
            self.assertEqual(
                subprocess.check_output(command, text=True, timeout=60).strip(), printed
            )

    def test_python_values(self):
        with cistern.Client(ADDRESS, prefix="values:", timeout=timedelta(seconds=30)) as cache:
            cache.set("é", bytearray(b"v"), ttl=timedelta(minutes=1))
            self.assertEqual(cache.get("é".encode()), b"v")
            for mistake in (lambda: cache.set("k", 7), lambda: cache.get_many("key")):
                self.assertRaises(TypeError, mistake)

    def test_a_miss_is_no_condition_and_a_text_is_no_list(self):
        with cistern.Client(ADDRESS, prefix="mistakes:", timeout=30) as cache:
            cache.set("k", "v")
            for mistake in (
                lambda: cache.set("k", "other", if_equal=None),
                lambda: cache.delete("k", if_equal=None),
                lambda: cache.run_script("script", ["k"], "text"),
                lambda: cache.run_script("script", ["k"], b"text"),
            ):
                self.assertRaises(TypeError, mistake)
            self.assertFalse(cache.delete("k", if_equal=""))
            self.assertTrue(cache.delete("k", if_equal="v"))

    def test_a_bad_option_is_refused_by_name(self):
        for name, value in (
            ("token", b"secret"),
            ("token_file", 7),
            ("cache", None),
            ("tls", True),
            ("on_error", None),
            ("timeout", math.inf),
            ("load_timeout", timedelta.max),
            ("claim_ttl", "10"),
        ):
            with self.assertRaisesRegex(cistern.CisternError, f"INVALID_REQUEST: {name} "):
                cistern.Client(ADDRESS, **{name: value})
        self.assertRaises(cistern.CisternError, cistern.Tls, ca_file=b"PEM")

    def test_a_timeout_must_fit_the_clocks(self):
        with cistern.Client(ADDRESS) as cache:
            for timeout in (math.inf, math.nan, 1e300):
                self.assertRaises(cistern.CisternError, cache.with_timeout, timeout)
            patient = cache.with_timeout(1e9)
            self.assertEqual((patient.get("absent"), patient.get_many(["absent"])), (None, [None]))

    def test_any_exception_while_connecting_is_a_failure_that_passes(self):
        with cistern.Client(ADDRESS, timeout=1) as cache:
            with (
                mock.patch("cistern._link.open_channel", side_effect=RuntimeError("odd")),
                self.assertRaisesRegex(cistern.CisternError, "CISTERN_UNREACHABLE.*odd"),
            ):
                cache.get("absent")
            self.assertIsNone(cache.with_timeout(30).get("absent"))

    def test_a_scan_may_be_collected_under_the_lock(self):
        cache = cistern.Client(ADDRESS, prefix="collected:", timeout=30)
        cache.set("k", "v")
        cycle = [cache.scan()]
        cycle.append(cycle)
        next(cycle[0])
        with cache._dispatcher._lock:
            del cycle
            collector = threading.Thread(target=gc.collect)
            collector.start()
            collector.join(10)
            self.assertFalse(collector.is_alive())
        cache.close()

    def test_streams_outlive_their_client(self):
        cache = cistern.Client(ADDRESS, prefix="outlive:", timeout=30)
        cache.set("k", "v")
        keys = cache.scan()
        next(keys)
        with cache.borrow() as connection, cache.subscribe("c") as events:
            connection.execute("GET", "k")
            cache.close()
            self.assertEqual(list(events), [])
            self.assertRaisesRegex(cistern.CisternError, "CLOSED", connection.execute, "GET", "k")
        try:
            list(keys)
        except cistern.CisternError as error:  # Unless its end had already come.
            self.assertEqual(error.reason, "CLOSED")

    def test_a_batch_whose_block_raises_is_not_sent(self):
        with cistern.Client(ADDRESS, timeout=30) as cache:
            with self.assertRaises(ZeroDivisionError), cache.atomic() as batch:
                batch.set("unsent", "v")
                raise ZeroDivisionError
            self.assertFalse(cache.exists("unsent"))

    def test_the_package_has_the_admin_stubs_too(self):
        from cistern.v1 import admin_pb2_grpc

        self.assertTrue(admin_pb2_grpc.AdminServiceStub)


class CancelTest(unittest.IsolatedAsyncioTestCase):
    async def test_a_joiner_takes_over_from_a_cancelled_loader(self):
        loading = asyncio.Event()

        async def for_ever():
            loading.set()
            await asyncio.Future()

        async def at_once():
            return b"v"

        async with cistern.aio.Client(ADDRESS, timeout=30, claim_ttl=600) as cache:
            leader = asyncio.create_task(cache.get_or_load("cancelled", for_ever))
            await loading.wait()
            joiner = asyncio.create_task(cache.get_or_load("cancelled", at_once))
            await cache.get("other")
            leader.cancel()
            self.assertEqual(await joiner, b"v")

    async def test_a_cancelled_call_of_its_own_keeps_the_link(self):
        async with cistern.aio.Client(ADDRESS, timeout=30) as cache:
            await cache.get("k")
            link = cache._dispatcher._connector.current
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(cache.execute("BLPOP", "empty", 0), 0.2)
            while link.users:
                await asyncio.sleep(0.01)
            await cache.get("k")
            self.assertIs(cache._dispatcher._connector.current, link)

    async def test_a_cancelled_borrowed_command_reads_nothing_on_the_loop(self):
        readers = set()
        read = cistern._streams._Stream.read
        cancelled = threading.Event()

        def noting_read(stream):
            readers.add(threading.current_thread())
            return read(stream)

        async with cistern.aio.Client(ADDRESS, timeout=30) as cache, cache.borrow() as connection:
            with (
                mock.patch("cistern._streams._Stream.read", noting_read),
                mock.patch("cistern._streams.to_word", lambda _: cancelled.wait() and b"PING"),
                self.assertRaises(TimeoutError),
            ):
                await asyncio.wait_for(connection.execute("PING"), 0.01)
            cancelled.set()
            self.assertNotIn(threading.current_thread(), readers)
            with self.assertRaisesRegex(cistern.CisternError, "CLOSED"):
                await connection.execute("PING")

    async def test_a_cancelled_wait_for_a_message_loses_none(self):
        async with cistern.aio.Client(ADDRESS, timeout=30) as cache, cache.subscribe("c") as events:
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(anext(events), 0.01)
            await cache.publish("c", "m")
            self.assertEqual(await anext(events), cistern.Message(b"c", b"m"))
