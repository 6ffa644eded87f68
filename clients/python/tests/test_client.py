"""What is particular to Python. CISTERN_ADDRESS names a Cistern."""

import asyncio
import os
import subprocess
import sys
import unittest
from datetime import timedelta

import cistern

ADDRESS = os.environ["CISTERN_ADDRESS"]
FORKING = """
import os, sys, cistern
cache = cistern.Client(sys.argv[1], timeout=30)
if sys.argv[2] == "used":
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
        for state, printed in (("unused", "True"), ("used", "FORKED")):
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

    async def test_a_cancelled_wait_for_a_message_loses_none(self):
        async with cistern.aio.Client(ADDRESS, timeout=30) as cache, cache.subscribe("c") as events:
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(anext(events), 0.01)
            await cache.publish("c", "m")
            self.assertEqual(await anext(events), cistern.Message(b"c", b"m"))
