"""The backend under Django's own sessions and page cache. CISTERN_ADDRESS names a Cistern."""

import asyncio
import itertools
import math
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

import cistern
import django
from django.conf import settings
from django.core.cache import cache, caches
from django.http import HttpResponse
from django.test import Client
from django.urls import path
from django.views.decorators.cache import cache_page

ADDRESS = os.environ["CISTERN_ADDRESS"]
BACKEND = {
    "BACKEND": "cistern.django.CisternCache",
    "LOCATION": ADDRESS,
    "OPTIONS": {"timeout": 30},
}
settings.configure(
    ALLOWED_HOSTS=["*"],
    CACHES={"default": BACKEND, "shop": {**BACKEND, "KEY_PREFIX": "sh*p"}},
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
    ROOT_URLCONF=__name__,
    SECRET_KEY="test",
    SESSION_ENGINE="django.contrib.sessions.backends.cache",
)
django.setup()
renderings = itertools.count(1)


def visit(request):
    request.session["visits"] = request.session.get("visits", 0) + 1
    return HttpResponse(request.session["visits"])


urlpatterns = [
    path("visit", visit),
    path("page", cache_page(60)(lambda _: HttpResponse(next(renderings)))),
]


class DjangoTest(unittest.TestCase):
    def setUp(self):
        self.raw = self.enterContext(cistern.Client(ADDRESS, timeout=30))
        cache.clear()

    def test_sessions(self):
        first, second = Client(), Client()
        visits = [browser.get("/visit").content for browser in (first, first, second, first)]
        self.assertEqual(visits, [b"1", b"2", b"1", b"3"])
        first.session.flush()
        self.assertEqual(first.get("/visit").content, b"1")

    def test_the_page_cache(self):
        self.assertEqual([Client().get("/page").content for _ in range(2)], [b"1", b"1"])
        cache.clear()
        self.assertEqual(Client().get("/page").content, b"2")

    def test_values_keep_their_types(self):
        values = {
            "none": None,
            "true": True,
            "zero": 0,
            "big": -(2**70),
            "digits": "7",
            "empty": b"",
        }
        self.assertEqual(cache.set_many(values), [])
        self.assertEqual(repr(cache.get_many([*values, "absent"])), repr(values))
        self.assertEqual((cache.get("none", "default"), cache.get("absent", 5)), (None, 5))
        cache.delete_many(values)
        self.assertEqual((cache.get_many(values), cache.get_many([])), ({}, {}))
        cache.delete_many([])
        cache.set_many({})

    def test_incr_is_atomic_keeps_the_expiry_and_needs_a_key(self):
        with self.assertRaises(ValueError):
            cache.incr("n")
        self.assertFalse(cache.has_key("n"))
        cache.set("n", 0, 1000)
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda _: cache.incr("n"), range(50)))
        self.assertEqual((asyncio.run(cache.aincr("n")), cache.decr("n", 11)), (51, 40))
        self.assertGreater(self.raw.get_ttl("django:1:n"), 900)

    def test_none_is_for_ever_and_zero_is_at_once(self):
        cache.set("k", "v", None)
        self.assertEqual(self.raw.get_ttl("django:1:k"), math.inf)
        self.assertFalse(cache.add("k", "other", 0))
        self.assertFalse(cache.add("k", "other"))
        self.assertTrue(cache.touch("k"))
        self.assertAlmostEqual(self.raw.get_ttl("django:1:k"), 300, delta=60)
        self.assertTrue(cache.touch("k", None))
        self.assertEqual((cache.get("k"), self.raw.get_ttl("django:1:k")), ("v", math.inf))
        self.assertEqual(
            [cache.touch("k", 0), cache.touch("k"), cache.add("k", 1, 0)], [True, False, True]
        )
        self.assertTrue(cache.add("k", "v"))
        cache.set("k", "v", -1)
        self.assertFalse(cache.delete("k"))

    def test_clear_deletes_only_its_own(self):
        self.raw.set("shop:1:k", "v")
        cache.set("k", "v")
        caches["shop"].set("k", "v")
        caches["shop"].clear()
        left = (self.raw.get("shop:1:k"), cache.get("k"), caches["shop"].get("k"))
        self.assertEqual(left, (b"v", "v", None))
