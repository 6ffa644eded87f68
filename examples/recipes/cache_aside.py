"""Caches a database's rows, and forgets them when they change."""

from collections.abc import Callable
from typing import Any

from cistern import JSON, Client


def get_product(cache: Client, number: int, read_row: Callable[[int], Any]) -> Any:
    return cache.get_or_load(
        f"product:{number}", lambda: read_row(number), ttl=300, refresh_before=60, codec=JSON
    )


def change_product(cache: Client, number: int, write_row: Callable[[int], None]) -> None:
    write_row(number)
    cache.delete(f"product:{number}")  # A load that read the old row now stores nothing.
