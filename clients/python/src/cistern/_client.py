"""The client whose calls block."""

import contextvars
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, Self, TypeVar

from cistern import _streams
from cistern._batch import Batch
from cistern._call import Call
from cistern._codecs import BYTES, Codec
from cistern._errors import CisternError
from cistern._loading import Load
from cistern._session import Session
from cistern._streams import Connection, Subscription
from cistern._values import Span, Text

T = TypeVar("T")


def _complete(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that blocks and never yields."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking coroutine yielded")


class _Threads:
    def __init__(self, client: "Client") -> None:
        self._client = client

    async def run(self, call: Call[T], timeout: float | None = None) -> T:
        return self._client._wait_for(call, timeout)

    async def wait(self, future: futures.Future[Any], timeout: float) -> None:
        futures.wait([future], timeout)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(_complete, work), daemon=True).start()

    def outage(self) -> CisternError | None:
        return self._client._dispatcher.outage()


class Client(Session):
    """Thread-safe. Make one for the process: concurrent calls then share messages.

    Every failure is a CisternError.
    """

    _run = Session._wait_for

    def get_or_load(
        self,
        key: Text,
        loader: Callable[[], T],
        *,
        ttl: Span | None = None,
        refresh_before: Span | None = None,
        codec: Codec[T] = BYTES,
        fail_if_unreachable: bool = False,
    ) -> T:
        """The cached value, or else the loader's. One caller in all processes runs its loader.

        With less than `refresh_before` left to live, the value is loaded again on another thread.
        """

        async def load() -> T:
            return loader()

        return _complete(
            Load(
                _Threads(self),
                self._options,
                self._flights,
                self.key(key),
                load,
                codec,
                ttl,
                refresh_before,
                fail_if_unreachable,
            ).get()
        )

    def atomic(self) -> AbstractContextManager[Batch]:
        """Runs the block's operations as one transaction at its end, and raises the first error."""
        return self.batch(atomic=True)

    @contextmanager
    def batch(self, atomic: bool = False) -> Iterator[Batch]:
        """As `atomic`, but other callers' commands may come between."""
        batch = Batch(self._prefix, atomic)
        yield batch
        self._wait_for(batch._whole())

    def scan(self, match: Text = "*", *, type: str = "") -> Iterator[bytes]:
        """The keys that match a Redis glob pattern. A key may repeat."""
        for page in _streams.scan(self, match, type):
            yield from page

    def delete_matching(self, match: Text) -> int:
        """Deletes the keys that match, and stops their loads. Returns how many there were."""
        return _streams.delete_matching(self, match)

    def subscribe(self, *channels: Text, patterns: Iterable[Text] = ()) -> Subscription:
        """Returns once the subscription is in force. It reconnects, and then gives a Gap."""
        return Subscription(self, channels, patterns)

    def borrow(self, routing_key: Text | None = None) -> AbstractContextManager[Connection]:
        """A connection for the length of a `with` block; in a cluster, to that key's primary."""
        return closing(Connection(self, routing_key))

    def close(self) -> None:
        """Waits for the calls that were made. Blocking commands and streams are ended."""
        self._dispatcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
