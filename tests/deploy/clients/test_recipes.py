"""Each recipe, used as its page says, and under the trouble that it is there for."""

import re
import threading
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cache_aside
import job_queue
import leaderboard
import lock
import rate_limiter
import session
import transaction
from cistern import CisternError
from support.processes import PATIENCE_SECONDS, ROOT, wait_for

from clients.fixture import ServiceTest, code_blocks

T = TypeVar("T")


def together(count: int, action: Callable[[], T]) -> list[T]:
    with ThreadPoolExecutor(count) as threads:
        return [future.result() for future in [threads.submit(action) for _ in range(count)]]


def crash(*_: object) -> bytes:
    raise ZeroDivisionError


class PageTest(unittest.TestCase):
    def test_the_page_shows_each_file_from_its_imports_on(self) -> None:
        bodies = [
            re.split(r"(?m)^from .* import .*\n+", file.read_text())[-1]
            for file in (ROOT / "examples/recipes").glob("*.py")
        ]
        self.assertCountEqual(code_blocks("recipes.md", "python"), bodies)


class CacheAsideTest(ServiceTest):
    def test_many_callers_cause_one_load_even_of_nothing(self) -> None:
        loads: list[int] = []
        values = together(8, lambda: cache_aside.get_product(self.cache, 7, loads.append))
        self.assertEqual((values, loads), ([None] * 8, [7]))
        self.assertIn(int(self.redis("TTL", "product:7")), range(200, 301))

    def test_a_change_during_a_load_leaves_no_stale_row(self) -> None:
        def read_row(number: int) -> str:
            cache_aside.change_product(self.cache, number, lambda _: None)
            return "stale"

        cache_aside.get_product(self.cache, 7, read_row)
        self.assertEqual(self.redis("DBSIZE"), "0")


class SessionTest(ServiceTest):
    def test_use_renews_a_session(self) -> None:
        self.assertEqual(session.use(self.cache, "s"), {})
        session.save(self.cache, "s", {"user": "7"})
        self.assertGreater(int(self.redis("TTL", "session:s")), 100)
        self.redis("EXPIRE", "session:s", 100)
        self.assertEqual(session.use(self.cache, "s"), {b"user": b"7"})
        self.assertGreater(int(self.redis("TTL", "session:s")), 100)


class RateLimiterTest(ServiceTest):
    def test_it_admits_its_burst_and_then_says_when_to_come_back(self) -> None:
        waits = together(20, lambda: rate_limiter.seconds_to_wait(self.cache, "r", 0.001, 5))
        self.assertEqual(waits.count(0), 5)
        self.assertAlmostEqual(max(waits), 1000, delta=100)


class LockTest(ServiceTest):
    def await_renewal(self) -> None:
        end = int(self.redis("PEXPIRETIME", "{l}:lock"))
        wait_for("a renewal", lambda: int(self.redis("PEXPIRETIME", "{l}:lock")) > end)

    def test_it_excludes_others_and_is_renewed_and_released(self) -> None:
        with lock.lock(self.cache, "l", ttl=12) as (fence, lost):
            with self.assertRaises(lock.LockHeldError), lock.lock(self.cache, "l", ttl=12):
                pass
            self.await_renewal()
            self.assertFalse(lost.is_set())
        with lock.lock(self.cache, "l", ttl=12) as (next_fence, _):
            self.assertGreater(next_fence, fence)

    def test_a_holder_learns_of_its_loss_and_leaves_the_new_holder_alone(self) -> None:
        with lock.lock(self.cache, "l", ttl=12) as (_, lost):
            self.redis("HSET", "{l}:lock", "owner", "another")
            self.assertTrue(lost.wait(PATIENCE_SECONDS))
        self.assertEqual(self.redis("HGET", "{l}:lock", "owner"), "another")

    def test_it_outlasts_a_failed_renewal_and_reports_a_loss_before_the_expiry(self) -> None:
        with lock.lock(self.cache, "l", ttl=12) as (_, lost):
            self.redis("ACL", "SETUSER", "default", "-eval")
            wait_for("a refusal", lambda: "NOPERM" in self.redis("INFO", "errorstats"))
            self.redis("ACL", "SETUSER", "default", "+eval")
            self.await_renewal()
            self.assertFalse(lost.is_set())
            self.redis("ACL", "SETUSER", "default", "-eval")
            self.assertTrue(lost.wait(PATIENCE_SECONDS))
            self.assertEqual(self.redis("EXISTS", "{l}:lock"), "1")


