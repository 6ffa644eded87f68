"""A client's settings."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from cistern._errors import CisternError
from cistern._values import Span, Text, to_bytes, wait_seconds

_FILE = (str, PathLike, type(None))


@dataclass(frozen=True)
class Tls:
    """PEM files, read for each new connection. With no `ca_file`, gRPC's own authorities apply."""

    ca_file: str | Path | None = None
    cert_file: str | Path | None = None
    key_file: str | Path | None = None
    server_name: str | None = None

    def __post_init__(self) -> None:
        _check_types(_FILE, ca_file=self.ca_file, cert_file=self.cert_file, key_file=self.key_file)
        _check_types(str | None, server_name=self.server_name)


class OptionKeywords(TypedDict, total=False):
    cache: str
    prefix: Text
    timeout: Span
    load_timeout: Span
    claim_ttl: Span
    token: str | None
    token_file: str | Path | None
    tls: Tls | None
    max_pending_calls: int
    max_pending_bytes: int
    traceparent: Callable[[], str | None] | None
    on_error: Callable[[Exception], None]


def _log(error: Exception) -> None:
    logging.getLogger("cistern").warning("a value was not cached: %r", error)


class Options:
    def __init__(
        self,
        address: str,
        *,
        cache: str = "",
        prefix: Text = "",
        timeout: Span = 2,
        load_timeout: Span = 30,
        claim_ttl: Span = 10,
        token: str | None = None,
        token_file: str | Path | None = None,
        tls: Tls | None = None,
        max_pending_calls: int = 50_000,
        max_pending_bytes: int = 64 << 20,
        traceparent: Callable[[], str | None] | None = None,
        on_error: Callable[[Exception], None] = _log,
    ) -> None:
        # Most are first used on the library's own threads, where no caller would see the mistake.
        _check_types(str, address=address, cache=cache)
        _check_types(str | bytes, prefix=prefix)
        _check_types(str | None, token=token)
        _check_types(_FILE, token_file=token_file)
        _check_types(Tls | None, tls=tls)
        _check_types(int, max_pending_calls=max_pending_calls, max_pending_bytes=max_pending_bytes)
        _check_types((Callable, type(None)), traceparent=traceparent)
        _check_types(Callable, on_error=on_error)
        self.addresses = [_check_address(part.strip()) for part in address.split(",")]
        self.cache = cache
        self.prefix = to_bytes(prefix)
        self.timeout = wait_seconds("timeout", timeout)
        self.load_timeout = wait_seconds("load_timeout", load_timeout)
        self.claim_ttl = wait_seconds("claim_ttl", claim_ttl)
        self.token = token
        self.token_file = token_file
        self.tls = tls
        self.max_pending_calls = max_pending_calls
        self.max_pending_bytes = max_pending_bytes
        self.traceparent = traceparent
        self.on_error = on_error
        if token and token_file:
            raise CisternError("INVALID_REQUEST", "give token or token_file, not both")
        if tls and bool(tls.cert_file) != bool(tls.key_file):
            raise CisternError("INVALID_REQUEST", "give cert_file and key_file together")
        for name in "timeout load_timeout claim_ttl max_pending_calls max_pending_bytes".split():  # noqa: SIM905
            if not getattr(self, name) > 0:
                raise CisternError("INVALID_REQUEST", f"{name} must be positive")

    def read_token(self) -> str:
        token = self.token or ""
        if self.token_file:
            try:
                token = Path(self.token_file).read_text("utf-8-sig", "replace").strip()
            except (OSError, ValueError) as error:
                raise CisternError("UNAUTHENTICATED", f"token_file: {error}") from None
        if not (token.isascii() and token.isprintable()) or (self.token_file and not token):
            source = self.token_file or "token"
            raise CisternError("UNAUTHENTICATED", f"{source} must be one line of printable ASCII")
        return token

    def sampled_trace(self) -> str:
        """Calls share a message only if they share this, so one that is not sampled is left out."""
        header = self.traceparent() if self.traceparent else None
        return header if header and header[-1] in "13579bdf" else ""


def _check_types(kind: Any, **options: object) -> None:
    for name, value in options.items():
        if not isinstance(value, kind):
            raise CisternError(
                "INVALID_REQUEST", f"{name} cannot be of type {type(value).__name__}"
            )


def _check_address(address: str) -> str:
    host, _, port = address.rpartition(":")
    if address.startswith("unix:") or (host and "/" not in host and port.isdecimal()):
        return address
    raise CisternError("INVALID_REQUEST", f"the address {address!r} is not HOST:PORT or unix:PATH")
