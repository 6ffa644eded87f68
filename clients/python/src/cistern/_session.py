"""What the blocking and the asyncio client share."""

import copy
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, Self, TypeVar, Unpack

from cistern._call import Call
from cistern._dispatcher import Dispatcher
from cistern._link import Link
from cistern._loading import Flights
from cistern._operations import Operations
from cistern._options import OptionKeywords, Options
from cistern._values import Span, wait_seconds

T = TypeVar("T")


class Session(Operations):
    def __init__(self, address: str, **options: Unpack[OptionKeywords]) -> None:
        """`address` is HOST:PORT or unix:PATH, or several with commas. It connects on first use."""
        self._options = Options(address, **options)
        self._prefix = self._options.prefix
        self._dispatcher = Dispatcher(self._options)
        self._flights = Flights()
        self._timeout: float | None = None

    def with_timeout(self, timeout: Span) -> Self:
        """The same client, whose calls and streams each have this long."""
        view = copy.copy(self)
        view._timeout = wait_seconds("timeout", timeout)
        return view

    def _submit(
        self, call: Call[Any], done: Callable[[], object], timeout: float | None
    ) -> Link | None:
        if timeout is None:
            timeout = self._timeout
        if timeout is None:
            timeout = self._options.timeout + call.extra_time
        call.deadline = monotonic() + timeout
        call.done = done
        if self._options.traceparent:
            call.trace = self._options.sampled_trace()
        link = self._dispatcher.submit(call)
        if call.writes:
            self._flights.forget(call.keys)
        return link

    def _wait_for(self, call: Call[T], timeout: float | None = None) -> T:
        answered = threading.Lock()
        answered.acquire()
        call.blocks_caller = True
        link = self._submit(call, answered.release, timeout)
        try:
            if link:
                self._dispatcher.send_and_wait(call, link)
            answered.acquire()
        except BaseException:
            self._dispatcher.cancel(call)
            raise
        finally:
            self._dispatcher.resumed(call)
        return call.outcome()
