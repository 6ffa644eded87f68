"""Reads, changes and writes a key, and starts again if another caller wrote it meanwhile."""

import random
import time
from collections.abc import Callable
from typing import cast

from cistern import Client


def update(
    cache: Client, key: str, change: Callable[[bytes | None], bytes], tries: int = 20
) -> bytes:
    for attempt in range(tries):
        with cache.borrow(key) as connection:
            connection.execute("WATCH", cache.key(key))
            new = change(cast(bytes | None, connection.execute("GET", cache.key(key))))
            connection.execute("MULTI")
            connection.execute("SET", cache.key(key), new, "KEEPTTL")
            if connection.execute("EXEC") is not None:
                return new
        time.sleep(random.uniform(0, min(0.002 * 2**attempt, 0.2)))  # Or rivals collide again.
    raise TimeoutError(f"{key!r} changed during each of {tries} tries")
