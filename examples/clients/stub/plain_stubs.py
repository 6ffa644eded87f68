"""A caller with plain stubs, as in a language with no library. It reads a key, or stores it."""

import sys
from pathlib import Path

import grpc
from cistern.v1.cache_pb2 import GetRequest, SetRequest
from cistern.v1.cache_pb2_grpc import CacheServiceStub
from google.protobuf.duration_pb2 import Duration

TIMEOUT = 5  # Seconds.
MAX_MESSAGE_SIZE = 16 << 20  # Cistern's limits.max_message_size.


def connect(target: str, service_config: str) -> grpc.Channel:
    """Make one channel and share it between threads."""
    options = [
        ("grpc.service_config", service_config),  # Round robin, and retries of reads.
        ("grpc.keepalive_time_ms", 10_000),  # So that a frozen replica is left.
        ("grpc.keepalive_timeout_ms", 2_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.max_receive_message_length", MAX_MESSAGE_SIZE),
    ]
    return grpc.insecure_channel(target, options)


def read_or_store(cache: CacheServiceStub, key: bytes) -> str:
    got = cache.Get(GetRequest(key=key), timeout=TIMEOUT)
    if got.found:
        return f"found {len(got.value)} bytes"
    cache.Set(SetRequest(key=key, value=b"hello", ttl=Duration(seconds=600)), timeout=TIMEOUT)
    return "stored"


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit("usage: plain_stubs.py SERVICE_CONFIG TARGET KEY")
    with connect(sys.argv[2], Path(sys.argv[1]).read_text()) as channel:
        try:
            print(read_or_store(CacheServiceStub(channel), sys.argv[3].encode()))
        except grpc.RpcError as error:
            reason = dict(error.trailing_metadata()).get("cistern-reason", "gRPC")
            sys.exit(f"{reason}: {error.details()}")


if __name__ == "__main__":
    main()
