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
import sliding_expiry
import transaction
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
    def test_many_callers_cause_one_load(self) -> None:
        loads = []

        def load() -> bytes:
            loads.append(1)
            wait_for("every caller", lambda: self.attempts("GetOrClaim") == 8)
            return b"row"

        values = together(8, lambda: cache_aside.get_or_load(self.cache, b"k", load, ttl=600))
        self.assertEqual((values, len(loads)), ([b"row"] * 8, 1))
        self.assertIn(int(self.redis("TTL", "k")), range(400, 601))

    def test_a_failed_load_gives_up_its_claim_and_an_empty_value_is_kept(self) -> None:
        with self.assertRaises(ZeroDivisionError):
            cache_aside.get_or_load(self.cache, b"k", crash, ttl=600)
        self.assertEqual(self.redis("DBSIZE"), "0")
        self.assertEqual(cache_aside.get_or_load(self.cache, b"k", bytes, ttl=600), b"")
        self.assertEqual(cache_aside.get_or_load(self.cache, b"k", crash, ttl=600), b"")


class SlidingExpiryTest(ServiceTest):
    def test_use_renews_a_session_and_disuse_ends_it(self) -> None:
        sliding_expiry.save_session(self.cache, b"s", b"state", idle=100)
        self.assertIn(int(self.redis("TTL", "s")), range(1, 101))
        self.assertEqual(sliding_expiry.use_session(self.cache, b"s", idle=1000), b"state")
        self.assertGreater(int(self.redis("TTL", "s")), 100)
        sliding_expiry.use_session(self.cache, b"s", idle=0.01)
        wait_for("the expiry", lambda: self.redis("EXISTS", "s") == "0")
        self.assertIsNone(sliding_expiry.use_session(self.cache, b"s", idle=100))


class RateLimiterTest(ServiceTest):
    def test_a_window_admits_exactly_its_limit(self) -> None:
        def allow() -> bool:
            return rate_limiter.allow(self.cache, b"r", limit=5, window=600)

        self.assertTrue(allow())
        end = self.redis("PEXPIRETIME", "r")
        self.assertGreater(int(end), 0)
        self.assertEqual(together(20, allow).count(True), 4)
        self.assertEqual(self.redis("PEXPIRETIME", "r"), end)
        self.redis("PEXPIRE", "r", 0)
        self.assertTrue(allow())


class LockTest(ServiceTest):
    def test_it_excludes_others_and_is_renewed_and_released(self) -> None:
        with lock.lock(self.cache, b"l", ttl=6) as lost:
            first_end = int(self.redis("PEXPIRETIME", "l"))
            with self.assertRaises(lock.LockHeldError), lock.lock(self.cache, b"l", ttl=6):
                pass
            wait_for("a renewal", lambda: int(self.redis("PEXPIRETIME", "l")) > first_end)
            self.assertFalse(lost.is_set())
        self.assertEqual(self.redis("EXISTS", "l"), "0")

    def test_a_holder_learns_of_its_loss_and_leaves_the_new_holder_alone(self) -> None:
        with lock.lock(self.cache, b"l", ttl=6) as lost:
            self.redis("SET", "l", "another")
            self.assertTrue(lost.wait(PATIENCE_SECONDS))
        self.assertEqual((self.redis("GET", "l"), self.redis("TTL", "l")), ("another", "-1"))

    def test_a_failed_renewal_counts_as_a_loss(self) -> None:
        with lock.lock(self.cache, b"l", ttl=6) as lost:
            self.lock_cistern_out()
            self.assertTrue(lost.wait(PATIENCE_SECONDS))


class LeaderboardTest(ServiceTest):
    def test_scores_add_up_and_rank(self) -> None:
        for player, points in ((b"red", 5), (b"green", 7), (b"blue", 1)):
            leaderboard.add_points(self.cache, b"b", player, points)
        self.assertEqual(leaderboard.add_points(self.cache, b"b", b"red", 2.5), 7.5)
        self.assertEqual(leaderboard.top(self.cache, b"b", 2), [(b"red", 7.5), (b"green", 7)])
        self.assertEqual(leaderboard.top(self.cache, b"b", 0), [])
        ranks = [leaderboard.rank(self.cache, b"b", name) for name in (b"red", b"blue", b"grey")]
        self.assertEqual(ranks, [1, 3, None])


class JobQueueTest(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        self.handled: list[bytes] = []
        for _ in range(2):  # Each worker does this as it starts.
            job_queue.create_queue(self.cache, b"q")

    def work(self, **times: int) -> bool:
        return job_queue.work_once(self.cache, b"q", "worker", self.handled.append, **times)

    def test_jobs_come_in_order_and_leave_nothing_behind(self) -> None:
        for job in (b"first", b"\xff\0"):
            job_queue.enqueue(self.cache, b"q", job)
        self.assertEqual([self.work(wait_ms=10) for _ in range(3)], [True, True, False])
        self.assertEqual(self.handled, [b"first", b"\xff\0"])
        self.assertEqual(self.redis("XLEN", "q"), "0")
        self.assertEqual(self.redis("XPENDING", "q", job_queue.GROUP), "0")

    def test_a_job_wakes_a_waiting_worker(self) -> None:
        worker = threading.Thread(target=self.work, kwargs={"wait_ms": PATIENCE_SECONDS * 1000})
        worker.start()
        wait_for("the worker", lambda: "\nblocked_clients:1" in self.redis("INFO", "clients"))
        job_queue.enqueue(self.cache, b"q", b"job")
        worker.join()
        self.assertEqual(self.handled, [b"job"])

    def test_the_job_of_a_crashed_worker_passes_on_but_not_early(self) -> None:
        job_queue.enqueue(self.cache, b"q", b"job")

        def die(job: bytes) -> None:
            crash()

        with self.assertRaises(ZeroDivisionError):
            job_queue.work_once(self.cache, b"q", "doomed", die)
        self.assertFalse(self.work(wait_ms=10))
        self.assertTrue(self.work(retry_after_ms=1))
        self.assertEqual(self.handled, [b"job"])


class TransactionTest(ServiceTest):
    def test_concurrent_updates_are_all_kept(self) -> None:
        together(8, lambda: transaction.update(self.cache, b"t", lambda old: (old or b"") + b"x"))
        self.assertEqual(self.redis("GET", "t"), "x" * 8)

    def test_a_write_after_watch_starts_the_update_again(self) -> None:
        self.redis("SET", "t", "old", "EX", 600)
        seen = []

        def change(old: bytes | None) -> bytes:
            seen.append(old)
            if old == b"old":
                self.redis("SET", "t", "theirs", "KEEPTTL")
            return b"ours"

        self.assertEqual(transaction.update(self.cache, b"t", change), b"ours")
        self.assertEqual(seen, [b"old", b"theirs"])
        self.assertGreater(int(self.redis("TTL", "t")), 0)

    def test_it_gives_up_on_a_key_that_always_changes(self) -> None:
        with self.assertRaises(TimeoutError):
            transaction.update(self.cache, b"t", lambda _: self.redis("INCR", "t").encode(), 3)
        self.assertEqual(self.redis("GET", "t"), "3")

    def test_an_error_from_redis_is_raised(self) -> None:
        self.redis("LPUSH", "t", "item")
        with self.assertRaisesRegex(RuntimeError, "WRONGTYPE"):
            transaction.update(self.cache, b"t", crash)
