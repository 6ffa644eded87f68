"""The calls that a client, an asyncio client and a batch all have."""

import functools
from collections.abc import Callable, Coroutine, Iterable, Mapping
from types import EllipsisType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    TypeVar,
    cast,
    overload,
)

from cistern._call import Call
from cistern._commands import blocking_time, possible_keys
from cistern._values import Rank, Reply, Span, Text, Word, duration, native, to_bytes, to_word
from cistern.v1 import cache_pb2 as pb

if TYPE_CHECKING:
    from cistern import aio
    from cistern._batch import Batch, Pending
    from cistern._client import Client

P = ParamSpec("P")
T = TypeVar("T")


class _Method(Generic[P, T]):
    """Tells a type checker what an operation returns on each kind of receiver."""

    @overload
    def __get__(self, on: "Client", _: object) -> Callable[P, T]: ...
    @overload
    def __get__(self, on: "aio.Client", _: object) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, on: "Batch", _: object) -> Callable[P, "Pending[T]"]: ...
    def __get__(self, on: object, _: object) -> object: ...


def _operation(build: Callable[Concatenate[Any, P], Call[T]]) -> _Method[P, T]:
    @functools.wraps(build)
    def method(self: "Operations", /, *args: P.args, **keywords: P.kwargs) -> object:
        return self._run(build(self, *args, **keywords))

    return cast(_Method[P, T], method)


def read(kind: str, key: bytes, decode: Callable[[Any], T], **fields: object) -> Call[T]:
    """An operation on one key. `decode` takes its Result. A field that is None is left unset."""
    fields["key"] = key
    return Call(None, _batch_of(kind, fields), (key,), False, decode)


def write(kind: str, key: bytes, decode: Callable[[Any], T], **fields: object) -> Call[T]:
    fields["key"] = key
    return Call(None, _batch_of(kind, fields), (key,), True, decode)


def _batch_of(kind: str, fields: Mapping[str, object]) -> bytes:
    return pb.BatchRequest(operations=[{kind: fields}]).SerializeToString()


def _value(got: Any) -> bytes | None:
    return got.value if got.found else None


def _get_result(result: pb.Result) -> bytes | None:
    got = result.get
    return got.value if got.found else None


def _ttl(got: pb.GetTtlResponse) -> float | None:
    if not got.found:
        return None
    return got.ttl.ToNanoseconds() / 1e9 if got.HasField("ttl") else float("inf")


def _each(items: Iterable[Any], convert: Callable[[Any], bytes] = to_bytes) -> list[bytes]:
    if isinstance(items, str | bytes | bytearray | memoryview):
        raise TypeError("expected a list, and got one text")
    return [convert(item) for item in items]


def _expected(if_equal: Text | EllipsisType) -> bytes | None:
    if if_equal is None:  # As from a miss of get, which must not make the write unconditional.
        raise TypeError("if_equal must not be None; to set only a missing key, give if_absent")
    return None if isinstance(if_equal, EllipsisType) else to_bytes(if_equal)


def _distinct(keys: Iterable[bytes]) -> tuple[bytes, ...]:
    return tuple(dict.fromkeys(keys))


