"""Converts between Python's values and the wire's."""

import math
import re
from datetime import timedelta
from typing import NamedTuple, TypeAlias

from cistern import _errors
from cistern._errors import CisternError
from cistern.v1 import cache_pb2 as pb

Text: TypeAlias = str | bytes
Word: TypeAlias = str | bytes | int | float
Span: TypeAlias = float | timedelta
# A status such as OK is a str. An error is a value only inside a list.
Reply: TypeAlias = "None | int | bytes | str | CisternError | list[Reply]"

_LONGEST_WAIT = 1e9  # Seconds. Not much more overflows the clocks of gRPC and of Python's locks.


class Rank(NamedTuple):
    rank: int  # From 0.
    score: float


def to_bytes(text: Text) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes):
        return text
    return bytes(memoryview(text))  # bytes(7) would be seven zeros.


def to_word(word: Word) -> bytes:
    return repr(word).encode() if type(word) in (int, float) else to_bytes(word)  # type: ignore[arg-type]


def seconds(span: Span) -> float:
    if isinstance(span, timedelta):
        return span.total_seconds()
    if not math.isfinite(span):
        raise CisternError("INVALID_REQUEST", f"a time must be finite, and {span} is not")
    return float(span)


def wait_seconds(name: str, span: Span) -> float:
    wait = span.total_seconds() if isinstance(span, timedelta) else span
    if not (isinstance(wait, int | float) and abs(wait) <= _LONGEST_WAIT):
        message = f"{name} must be a finite number of seconds, up to {_LONGEST_WAIT:,.0f}"
        raise CisternError("INVALID_REQUEST", message)
    return wait


def duration(span: Span | None) -> dict[str, int] | None:
    if span is None:
        return None
    fraction, whole = math.modf(seconds(span))
    return {"seconds": int(whole), "nanos": int(fraction * 1e9)}


def escape_glob(literal: bytes) -> bytes:
    return re.sub(rb"[][*?\\]", rb"\\\g<0>", literal)


def native(value: pb.Value) -> Reply:
    kind = value.WhichOneof("kind")
    if kind == "array":
        return [native(item) for item in value.array.items]
    if kind == "error":
        return _errors.of_redis(value.error)
    reply: Reply = None if kind in ("nil", None) else getattr(value, kind)
    return reply
