"""Just enough RESP, protobuf and HTTP/2 to set the stage and to probe one call at a time."""

import socket
import struct
from collections.abc import Iterable, Sequence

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


DATA, HEADERS, RST_STREAM, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
END_STREAM = ACK = 1
END_HEADERS = 4


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


class GrpcProbe(Connection):
    """Makes one small Get at a time."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": SERVICE_PATH + "Get",
            ":authority": HOST,
            "content-type": "application/grpc",
            "te": "trailers",
        }
        # HPACK's plainest form: literal, and not indexed.
        self._headers = "".join(
            f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in headers.items()
        ).encode()
        self._stream = -1
        self._socket.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + frame(SETTINGS, 0, 0)
            + frame(WINDOW_UPDATE, 0, 0, struct.pack(">I", 1 << 30))
        )

    def reads(self, key: bytes, value: bytes) -> bool:
        """Whether Get finds `value` under `key`."""
        self._stream += 2
        self._socket.sendall(
            frame(HEADERS, END_HEADERS, self._stream, self._headers)
            + frame(DATA, END_STREAM, self._stream, grpc_message(get_request(key)))
        )
        response = b""
        while True:
            size = int.from_bytes(self._read(3), "big")
            kind, flags, stream = struct.unpack(">BBI", self._read(6))
            payload = self._read(size)
            if kind in (SETTINGS, PING) and not flags & ACK:
                self._socket.sendall(frame(kind, ACK, 0, payload if kind == PING else b""))
            elif stream == self._stream and kind == DATA:
                response += payload
            elif stream == self._stream and (kind == RST_STREAM or flags & END_STREAM):
                break
        if not response:
            raise BenchError(f"Get failed: {payload!r}")
        return response.endswith(field(2, value))
