"""Just enough RESP and protobuf to set the stage and to write requests."""

import io
import socket
import struct
from collections.abc import Iterable, Iterator, Sequence

from compare.harness.lab import HOST, PATIENCE_SECONDS, BenchError

SERVICE_PATH = "/cistern.v1.CacheService/"


class Connection:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port), PATIENCE_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self._socket.makefile("rb")

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def _read(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise BenchError("the server closed the connection")
        return data


class RespClient(Connection):
    """For commands whose replies are not arrays. An error comes back as text, with its '-'."""

    def pipeline(self, commands: Sequence[Sequence[bytes]]) -> list[bytes]:
        self._socket.sendall(
            b"".join(
                b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)
                for words in commands
            )
        )
        return [self._reply() for _ in commands]

    def text(self, command: str) -> str:
        return self.pipeline([command.encode().split()])[0].decode()

    def _reply(self) -> bytes:
        line = (self._read(1) + self._input.readline()).rstrip()
        return self._read(int(line[1:]) + 2)[:-2] if line.startswith(b"$") else line


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    """A protobuf field of bytes, or of a message. The numbers are those of cache.proto."""
    return varint(number << 3 | 2) + varint(len(content)) + content


def get_request(key: bytes) -> bytes:
    return field(2, key)


def set_request(key: bytes, value: bytes) -> bytes:
    return field(2, key) + field(3, value)


def get_many_request(keys: Iterable[bytes]) -> bytes:
    return b"".join(field(2, key) for key in keys)


def batch_operation(key: bytes, value: bytes | None) -> bytes:
    """A Set, or a Get if there is no value. A batch is these, joined."""
    if value is None:
        return field(2, field(1, get_request(key)))
    return field(2, field(2, set_request(key, value)))


def claim_operation(key: bytes) -> bytes:
    return field(2, field(11, get_request(key)))


def multiplex_timeout(seconds: int) -> bytes:
    return field(4, varint(1 << 3) + varint(seconds))


def grpc_message(message: bytes) -> bytes:
    return struct.pack(">BI", 0, len(message)) + message


def varints(content: io.BytesIO) -> Iterator[int]:
    number = shift = 0
    while byte := content.read(1):
        number |= (byte[0] & 127) << shift
        shift += 7
        if byte[0] < 128:
            yield number
            number = shift = 0


def fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and content of each field that holds bytes or a message."""
    content = io.BytesIO(message)
    numbers = varints(content)
    for tag in numbers:
        size_or_value = next(numbers)
        if tag & 7 == 2:
            yield tag >> 3, content.read(size_or_value)
