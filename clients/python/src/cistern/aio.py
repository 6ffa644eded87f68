"""The client for asyncio. Calls on one key run in the order in which they start."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from cistern import _streams
from cistern._batch import Batch
from cistern._call import Call
from cistern._codecs import BYTES, Codec
from cistern._errors import CisternError
from cistern._loading import Load
from cistern._session import Session
from cistern._streams import Gap, Message
from cistern._values import Reply, Span, Text, Word

__all__ = ["Client", "Connection", "Subscription"]

T = TypeVar("T")

_background: set[asyncio.Task[None]] = set()  # A loop holds its tasks only weakly.
_answered: WeakKeyDictionary[asyncio.AbstractEventLoop, list[asyncio.Future[None]]]
_answered = WeakKeyDictionary()
_answered_lock = threading.Lock()


def _wake(waiter: asyncio.Future[None]) -> None:
    """From any thread. The loop is woken once for all that are answered together."""
    loop = waiter.get_loop()
    with _answered_lock:
        waiters = _answered.setdefault(loop, [])
        waiters.append(waiter)
        if len(waiters) > 1:
            return
    with suppress(RuntimeError):  # The loop is closed.
        loop.call_soon_threadsafe(_wake_all, loop)


def _wake_all(loop: asyncio.AbstractEventLoop) -> None:
    with _answered_lock:
        waiters = _answered.pop(loop)
    for waiter in waiters:
        if not waiter.done():
            waiter.set_result(None)


async def _on_thread(work: Callable[[], T], undo: Callable[[T], object] | None = None) -> T:
    """For a stream, which may wait for long: the loop's own executor has only a few threads."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        if undo:
            outcome.add_done_callback(lambda done: done.exception() or undo(done.result()))
        raise


class _Tasks:
    def __init__(self, client: "Client") -> None:
        self._client = client

    async def run(self, call: Call[T], timeout: float | None = None) -> T:
        return await self._client._run(call, timeout)

    async def wait(self, future: Future[Any], timeout: float) -> None:
        waiter = asyncio.get_running_loop().create_future()
        future.add_done_callback(lambda _: _wake(waiter))
        await asyncio.wait([waiter], timeout=timeout)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        _background.add(task)
        task.add_done_callback(_background.discard)

    def outage(self) -> CisternError | None:
        return self._client._dispatcher.outage()


class Subscription:
    """An asynchronous iterator. A wait for a message may be cancelled, and loses none."""

    def __init__(self, blocking: _streams.Subscription) -> None:
        self._blocking = blocking
        self._next: asyncio.Task[Message | Gap | None] | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Message | Gap:
        self._next = self._next or asyncio.create_task(
            _on_thread(lambda: next(self._blocking, None))
        )
        await asyncio.wait([self._next])
        done, self._next = self._next, None
        if (event := done.result()) is None:
            raise StopAsyncIteration
        return event


class Connection:
    """One Redis connection, for WATCH and MULTI. For one task."""

    def __init__(self, blocking: _streams.Connection) -> None:
        self._blocking = blocking

    async def execute(self, *args: Word) -> Reply:
        """Adds no prefix. After a REDIS_ERROR the connection can still be used."""
        try:
            return await _on_thread(lambda: self._blocking.execute(*args))
        except asyncio.CancelledError:
            self._blocking._abort()
            raise


class Client(Session):
    """As `cistern.Client`, with coroutines. It is not tied to one event loop."""

    async def _run(self, call: Call[T], timeout: float | None = None) -> T:
        waiter = asyncio.get_running_loop().create_future()
        self._submit(call, partial(_wake, waiter), timeout)
        try:
            await waiter
        except asyncio.CancelledError:
            self._dispatcher.cancel(call)
            raise
        return call.outcome()

    async def get_or_load(
        self,
        key: Text,
        loader: Callable[[], Awaitable[T]],
        *,
        ttl: Span | None = None,
        refresh_before: Span | None = None,
        codec: Codec[T] = BYTES,
        fail_if_unreachable: bool = False,
    ) -> T:
        return await Load(
            _Tasks(self),
            self._options,
            self._flights,
            self.key(key),
            loader,
            codec,
            ttl,
            refresh_before,
            fail_if_unreachable,
        ).get()

    def atomic(self) -> AbstractAsyncContextManager[Batch]:
        return self.batch(atomic=True)

    @asynccontextmanager
    async def batch(self, atomic: bool = False) -> AsyncIterator[Batch]:
        batch = Batch(self._prefix, atomic)
        yield batch
        await self._run(batch._whole())

    async def scan(self, match: Text = "*", *, type: str = "") -> AsyncIterator[bytes]:
        pages = _streams.scan(self, match, type)
        while (page := await _on_thread(lambda: next(pages, None))) is not None:
            for key in page:
                yield key

    async def delete_matching(self, match: Text) -> int:
        return await _on_thread(lambda: _streams.delete_matching(self, match))

    @asynccontextmanager
    async def subscribe(
        self, *channels: Text, patterns: Iterable[Text] = ()
    ) -> AsyncIterator[Subscription]:
        kind = _streams.Subscription
        with await _on_thread(lambda: kind(self, channels, patterns), kind.close) as blocking:
            yield Subscription(blocking)

    @asynccontextmanager
    async def borrow(self, routing_key: Text | None = None) -> AsyncIterator[Connection]:
        kind = _streams.Connection
        blocking = await _on_thread(lambda: kind(self, routing_key), kind._abort)
        try:
            yield Connection(blocking)
        finally:
            await _on_thread(blocking.close)

    async def close(self) -> None:
        await _on_thread(self._dispatcher.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
