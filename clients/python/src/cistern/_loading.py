"""get_or_load, written once as coroutines. The blocking client runs them without a loop."""

import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from cistern._call import Call
from cistern._codecs import Codec
from cistern._errors import CisternError
from cistern._operations import read
from cistern._options import Options
from cistern._values import Span, duration, seconds
from cistern.v1 import cache_pb2 as pb

T = TypeVar("T")

_UNREACHABLE = {"CISTERN_UNREACHABLE", "REDIS_UNREACHABLE", "REDIS_NOT_READY", "SHUTTING_DOWN"}
_MOST_REFRESHES = 32


class _Abandoned(Exception):
    """The caller who was loading has left, so one of those who joined it must take over."""


class _Flight(NamedTuple):
    outcome: Future[bytes | None]
    give_up: float


class Flights:
    """The requests under way in this process, by key and fail_if_unreachable. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._flights: dict[tuple[bytes, bool], _Flight] = {}
        self.refreshes = threading.Semaphore(_MOST_REFRESHES)

    def join(self, name: tuple[bytes, bool], give_up: float) -> tuple[Future[bytes | None], bool]:
        """The flight, and whether the caller must lead it, which others join until `give_up`."""
        with self._lock:
            flight = self._flights.get(name)
            if flight and monotonic() < flight.give_up:  # After that, its loader may never return.
                return flight.outcome, False
            flight = self._flights[name] = _Flight(Future(), give_up)
            flight.outcome.set_running_or_notify_cancel()  # One who joins cannot cancel it.
            return flight.outcome, True

    def land(self, name: tuple[bytes, bool], outcome: Future[bytes | None]) -> None:
        with self._lock:
            if (flight := self._flights.get(name)) and flight.outcome is outcome:
                del self._flights[name]

    def forget(self, keys: Iterable[bytes]) -> None:
        if self._flights:
            with self._lock:
                for key in keys:
                    self._flights.pop((key, False), None)
                    self._flights.pop((key, True), None)

    def forget_all(self) -> None:
        with self._lock:
            self._flights.clear()


class Runtime(Protocol):
    """How a client waits."""

    async def run(self, call: Call[T], timeout: float | None = None) -> T: ...
    async def wait(self, future: Future[Any], timeout: float) -> None:
        """Returns when the future is done, or the time is over."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> None: ...
    def outage(self) -> CisternError | None: ...


