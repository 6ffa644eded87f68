"""A cache backend for Django.

CACHES = {"default": {"BACKEND": "cistern.django.CisternCache", "LOCATION": "127.0.0.1:50051"}}

OPTIONS takes the client's keywords. Keys begin with KEY_PREFIX, or else with `django`.
"""

import asyncio
import pickle
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache

from cistern._batch import Batch
from cistern._client import Client

# Django makes a backend for each thread and task, and they should share their connection.
_clients: list[tuple[object, Client]] = []
_clients_lock = threading.Lock()


def _shared_client(address: str, options: dict[str, Any]) -> Client:
    with _clients_lock:
        for settings, client in _clients:
            if settings == (address, options):
                return client
        _clients.append(((address, options), Client(address, **options)))
        return _clients[-1][1]


def _dump(value: object) -> bytes:
    # An integer stays one that Redis can add to.
    return b"%d" % value if type(value) is int else pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _load(stored: bytes) -> Any:
    return pickle.loads(stored) if stored.startswith(pickle.PROTO) else int(stored)


class CisternCache(BaseCache):  # type: ignore[misc]
    def __init__(self, location: str | list[str], params: dict[str, Any]) -> None:
        super().__init__(params)
        if "KEY_FUNCTION" not in params:
            self.key_func = lambda key, _prefix, version: f"{version}:{key}"
        options = dict(params.get("OPTIONS", {}))
        options["prefix"] = f"{options.get('prefix', '')}{self.key_prefix or 'django'}:"
        address = location if isinstance(location, str) else ",".join(location)
        self._client = _shared_client(address, options)

    def _key(self, key: str, version: int | None) -> str:
        return str(self.make_and_validate_key(key, version))

    def _ttl(self, timeout: Any) -> float | None:
        """None for ever, and 0 for a value that expires at once."""
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return None if seconds is None else max(0, seconds)

    def _store(self, to: Client | Batch, key: str, value: object, ttl: float | None) -> None:
        if ttl == 0:
            to.delete(key)
        else:
            to.set(key, _dump(value), ttl=ttl, persist=ttl is None)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        stored = self._client.get(self._key(key, version))
        return default if stored is None else _load(stored)

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        self._store(self._client, self._key(key, version), value, self._ttl(timeout))

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        key, ttl = self._key(key, version), self._ttl(timeout)
        if ttl == 0:
            return not self._client.exists(key)
        return self._client.set(key, _dump(value), ttl=ttl, persist=ttl is None, if_absent=True)

    def touch(self, key: str, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        key, ttl = self._key(key, version), self._ttl(timeout)
        if ttl is None:
            return self._client.persist(key)
        return self._client.expire(key, ttl) if ttl else self._client.delete(key)

    def delete(self, key: str, version: int | None = None) -> bool:
        return self._client.delete(self._key(key, version))

    def has_key(self, key: str, version: int | None = None) -> bool:
        return self._client.exists(self._key(key, version))

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        total = self._client.increment_if_present(self._key(key, version), delta)
        if total is None:
            raise ValueError(f"Key '{key}' not found.")
        return total

    async def aincr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        """Django's own would read and then write, which loses counts and the expiry."""
        return await asyncio.to_thread(self.incr, key, delta, version)

    def get_many(self, keys: Iterable[str], version: int | None = None) -> dict[str, Any]:
        keys = list(keys)
        values = self._client.get_many([self._key(key, version) for key in keys])
        return {k: _load(stored) for k, stored in zip(keys, values, strict=True) if stored}

    def set_many(
        self, data: Mapping[str, Any], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[str]:
        with self._client.batch() as batch:
            for key, value in data.items():
                self._store(batch, self._key(key, version), value, self._ttl(timeout))
        return []

    def delete_many(self, keys: Iterable[str], version: int | None = None) -> None:
        self._client.delete_many([self._key(key, version) for key in keys])

    def clear(self) -> None:
        self._client.delete_matching("*")
