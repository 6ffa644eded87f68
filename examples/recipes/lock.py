"""A lock that is renewed while its holder works."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from cistern import CisternError, Client


class LockHeldError(Exception):
    """Someone else has the lock."""


@contextmanager
def lock(cache: Client, name: str, ttl: float) -> Iterator[tuple[int, threading.Event]]:
    """Yields the fencing number, and an event that is set once the lock may no longer be ours."""
    owner, step = secrets.token_hex(), ttl / 8
    lost, finished = threading.Event(), threading.Event()

    def run(*args: str | int) -> int:
        keys = [f"{{{name}}}:lock", f"{{{name}}}:fence"]
        return cast(list[int], cache.with_timeout(step).run_script("lock", keys, args))[0]

    def keep(renewed: float) -> None:
        # A failed renewal is tried again while a pause and a reply still fit before the expiry.
        while time.monotonic() + 2 * step < renewed + ttl and not finished.wait(step):
            with suppress(CisternError):
                asked = time.monotonic()
                if not run("renew", owner, round(ttl * 1000)):
                    break
                renewed = asked
        lost.set()

    keeper = threading.Thread(target=keep, args=[time.monotonic()], daemon=True)
    if not (fence := run("acquire", owner, round(ttl * 1000))):
        raise LockHeldError(name)
    keeper.start()
    try:
        yield fence, lost
    finally:
        finished.set()
        keeper.join()
        with suppress(CisternError):  # It expires anyway.
            run("release", owner)
