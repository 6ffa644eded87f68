"""Takes each call from its caller to its end: bounds, order, sending, retries and deadlines."""

import random
import threading
from functools import partial
from queue import SimpleQueue
from time import monotonic
from typing import Any

import grpc

from cistern import _errors
from cistern._call import LEASE, Call
from cistern._connector import Connector
from cistern._errors import CisternError
from cistern._gathering import pack
from cistern._key_order import KeyOrder
from cistern._link import Link
from cistern._options import Options
from cistern._replicas import check_not_forked, note_first_call
from cistern._wakeups import Wakeups
from cistern.v1 import cache_pb2 as pb

MOST_TRIES = 5
_TICK = 0.5
_OUTAGE_LASTS = 2  # Seconds after a failed search. An idle client makes no other.
_SHORTEST_SLEEP = 0.005


def pause_after(tries: int, error: CisternError) -> float:
    return error.retry_after + min(0.01 * (1 << min(tries, 6)), 0.5) * random.uniform(0.5, 1)


class Dispatcher:
    """Thread-safe. It starts no thread before its first call."""

    def __init__(self, options: Options) -> None:
        self.closed = False
        self._options = options
        self._lock = threading.Lock()
        self._connector = Connector(options, self._lock, self)
        self._order = KeyOrder()
        self._calls: set[Call[Any]] = set()
        self._wakeups = Wakeups()
        self._bytes = self._count = self._last_caller = 0
        self._ended_leases: SimpleQueue[tuple[Link, CisternError | None]] = SimpleQueue()
        self._alarm = threading.Condition(self._lock)
        self._alarm_at = 0.0
        self._timer: threading.Thread | None = None

    def submit(self, call: Call[Any]) -> Link | None:
        """Raises CisternError, or else calls `call.done` once.

        A caller that blocks must send_and_wait() if it is given a link, and always say resumed().
        """
        check_not_forked()
        options = self._options
        with self._lock:
            if self.closed:
                raise CisternError("CLOSED", "the client is closed")
            size = self._bytes + len(call.request)
            if len(self._calls) >= options.max_pending_calls or (
                self._calls and size > options.max_pending_bytes
            ):
                message = "the client is at its max_pending_calls or max_pending_bytes"
                raise CisternError("QUEUE_FULL", message)
            if call.method == LEASE:  # A stream that starts again must not get the failed link.
                self._take_back_leases()
            self._bytes = size
            call.number = self._count = self._count + 1
            self._calls.add(call)
            self._order.add(call)
            if self._timer is None:
                note_first_call()
                self._timer = threading.Thread(target=self._keep_time, name="cistern", daemon=True)
                self._timer.start()
            self._wake_by(call.deadline)
            link = self._connector.current
            if self._is_lone(call) and link and self._start(call, link, call, monotonic()):
                self._order.candidates.clear()
                link.users += 1
                link.used = True
                return link
            self.stir()
            return None

    def send_and_wait(self, call: Call[Any], link: Link) -> None:
        """Saves a lone caller the way through three of gRPC's threads."""
        try:
            outcome = link.unary(call, wait=True)
        except CisternError as error:
            outcome = error
        except BaseException:
            with self._lock:
                self._release(link)
            raise
        self._conclude(call, link, outcome)

    def resumed(self, call: Call[Any]) -> None:
        with self._lock:
            self._wakeups.resumed(call)
            self.stir()

    def cancel(self, call: Call[Any]) -> None:
        with self._lock:
            if not call.finished:
                self._abandon(call, "CANCELLED", "the call was cancelled")
                self.stir()
            elif call.method == LEASE and not call.error:
                call.answer.streams -= 1

    def release(self, link: Link, error: CisternError | None = None) -> None:
        """Ends a lease. `error` is what ended its stream.

        It takes no lock: the garbage collector may end a scan on a thread that holds it.
        """
        self._ended_leases.put((link, error))

    def outage(self) -> CisternError | None:
        """Why no replica can be reached, if that is known. It then also looks for one."""
        failure = self._connector.failure
        if failure is None or self.closed or not _errors.may_pass(failure):
            return None
        if monotonic() - self._connector.failed_at >= _OUTAGE_LASTS:
            return None
        check_not_forked()
        with self._lock:
            self._connector.connect()
        return CisternError(failure.reason, failure.message)

    def close(self) -> None:
        """Waits for the calls that were made, but not for blocking commands and streams."""
        if self._timer is not None and not self._timer.is_alive():
            return  # It is closed, or belongs to the process that this one was forked from.
        with self._lock:
            self.closed = True
            for call in [call for call in self._calls if call.extra_time]:
                self._abandon(call, "CLOSED", "the client was closed")
            self._alarm.notify()
        if self._timer is not None:
            self._timer.join()

    def stir(self) -> None:
        # Threads that are waking will soon make more calls, which can share the next message.
        if self._wakeups.pending or not self._order.candidates:
            return
        if link := self._connector.current:
            link.wake()
        elif self._calls:
            self._connector.connect()
            if self._connector.retry_at > monotonic():
                self._wake_by(self._connector.retry_at)

    def take(self, link: Link) -> list[bytes]:
        gathered: list[Call[Any]] = []
        alone: list[Call[Any]] = []
        with self._lock:
            link.awake()
            now = monotonic()
            while self._order.candidates and link is self._connector.current:
                call = self._order.candidates.popleft()
                shares = call.method is None and len(call.request) <= link.gathered_bytes
                if not self._start(call, link, link if shares else call, now):
                    continue
                if shares:
                    link.unanswered[link.next_index] = call
                    link.next_index += 1
                    gathered.append(call)
                    continue
                if call.method == LEASE:
                    link.streams += 1
                    call.answer = link
                    self._finish(call, None)
                else:
                    link.users += 1
                    alone.append(call)
            messages = list(pack(gathered, link, now))
        for call in alone:
            self._send_alone(call, link)
        return messages

    def on_results(self, link: Link, response: pb.MultiplexResponse) -> None:
        for index, result in zip(response.indexes, response.results, strict=True):
            self._take_result(link.unanswered.pop(index), result)
        self.stir()

    def on_lost(self, link: Link, error: CisternError) -> None:
        for call in link.unanswered.values():
            if error.may_have_applied:
                self._fail(
                    call, _errors.unanswered("CISTERN_UNREACHABLE", error.message, call.writes)
                )
            else:
                self._fail(call, CisternError(error.reason, error.message), on_new_link=True)
        link.unanswered.clear()
        self.stir()

    def on_refused(self, error: CisternError) -> None:
        for call in [call for call in self._calls if not call.link]:
            self._finish(call, CisternError(error.reason, error.message))

    def _is_lone(self, call: Call[Any]) -> bool:
        former, self._last_caller = self._last_caller, threading.get_ident()
        brief = call.blocks_caller and call.method != LEASE and not call.extra_time
        return brief and former == self._last_caller and len(self._calls) == 1

    def _start(self, call: Call[Any], link: Link, route: object, now: float) -> bool:
        if call.finished or call.link or call.not_before or not self._order.may_start(call, route):
            return False
        if call.deadline <= now:
            self._expire(call)
        elif call.tries and not call.blocks_caller and self._order.is_overtaken(call):
            self._finish(call, call.error)
        elif len(link.header) + len(call.request) > link.max_message_size:
            message = f"the request is over Cistern's limit of {link.max_message_size} bytes"
            self._finish(call, CisternError("TOO_LARGE", message))
        else:
            self._order.start(call, route)
            call.link = link
            call.tries += 1
        return not call.finished

    def _send_alone(self, call: Call[Any], link: Link) -> None:
        try:
            rpc = link.unary(call, wait=False)
        except CisternError as error:
            self._conclude(call, link, error)
            return
        with self._lock:
            call.cancel_rpc = rpc.cancel
            if call.finished:
                rpc.cancel()
        rpc.add_done_callback(partial(self._take_response, call, link))

    def _take_response(self, call: Call[Any], link: Link, rpc: grpc.Future) -> None:
        failed = rpc.code() != grpc.StatusCode.OK
        self._conclude(call, link, link.error_of(rpc, call.writes) if failed else rpc.result())

    def _conclude(self, call: Call[Any], link: Link, outcome: bytes | CisternError) -> None:
        """For a call of its own, without the lock."""
        with self._lock:
            if isinstance(outcome, CisternError):
                # A call that has ended was cancelled here, which says nothing about the link.
                self._release(link, None if call.finished else outcome)
                self._fail(call, outcome, on_new_link=outcome.reason == "UNAUTHENTICATED")
            else:
                self._release(link)
                if call.method is None:
                    self._take_result(call, pb.BatchResponse.FromString(outcome).results[0])
                elif not call.finished:
                    call.answer = outcome
                    self._finish(call, None)
            self.stir()

    def _release(self, link: Link, error: CisternError | None = None) -> None:
        link.users -= 1
        self._review(link, error)

    def _take_back_leases(self) -> None:
        while not self._ended_leases.empty():
            link, error = self._ended_leases.get()
            link.streams -= 1
            self._review(link, error)

    def _review(self, link: Link, error: CisternError | None) -> None:
        if error and error.reason in ("UNAUTHENTICATED", "SHUTTING_DOWN", "CISTERN_UNREACHABLE"):
            self._connector.retire(link)
        self._connector.tidy(link)

    def _take_result(self, call: Call[Any], result: pb.Result) -> None:
        if result.HasField("error"):
            self._fail(call, _errors.of_result(result.error))
        elif not call.finished:
            call.answer = result
            self._finish(call, None)

    def _fail(self, call: Call[Any], error: CisternError, on_new_link: bool = False) -> None:
        """For a call in flight. `on_new_link` says that another link may cure any reason."""
        if call.finished:
            return
        again = monotonic() + pause_after(call.tries, error)
        safe = not error.may_have_applied and (on_new_link or _errors.may_pass(error))
        if (
            not safe
            or again >= call.deadline
            or (call.tries >= MOST_TRIES and not error.retry_after)
        ):
            self._finish(call, error)
            return
        self._order.put_back(call)
        call.link, call.cancel_rpc, call.error, call.not_before = None, None, error, again
        self._wake_by(again)

    def _finish(self, call: Call[Any], error: CisternError | None) -> None:
        if call.link:
            self._order.land(call, may_have_run=not error or error.may_have_applied)
        else:
            self._order.remove(call)
        self._calls.remove(call)
        self._bytes -= len(call.request)
        call.finished, call.error, call.cancel_rpc = True, error, None
        if call.blocks_caller:
            self._wakeups.add(call)
        else:
            call.done()
        if self.closed and not self._calls:
            self._alarm.notify()

    def _abandon(self, call: Call[Any], reason: str, message: str) -> None:
        if call.cancel_rpc:
            call.cancel_rpc()
        self._finish(call, _errors.unanswered(reason, message, call.writes and bool(call.link)))

    def _expire(self, call: Call[Any]) -> None:
        cause = None if call.link else self._connector.failure or call.error
        if cause:
            self._finish(call, CisternError(cause.reason, cause.message, cause.redis_error))
        else:
            self._abandon(call, "TIMEOUT", "Cistern gave no answer before the call's deadline")

    def _wake_by(self, time: float) -> None:
        if time < self._alarm_at:
            self._alarm_at = time
            self._alarm.notify()

    def _keep_time(self) -> None:
        tick_at = monotonic() + _TICK
        while True:
            with self._lock:
                now = monotonic()
                self._alarm_at = tick_at
                self._sweep(now)
                if self.closed and not self._calls:
                    break
                self._alarm.wait(max(self._alarm_at - now, _SHORTEST_SLEEP))
            if monotonic() >= tick_at:
                tick_at = monotonic() + _TICK
                self._connector.tick()
        self._connector.close()

    def _sweep(self, now: float) -> None:
        self._take_back_leases()
        self._wakeups.skip_first()
        for call in [call for call in self._calls if call.deadline <= now]:
            self._expire(call)
        for call in self._calls:
            if 0 < call.not_before <= now:
                call.not_before = 0
                self._order.candidates.append(call)
            self._wake_by(call.not_before or call.deadline)
        if not self._connector.current:  # No link takes the candidates that have ended.
            self._order.drop_finished()
        self.stir()
