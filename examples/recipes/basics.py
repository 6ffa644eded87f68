"""What the recipes share."""

from datetime import timedelta

from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub
from google.protobuf.duration_pb2 import Duration

TIMEOUT = 5.0  # Seconds, for a call that does not wait on purpose.


def duration(seconds: float) -> Duration:
    result = Duration()
    result.FromTimedelta(timedelta(seconds=seconds))
    return result


def words(*args: bytes | str | float) -> list[bytes]:
    return [arg if isinstance(arg, bytes) else str(arg).encode() for arg in args]


def execute(cache: CacheServiceStub, *args: bytes | str | float, wait: float = 0) -> pb.Value:
    """Runs a Redis command that blocks for at most `wait` seconds."""
    request = pb.ExecuteRequest(args=words(*args))
    reply: pb.Value = cache.Execute(request, timeout=wait + TIMEOUT).reply
    return reply
