"""Several operations in one request."""

from typing import Any, Generic, TypeVar

from cistern import _errors
from cistern._call import Call
from cistern._errors import CisternError
from cistern._operations import Operations
from cistern.v1 import cache_pb2 as pb

T = TypeVar("T")


class Pending(Generic[T]):
    """The outcome of one operation of a batch, once the `with` block has ended."""

    def __init__(self, call: Call[T]) -> None:
        self._call = call

    def result(self) -> T:
        if not self._call.finished:
            raise CisternError("INVALID_REQUEST", "the batch has not been answered")
        return self._call.outcome()


class Batch(Operations):
    """Collects operations. For one thread."""

    def __init__(self, prefix: bytes, atomic: bool) -> None:
        self._prefix = prefix
        self._atomic = atomic
        self._calls: list[Call[Any]] = []

    def _run(self, call: Call[T]) -> Pending[T]:
        if call.method:
            message = "get_many, delete_many and blocking commands cannot be in a batch"
            raise CisternError("INVALID_REQUEST", message)
        self._calls.append(call)
        return Pending(call)

    def _whole(self) -> Call[None]:
        requests = [call.request for call in self._calls]
        return Call(
            "Batch",
            b"".join([*requests, pb.BatchRequest(atomic=self._atomic).SerializeToString()]),
            tuple({key for call in self._calls for key in call.keys}),
            any(call.writes for call in self._calls),
            self._share_out,
        )

    def _share_out(self, response: bytes) -> None:
        results = pb.BatchResponse.FromString(response).results
        for call, result in zip(self._calls, results, strict=True):
            call.finished, call.answer = True, result
            call.error = _errors.of_result(result.error) if result.HasField("error") else None
        if error := next((call.error for call in self._calls if call.error), None):
            others_wrote = any(call.writes and not call.error for call in self._calls)
            applied = others_wrote or any(c.error and c.error.may_have_applied for c in self._calls)
            raise CisternError(error.reason, error.message, error.redis_error, applied)
