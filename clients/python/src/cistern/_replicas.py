"""Finds Cistern's replicas, and makes a channel to one."""

import os
import random
import socket
from pathlib import Path
from typing import NamedTuple

import grpc

from cistern._errors import CisternError
from cistern._options import Tls

_calling_process: int | None = None


class Replica(NamedTuple):
    address: str  # IP:PORT, or unix:PATH.
    name: str  # The host, as it was given.


def find_replicas(addresses: list[str], last: Replica | None) -> list[Replica]:
    """Asks the resolver. The order is random, except that `last` comes last."""
    found = set()
    failure = ""
    for address in addresses:
        if address.startswith("unix:"):
            found.add(Replica(address, "localhost"))
            continue
        host, _, port = address.rpartition(":")
        host = host.strip("[]")
        try:
            for *_, (ip, *_) in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
                found.add(Replica(f"[{ip}]:{port}" if ":" in str(ip) else f"{ip}:{port}", host))
        except (OSError, UnicodeError) as error:
            failure = f"cannot resolve {host}: {error}"
    if not found and last:  # The resolver's failure says nothing about the replica.
        return [last]
    if not found:
        raise CisternError("CISTERN_UNREACHABLE", failure)
    return sorted(found, key=lambda replica: (replica == last, random.random()))


def open_channel(replica: Replica, tls: Tls | None) -> grpc.Channel:
    options: list[tuple[str, object]] = [
        ("grpc.use_local_subchannel_pool", 1),  # A new channel is a new connection.
        ("grpc.enable_http_proxy", 0),
        # For streams that outlast the Multiplex stream and its signs of life.
        ("grpc.keepalive_time_ms", 10_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.max_receive_message_length", -1),
    ]
    if tls is None:
        return grpc.insecure_channel(replica.address, options)
    try:
        files = (tls.ca_file, tls.key_file, tls.cert_file)
        pem = [Path(file).read_bytes() if file else None for file in files]
    except OSError as error:
        raise CisternError("UNAUTHENTICATED", f"tls: {error}") from None
    options.append(("grpc.ssl_target_name_override", tls.server_name or replica.name))
    return grpc.secure_channel(replica.address, grpc.ssl_channel_credentials(*pem), options)


def note_first_call() -> None:
    """Before a client starts its threads, which a fork would leave behind."""
    global _calling_process
    _calling_process = os.getpid()


def check_not_forked() -> None:
    if _calling_process is not None and _calling_process != os.getpid():
        raise CisternError(
            "FORKED",
            "this process was forked from one that had called Cistern, and gRPC does not survive "
            "that; a client may be made before the fork, but its first call must come after it",
        )