class LeaderboardTest(ServiceTest):
    def test_scores_add_up_and_rank(self) -> None:
        for player, points in (("red", 5), ("green", 7), ("blue", 1)):
            leaderboard.add_points(self.cache, "b", player, points)
        self.assertEqual(leaderboard.add_points(self.cache, "b", "red", 2.5), 7.5)
        self.assertEqual(leaderboard.top_ten(self.cache, "b")[:2], [(b"red", 7.5), (b"green", 7)])
        places = [leaderboard.place(self.cache, "b", name) for name in ("red", "blue", "grey")]
        self.assertEqual(places, [1, 3, None])


class JobQueueTest(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        self.handled: list[bytes] = []
        self.worker = job_queue.Worker(self.cache, "q", "patient")

    def handle(self, job: bytes) -> bool:
        self.handled.append(job)
        return job != b"bad"

    def test_jobs_come_in_order_and_leave_nothing_behind(self) -> None:
        for job in (b"first", b"\xff\0"):
            job_queue.enqueue(self.cache, "q", job)
        self.assertEqual([self.worker.work(self.handle, 10) for _ in range(3)], [1, 1, 0])
        self.assertEqual(self.handled, [b"first", b"\xff\0"])
        self.assertEqual(self.redis("XLEN", "q"), "0")
        self.assertEqual(self.redis("XPENDING", "q", job_queue.GROUP), "0")

    def test_a_job_wakes_a_waiting_worker(self) -> None:
        thread = threading.Thread(target=self.worker.work, args=(self.handle, 90_000))
        thread.start()
        wait_for("the worker", lambda: "\nblocked_clients:1" in self.redis("INFO", "clients"))
        job_queue.enqueue(self.cache, "q", b"job")
        thread.join()
        self.assertEqual(self.handled, [b"job"])

    def test_jobs_that_always_fail_starve_neither_unfinished_nor_new_ones(self) -> None:
        for job in [b"bad"] * 15 + [b"unfinished"]:
            job_queue.enqueue(self.cache, "q", job)
            self.worker.work(lambda _: False)
        self.assertEqual(self.worker.work(self.handle, 10), 0)
        job_queue.enqueue(self.cache, "q", b"new")
        eager = job_queue.Worker(self.cache, "q", "eager", retry_after_ms=0)
        for _ in range(16):
            eager.work(self.handle, 10)
        self.assertEqual(set(self.handled), {b"bad", b"unfinished", b"new"})


class TransactionTest(ServiceTest):
    def test_concurrent_updates_are_all_kept(self) -> None:
        together(8, lambda: transaction.update(self.cache, "t", lambda old: (old or b"") + b"x"))
        self.assertEqual(self.redis("GET", "t"), "x" * 8)

    def test_a_write_after_watch_starts_the_update_again(self) -> None:
        self.redis("SET", "t", "old", "EX", 600)
        seen = []

        def change(old: bytes | None) -> bytes:
            seen.append(old)
            if old == b"old":
                self.redis("SET", "t", "theirs", "KEEPTTL")
            return b"ours"

        self.assertEqual(transaction.update(self.cache, "t", change), b"ours")
        self.assertEqual(seen, [b"old", b"theirs"])
        self.assertGreater(int(self.redis("TTL", "t")), 0)

    def test_it_gives_up_on_a_key_that_always_changes(self) -> None:
        with self.assertRaises(TimeoutError):
            transaction.update(self.cache, "t", lambda _: self.redis("INCR", "t").encode(), 3)
        self.assertEqual(self.redis("GET", "t"), "3")

    def test_an_error_from_redis_is_raised(self) -> None:
        self.redis("LPUSH", "t", "item")
        with self.assertRaisesRegex(CisternError, "WRONGTYPE"):
            transaction.update(self.cache, "t", crash)
