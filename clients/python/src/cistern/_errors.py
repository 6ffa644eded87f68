"""The one error type, and what each failure means for a retry."""

import grpc

from cistern.v1 import cache_pb2 as pb

_PASSING = {
    "CISTERN_UNREACHABLE",
    "CLIENT_LIMIT",
    "OVERLOADED",
    "POOL_EXHAUSTED",
    "POOL_SUSPENDED",
    "REDIS_NOT_READY",
    "REDIS_UNREACHABLE",
    "SHUTTING_DOWN",
}


class CisternError(Exception):
    """A failed call. Branch on `reason`, and never repeat a write that `may_have_applied`."""

    def __init__(
        self,
        reason: str,
        message: str,
        redis_error: str = "",
        may_have_applied: bool = False,
        retry_after: float = 0,
    ) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.redis_error = redis_error  # The first word of Redis's own error, if it gave one.
        self.may_have_applied = may_have_applied
        self.retry_after = retry_after  # Seconds.

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


def may_pass(error: CisternError) -> bool:
    """Whether the same call could succeed a moment later."""
    return error.reason in _PASSING


def of_result(error: pb.Error) -> CisternError:
    wait = error.retry_after.ToNanoseconds() / 1e9
    return CisternError(
        error.reason, error.message, error.redis_error, error.may_have_applied, wait
    )


def of_redis(text: str) -> CisternError:
    return CisternError("REDIS_ERROR", text, text.partition(" ")[0])


def unanswered(reason: str, message: str, write_was_sent: bool) -> CisternError:
    if write_was_sent:
        return CisternError("OUTCOME_UNKNOWN", message, may_have_applied=True)
    return CisternError(reason, message)


def of_rpc(error: grpc.RpcError, address: str, writes: bool) -> CisternError:
    trailers = dict(error.trailing_metadata() or ())
    if reason := trailers.get("cistern-reason"):
        return CisternError(
            reason,
            error.details(),
            trailers.get("cistern-redis-error", ""),
            "cistern-may-have-applied" in trailers,
            int(trailers.get("grpc-retry-pushback-ms", 0)) / 1000,
        )
    if error.code() == grpc.StatusCode.UNIMPLEMENTED:
        message = f"{address} is a Cistern older than 0.2.0, or is not Cistern's data port"
        return CisternError("UNSUPPORTED_SERVER", message)
    late = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    message = f"Cistern at {address}: {error.details()}"
    return unanswered("TIMEOUT" if late else "CISTERN_UNREACHABLE", message, writes)
