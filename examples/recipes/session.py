"""A session that ends when it has not been used for a while."""

from cistern import Client

IDLE = 1800  # Seconds.


def save(cache: Client, session: str, fields: dict[str, str]) -> None:
    cache.hash_set(f"session:{session}", fields, ttl=IDLE, refresh_ttl=True)


def use(cache: Client, session: str) -> dict[bytes, bytes]:
    return cache.hash_get(f"session:{session}", ttl=IDLE)