@dataclass
class Load(Generic[T]):
    runtime: Runtime
    options: Options
    flights: Flights
    key: bytes
    loader: Callable[[], Awaitable[T]]
    codec: Codec[T]
    ttl: Span | None
    refresh_before: Span | None
    fail_if_unreachable: bool
    _loader_failure: CisternError | None = None

    @property
    def _name(self) -> tuple[bytes, bool]:
        return self.key, bool(self.fail_if_unreachable)

    async def get(self) -> T:
        ttl = None if self.ttl is None else seconds(self.ttl)
        if self.refresh_before is not None and (ttl is None or seconds(self.refresh_before) >= ttl):
            raise CisternError(
                "INVALID_REQUEST", "refresh_before needs a ttl, and must be below it"
            )
        give_up = monotonic() + self.options.load_timeout
        while True:
            flight, leads = self.flights.join(self._name, monotonic() + self.options.load_timeout)
            if leads:
                return await self._lead(flight, give_up)
            await self.runtime.wait(flight, give_up - monotonic())
            if not flight.done():
                raise CisternError("TIMEOUT", "another caller's load outlasted load_timeout")
            error = flight.exception()
            if isinstance(error, CisternError):
                raise CisternError(error.reason, error.message, error.redis_error)
            if error is None:
                stored = flight.result()
                return None if stored is None else self.codec.decode(stored)  # type: ignore[return-value]

    async def _lead(self, flight: Future[bytes | None], give_up: float) -> T:
        stored: bytes | None
        try:
            try:
                got = await self._ask(give_up)
                if got.HasField("value"):
                    stored, loaded = got.value, None
                else:
                    stored, loaded = await self._load(got.claim)
            finally:
                self.flights.land(self._name, flight)
        except BaseException as error:
            own = error if isinstance(error, CisternError) else _Abandoned()
            flight.set_exception(self._loader_failure or own)
            raise
        flight.set_result(stored)
        if got.refresh_claim:
            self.runtime.spawn(self._refresh(got.refresh_claim))
        return self.codec.decode(got.value) if got.HasField("value") else loaded  # type: ignore[return-value]

    async def _ask(self, give_up: float) -> pb.GetOrClaimResponse:
        """Has neither value nor claim if the cache is unreachable."""
        fields: dict[str, Any] = {
            "claim_ttl": duration(self.options.claim_ttl),
            "refresh_before": duration(self.refresh_before),
        }
        waiting = False
        try:
            if outage := self.runtime.outage():
                raise outage
            # It counts as a read: a claim whose answer is lost only expires.
            ask = read("get_or_claim", self.key, lambda result: result.get_or_claim, **fields)
            got: pb.GetOrClaimResponse = await self.runtime.run(ask)
            if not (waiting := got.busy):
                return got
            request = pb.GetOrClaimRequest(key=self.key, **fields).SerializeToString()
            wait = Call("GetOrClaim", request, (), False, pb.GetOrClaimResponse.FromString)
            wait.extra_time = self.options.load_timeout
            return await self.runtime.run(wait, give_up - monotonic())
        except CisternError as error:
            silent = error.reason in ("TIMEOUT", "OUTCOME_UNKNOWN") and not waiting
            if self.fail_if_unreachable or not (silent or error.reason in _UNREACHABLE):
                raise
            self.options.on_error(error)
            return pb.GetOrClaimResponse()

    async def _load(self, claim: bytes) -> tuple[bytes | None, T]:
        over: Future[None] = Future()
        over.set_running_or_notify_cancel()
        if claim:
            self.runtime.spawn(self._keep(claim, over))
        try:
            value = await self.loader()
            stored = self.codec.encode(value)
        except Exception as error:
            kind = type(error).__name__  # Its text may hold what other callers must not see.
            message = f"another caller's load failed: {kind}"
            self._loader_failure = CisternError("LOAD_FAILED", message)
            await self._fill(claim, failure=kind)
            raise
        except BaseException:
            self.runtime.spawn(self._fill(claim))
            raise
        finally:
            over.set_result(None)
        await self._fill(claim, value=stored, ttl=None if stored is None else duration(self.ttl))
        return stored, value

    async def _keep(self, claim: bytes, over: Future[None]) -> None:
        give_up = monotonic() + self.options.load_timeout
        while True:
            await self.runtime.wait(over, self.options.claim_ttl / 3)
            left = min(self.options.claim_ttl, give_up - monotonic())
            if over.done() or left <= 0:
                return
            extend = read(
                "extend_claim",
                self.key,
                lambda result: result.extend_claim.extended,
                claim=claim,
                claim_ttl=duration(left),
            )
            try:
                if not await self.runtime.run(extend):
                    return
            except CisternError as error:
                if error.reason == "CLOSED":
                    return

    async def _fill(self, claim: bytes, **fields: object) -> None:
        """With no fields, gives the claim up. A claim is used once, so this may be repeated."""
        if not claim:
            return
        try:
            await self.runtime.run(read("fill", self.key, lambda _: None, claim=claim, **fields))
        except CisternError as error:
            self.options.on_error(error)
            if fields:
                self.runtime.spawn(self._fill(claim))

    async def _refresh(self, claim: bytes) -> None:
        if not self.flights.refreshes.acquire(blocking=False):
            await self._fill(claim)
            return
        try:
            await self._load(claim)
        except Exception as error:
            self.options.on_error(error)
        finally:
            self.flights.refreshes.release()
