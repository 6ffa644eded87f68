"""One connection to one replica, with its Multiplex stream."""

from collections.abc import Callable, Iterator
from queue import SimpleQueue
from time import monotonic
from typing import Any

import grpc

from cistern import _errors
from cistern._call import Call
from cistern._errors import CisternError
from cistern._options import Options
from cistern._replicas import Replica, open_channel
from cistern.v1 import cache_pb2 as pb

SERVICE = "/cistern.v1.CacheService/"
_PING = b""
_PATIENCE_TICKS = 4
_LARGEST_GATHERED = 256 << 10
_MOST_GATHERED = 1024


class Link:
    """All but read(), unary() and close() is for the holder of the dispatcher's lock."""

    def __init__(
        self, replica: Replica, options: Options, take: Callable[["Link"], list[bytes]]
    ) -> None:
        """`take` gives the messages to send, on gRPC's thread, after each wake()."""
        self.replica = replica
        self.token = options.read_token()
        self.metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
        self.header = pb.BatchRequest(cache=options.cache).SerializeToString()
        self.channel = open_channel(replica, options.tls)
        self.unanswered: dict[int, Call[Any]] = {}
        self.next_index = 0
        self.users = 0  # Calls of their own.
        self.streams = 0  # These keep the connection open, but not its Multiplex stream.
        self.used = False  # Since the last tick.
        self.ended = False
        self.told_to_reopen = False
        self.max_message_size = self.gathered_bytes = self.gathered_calls = 0
        self._silent_ticks: int | None = 0  # None while no sign of life is awaited.
        self._woken = self._closing = False
        self._orders: SimpleQueue[str] = SimpleQueue()
        multiplex = self.channel.stream_stream(SERVICE + "Multiplex")
        self._responses = multiplex(self._requests(take), metadata=self.metadata)

    def _requests(self, take: Callable[["Link"], list[bytes]]) -> Iterator[bytes]:
        yield _PING
        for order in iter(self._orders.get, "close"):
            yield from [_PING] if order == "ping" else take(self)

    def read(self) -> pb.MultiplexResponse:
        """An error with `may_have_applied` says that unanswered operations may have run."""
        try:
            return pb.MultiplexResponse.FromString(next(self._responses))
        except StopIteration:
            raise CisternError("SHUTTING_DOWN", "Cistern ended the stream") from None
        except grpc.RpcError as error:
            raise self.error_of(error, writes=True) from None

    def unary(self, call: Call[Any], wait: bool) -> Any:
        """Sends a call of its own. Gives its response, or else gRPC's future of that.

        Raises CisternError.
        """
        method = self.channel.unary_unary(SERVICE + (call.method or "Batch"))
        metadata = [*self.metadata, ("traceparent", call.trace)] if call.trace else self.metadata
        send = method if wait else method.future
        try:
            return send(self.header + call.request, call.deadline - monotonic(), metadata)
        except grpc.RpcError as error:
            raise self.error_of(error, call.writes) from None
        except ValueError as error:  # The link has just been closed, or gRPC refuses the trace.
            raise CisternError("CISTERN_UNREACHABLE", str(error)) from None

    def error_of(self, error: grpc.RpcError, writes: bool) -> CisternError:
        if self.is_silent():
            message = f"Cistern at {self.replica.address} does not answer"
            return _errors.unanswered("CISTERN_UNREACHABLE", message, writes)
        return _errors.of_rpc(error, self.replica.address, writes)

    def note(self, response: pb.MultiplexResponse) -> None:
        self._silent_ticks = None
        self.told_to_reopen |= response.reopen
        if response.HasField("limits"):
            size = self.max_message_size = response.limits.max_message_size
            self.gathered_bytes = min(_LARGEST_GATHERED, size // 2)
            most = response.limits.max_batch_operations
            self.gathered_calls = min(_MOST_GATHERED, most, size // 32)

    def wake(self) -> None:
        if not self._woken:
            self._woken = True
            self._orders.put("take")

    def awake(self) -> None:
        self._woken = False
        self.used = True

    def tick(self) -> None:
        """Ticks are counted, not seconds, so that a pause of this process blames nobody."""
        if self._silent_ticks is not None:
            self._silent_ticks += not self.ended
        elif not self.ended and (self.used or self.streams or self._closing or self.is_busy()):
            self._silent_ticks = 0
            self._orders.put("ping")
        self.used = False

    def is_silent(self) -> bool:
        return (self._silent_ticks or 0) >= _PATIENCE_TICKS

    def is_busy(self) -> bool:
        return bool(self.users or self.unanswered)

    def is_over(self) -> bool:
        return self.is_silent() or (self.ended and not (self.users or self.streams))

    def end_if_idle(self) -> None:
        if not (self.is_busy() or self._closing):
            self._closing = True
            self._orders.put("close")

    def close(self) -> None:
        """Ends every call on it. Never under the dispatcher's lock."""
        self._orders.put("close")
        self.channel.close()