class Operations:
    """Times are seconds, or a timedelta. With no expiry, the cache's default applies."""

    _prefix: bytes

    def _run(self, call: Call[Any]) -> object:
        raise NotImplementedError

    def key(self, key: Text) -> bytes:
        """The key as Redis has it, for `execute` and `borrow`, which add no prefix."""
        return self._prefix + to_bytes(key)

    @_operation
    def get(self, key: Text, *, bypass_near_cache: bool = False) -> Call[bytes | None]:
        return read("get", self.key(key), _get_result, bypass_near_cache=bypass_near_cache)

    @_operation
    def set(
        self,
        key: Text,
        value: Text,
        *,
        ttl: Span | None = None,
        keep_ttl: bool = False,
        persist: bool = False,
        if_absent: bool = False,
        if_present: bool = False,
        if_equal: Text | EllipsisType = ...,
    ) -> Call[bool]:
        """False only if the condition did not hold."""
        return write(
            "set",
            self.key(key),
            lambda result: result.set.stored,
            value=to_bytes(value),
            ttl=duration(ttl),
            keep_ttl=keep_ttl,
            persist=persist,
            if_absent=if_absent,
            if_present=if_present,
            if_equal=_expected(if_equal),
        )

    @_operation
    def delete(self, key: Text, *, if_equal: Text | EllipsisType = ...) -> Call[bool]:
        expected = _expected(if_equal)
        return write("delete", self.key(key), lambda r: r.delete.deleted, if_equal=expected)

    @_operation
    def get_many(
        self, keys: Iterable[Text], *, bypass_near_cache: bool = False
    ) -> Call[list[bytes | None]]:
        """Not in a batch."""
        full = [self.key(key) for key in _each(keys)]
        request = pb.GetManyRequest(keys=full, bypass_near_cache=bypass_near_cache)
        return Call(
            "GetMany",
            request.SerializeToString(),
            _distinct(full),
            False,
            lambda raw: [_value(got) for got in pb.GetManyResponse.FromString(raw).results],
        )

    @_operation
    def delete_many(self, keys: Iterable[Text]) -> Call[int]:
        """Not in a batch."""
        full = [self.key(key) for key in _each(keys)]
        return Call(
            "DeleteMany",
            pb.DeleteManyRequest(keys=full).SerializeToString(),
            _distinct(full),
            True,
            lambda raw: pb.DeleteManyResponse.FromString(raw).deleted_count,
        )

    @_operation
    def get_and_delete(self, key: Text) -> Call[bytes | None]:
        return write("get_and_delete", self.key(key), lambda r: _value(r.get_and_delete))

    @_operation
    def get_and_expire(self, key: Text, ttl: Span) -> Call[bytes | None]:
        return write(
            "get_and_expire", self.key(key), lambda r: _value(r.get_and_expire), ttl=duration(ttl)
        )

    @_operation
    def exists(self, key: Text) -> Call[bool]:
        return read("exists", self.key(key), lambda r: r.exists.exists)

    @_operation
    def expire(self, key: Text, ttl: Span) -> Call[bool]:
        """Whether the key exists."""
        return write("expire", self.key(key), lambda r: r.expire.found, ttl=duration(ttl))

    @_operation
    def persist(self, key: Text) -> Call[bool]:
        """Whether the key exists."""
        return write("expire", self.key(key), lambda r: r.expire.found, persist=True)

    @_operation
    def get_ttl(self, key: Text) -> Call[float | None]:
        """None if the key is absent, and infinity if it never expires."""
        return read("get_ttl", self.key(key), lambda r: _ttl(r.get_ttl))

    @_operation
    def increment(self, key: Text, delta: int = 1, *, ttl: Span | None = None) -> Call[int]:
        """`ttl` applies if this creates the key."""
        return write(
            "increment", self.key(key), lambda r: r.increment.value, delta=delta, ttl=duration(ttl)
        )

    @_operation
    def increment_if_present(self, key: Text, delta: int = 1) -> Call[int | None]:
        return write(
            "increment",
            self.key(key),
            lambda r: r.increment.value if r.increment.found else None,
            delta=delta,
            if_present=True,
        )

    @_operation
    def hash_get(
        self, key: Text, *fields: Text, ttl: Span | None = None
    ) -> Call[dict[bytes, bytes]]:
        """Those of `fields` that exist, or all. `ttl` makes the key expire that long from now."""
        return (read if ttl is None else write)(
            "hash_get",
            self.key(key),
            lambda r: {entry.field: entry.value for entry in r.hash_get.entries},
            fields=_each(fields),
            ttl=duration(ttl),
        )

    @_operation
    def hash_set(
        self,
        key: Text,
        entries: Mapping[Any, Text],
        *,
        ttl: Span | None = None,
        persist: bool = False,
        refresh_ttl: bool = False,
    ) -> Call[int]:
        """The number of new fields. The expiry is for a new key, or for any with `refresh_ttl`."""
        return write(
            "hash_set",
            self.key(key),
            lambda r: r.hash_set.added_count,
            entries=[{"field": to_bytes(f), "value": to_bytes(v)} for f, v in entries.items()],
            ttl=duration(ttl),
            persist=persist,
            refresh_ttl=refresh_ttl,
        )

    @_operation
    def hash_delete(self, key: Text, *fields: Text) -> Call[int]:
        return write(
            "hash_delete",
            self.key(key),
            lambda r: r.hash_delete.deleted_count,
            fields=_each(fields),
        )

    @_operation
    def hash_increment(
        self,
        key: Text,
        field: Text,
        delta: int = 1,
        *,
        ttl: Span | None = None,
        persist: bool = False,
        refresh_ttl: bool = False,
    ) -> Call[int]:
        return write(
            "hash_increment",
            self.key(key),
            lambda r: r.hash_increment.value,
            field=to_bytes(field),
            delta=delta,
            ttl=duration(ttl),
            persist=persist,
            refresh_ttl=refresh_ttl,
        )

    @_operation
    def sorted_set_add(
        self,
        key: Text,
        scores: Mapping[Any, float],
        *,
        if_greater: bool = False,
        if_less: bool = False,
        ttl: Span | None = None,
        persist: bool = False,
        refresh_ttl: bool = False,
    ) -> Call[int]:
        """The number of new members."""
        return write(
            "sorted_set_add",
            self.key(key),
            lambda r: r.sorted_set_add.added_count,
            members=[{"member": to_bytes(m), "score": score} for m, score in scores.items()],
            if_greater=if_greater,
            if_less=if_less,
            ttl=duration(ttl),
            persist=persist,
            refresh_ttl=refresh_ttl,
        )

    @_operation
    def sorted_set_increment(
        self,
        key: Text,
        member: Text,
        delta: float = 1,
        *,
        ttl: Span | None = None,
        persist: bool = False,
        refresh_ttl: bool = False,
    ) -> Call[float]:
        return write(
            "sorted_set_increment",
            self.key(key),
            lambda r: r.sorted_set_increment.score,
            member=to_bytes(member),
            delta=delta,
            ttl=duration(ttl),
            persist=persist,
            refresh_ttl=refresh_ttl,
        )

    @_operation
    def sorted_set_remove(self, key: Text, *members: Text) -> Call[int]:
        return write(
            "sorted_set_remove",
            self.key(key),
            lambda r: r.sorted_set_remove.removed_count,
            members=_each(members),
        )

    @_operation
    def sorted_set_range(
        self,
        key: Text,
        *,
        min_score: float | None = None,
        max_score: float | None = None,
        reverse: bool = False,
        offset: int = 0,
        limit: int = 0,
    ) -> Call[list[tuple[bytes, float]]]:
        """Members with their scores. A `limit` of 0 means all."""
        return read(
            "sorted_set_range",
            self.key(key),
            lambda r: [(each.member, each.score) for each in r.sorted_set_range.members],
            min_score=min_score,
            max_score=max_score,
            reverse=reverse,
            offset=offset,
            limit=limit,
        )

    @_operation
    def sorted_set_rank(
        self, key: Text, member: Text, *, reverse: bool = False
    ) -> Call[Rank | None]:
        def decode(result: pb.Result) -> Rank | None:
            got = result.sorted_set_rank
            return Rank(got.rank, got.score) if got.found else None

        return read(
            "sorted_set_rank", self.key(key), decode, member=to_bytes(member), reverse=reverse
        )

    @_operation
    def run_script(
        self, name: str, keys: Iterable[Text] = (), args: Iterable[Word] = ()
    ) -> Call[Reply]:
        full = [self.key(key) for key in _each(keys)]
        request = _batch_of(
            "run_script", {"name": name, "keys": full, "args": _each(args, to_word)}
        )
        return Call(None, request, _distinct(full), True, lambda r: native(r.run_script.reply))

    @_operation
    def publish(self, channel: Text, payload: Text) -> Call[None]:
        full = self.key(channel)
        request = _batch_of("execute", {"args": [b"PUBLISH", full, to_bytes(payload)]})
        return Call(None, request, (full,), True, lambda _: None)

    @_operation
    def execute(self, *args: Word) -> Call[Reply]:
        """Any Redis command. It adds no prefix: see `key`. A block time adds to the timeout."""
        words = [to_word(arg) for arg in args]
        if not (wait := blocking_time(words)):
            request = _batch_of("execute", {"args": words})
            keys = _distinct(possible_keys(words))
            return Call(None, request, keys, True, lambda r: native(r.execute.reply))
        call: Call[Reply] = Call(
            "Execute",
            pb.ExecuteRequest(args=words).SerializeToString(),
            (),
            True,
            lambda raw: native(pb.ExecuteResponse.FromString(raw).reply),
        )
        call.extra_time = wait
        return call
