"""How get_or_load turns values into bytes and back."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Codec(Generic[T]):
    """`encode` returns None for "no such thing" if it cannot say that, and nothing is stored."""

    encode: Callable[[T], bytes | None]
    decode: Callable[[bytes], T]


BYTES: Codec[Any] = Codec(lambda value: None if value is None else bytes(memoryview(value)), bytes)
TEXT: Codec[Any] = Codec(lambda value: None if value is None else value.encode(), bytes.decode)
JSON: Codec[Any] = Codec(lambda value: json.dumps(value).encode(), json.loads)
