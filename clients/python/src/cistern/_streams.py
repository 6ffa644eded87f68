"""The calls that are streams: scans, subscriptions and borrowed connections. They block."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Self

import grpc

from cistern import _errors
from cistern._call import LEASE, Call
from cistern._dispatcher import MOST_TRIES, pause_after
from cistern._errors import CisternError
from cistern._link import SERVICE, Link
from cistern._session import Session
from cistern._values import Reply, Text, Word, escape_glob, native, to_bytes, to_word
from cistern.v1 import cache_pb2 as pb


class _Stream:
    """One RPC, which holds its link until close(). Only close() is thread-safe."""

    def __init__(
        self, session: Session, method: str, requests: Iterable[Any], writes: bool
    ) -> None:
        lease: Call[Link] = Call(LEASE, b"", (), False, lambda link: link)
        link = self._link = session._wait_for(lease)
        self._dispatcher = session._dispatcher
        self._writes = writes
        self._closing = threading.Lock()
        trace = [("traceparent", lease.trace)] if lease.trace else []
        try:
            self._rpc = link.channel.stream_stream(SERVICE + method)(
                (link.header + request.SerializeToString() for request in requests),
                session._timeout,
                link.metadata + trace,
            )
        except ValueError as error:  # The link has just been closed.
            self._dispatcher.release(link)
            reason = "CLOSED" if self._dispatcher.closed else "CISTERN_UNREACHABLE"
            raise CisternError(reason, str(error)) from None

    def read(self) -> bytes | None:
        """None at a good end."""
        try:
            response: bytes | None = next(self._rpc, None)
        except grpc.RpcError as cause:
            error = self._link.error_of(cause, self._writes)
            if self._dispatcher.closed and cause.code() == grpc.StatusCode.CANCELLED:
                error = _errors.unanswered("CLOSED", "the client was closed", self._writes)
            self.close(error)
            raise error from None
        return response

    def is_closed(self) -> bool:
        return self._closing.locked() or self._dispatcher.closed

    def close(self, error: CisternError | None = None) -> None:
        if self._closing.acquire(blocking=False):
            self._rpc.cancel()
            self._dispatcher.release(self._link, error)


def _may_restart(error: CisternError) -> bool:
    # A new link reads the token again, and fails at once if that is no cure.
    curable = _errors.may_pass(error) or error.reason == "UNAUTHENTICATED"
    return curable and not error.may_have_applied


def _responses(session: Session, method: str, request: object, writes: bool) -> Iterator[bytes]:
    """Starts again, a few times, if that is safe."""
    for tries in range(1, MOST_TRIES + 1):
        stream = _Stream(session, method, [request], writes)
        try:
            yield from iter(stream.read, None)
            return
        except CisternError as error:
            if tries == MOST_TRIES or not _may_restart(error):
                raise
            threading.Event().wait(pause_after(tries, error))
        finally:
            stream.close()


def scan(session: Session, match: Text, type: str) -> Iterator[list[bytes]]:
    pattern = escape_glob(session._prefix) + to_bytes(match)
    for page in _responses(session, "Scan", pb.ScanRequest(match=pattern, type=type), False):
        yield [key.removeprefix(session._prefix) for key in pb.ScanResponse.FromString(page).keys]


def delete_matching(session: Session, match: Text) -> int:
    if not match:
        raise CisternError("INVALID_REQUEST", "match must not be empty; for every key, give *")
    request = pb.DeleteMatchingRequest(match=escape_glob(session._prefix) + to_bytes(match))
    try:
        *_, last = _responses(session, "DeleteMatching", request, True)
    finally:
        session._flights.forget_all()
    return pb.DeleteMatchingResponse.FromString(last).deleted_count


@dataclass(frozen=True)
class Message:
    channel: bytes
    payload: bytes


@dataclass(frozen=True)
class Gap:
    """Messages may have been lost. The subscription is in force again."""


class Subscription:
    """An iterator that is in force from its creation until close(), which any thread may call."""

    def __init__(
        self, session: Session, channels: Iterable[Text], patterns: Iterable[Text]
    ) -> None:
        if isinstance(patterns, str | bytes):
            raise TypeError("patterns must be a list")
        self._session = session
        self._request = pb.SubscribeRequest(
            channels=[session.key(channel) for channel in channels],
            patterns=[escape_glob(session._prefix) + to_bytes(pattern) for pattern in patterns],
        )
        self._closed = threading.Event()
        self._open()

    def _open(self) -> None:
        self._stream = _Stream(self._session, "Subscribe", [self._request], False)
        if self._closed.is_set():
            self._stream.close()
        self._stream.read()  # The first response says that all are in force.

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message | Gap:
        tries = 0
        while not self._is_over():
            try:
                if tries:
                    self._open()
                    return Gap()
                response = pb.SubscribeResponse.FromString(self._stream.read() or b"")
                if response.gap:
                    return Gap()
                if not response.channel:
                    raise CisternError("SHUTTING_DOWN", "Cistern ended the subscription")
                return Message(
                    response.channel.removeprefix(self._session._prefix), response.payload
                )
            except CisternError as error:
                self._stream.close()
                slow = error.reason == "TIMEOUT" and self._session._timeout is None
                refused = error.reason == "UNAUTHENTICATED" and tries > 0
                if not self._is_over() and (refused or not (slow or _may_restart(error))):
                    raise
                tries += 1
                self._closed.wait(pause_after(tries, error))
        raise StopIteration

    def _is_over(self) -> bool:
        return self._closed.is_set() or self._session._dispatcher.closed

    def close(self) -> None:
        self._closed.set()
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Connection:
    """One Redis connection, for WATCH and MULTI. For one thread."""

    def __init__(self, session: Session, routing_key: Text | None) -> None:
        self._session = session
        self._routing_key = b"" if routing_key is None else session.key(routing_key)
        self._requests: SimpleQueue[pb.BorrowRequest | None] = SimpleQueue()
        self._stream = _Stream(session, "Borrow", iter(self._requests.get, None), True)

    def execute(self, *args: Word) -> Reply:
        """Adds no prefix. After a REDIS_ERROR the connection can still be used."""
        words = [to_word(arg) for arg in args]
        if self._stream.is_closed():
            raise CisternError("CLOSED", "the connection has ended, or its client is closed")
        try:
            self._requests.put(pb.BorrowRequest(args=words, routing_key=self._routing_key))
            response = self._stream.read()
        except BaseException:
            self._abort()
            raise
        finally:
            self._session._flights.forget_all()
        if response is None:
            raise CisternError("CLOSED", "the connection has been given back")
        reply = native(pb.BorrowResponse.FromString(response).reply)
        if isinstance(reply, CisternError):
            raise reply
        return reply

    def close(self) -> None:
        """Returns once the connection is back in its pool."""
        self._requests.put(None)
        try:
            if not self._stream.is_closed():
                self._stream.read()
        except CisternError:
            pass  # Every command has had its own answer.
        finally:
            self._stream.close()

    def _abort(self) -> None:
        """Never blocks. After an unanswered command, the next would get that one's reply."""
        self._stream.close()
        self._requests.put(None)
