"""Packs calls into the messages of a Multiplex stream."""

from collections.abc import Iterator
from typing import Any

from cistern._call import Call
from cistern._link import Link
from cistern._values import duration
from cistern.v1 import cache_pb2 as pb


def pack(calls: list[Call[Any]], link: Link, now: float) -> Iterator[bytes]:
    """A message has one timeout, so only calls with nearly the same deadline share it."""
    first = 0
    while first < len(calls):
        trace = calls[first].trace
        earliest = deadline = calls[first].deadline
        slack = (deadline - now) / 64
        requests: list[bytes] = []
        size = 0
        for call in calls[first : first + link.gathered_calls]:
            size += len(call.request)
            fits = size <= link.gathered_bytes and call.trace == trace
            if requests and not (fits and abs(call.deadline - deadline) <= slack):
                break
            requests.append(call.request)
            if call.deadline < earliest:
                earliest = call.deadline
        first += len(requests)
        left = earliest - now
        # A little less, so that Cistern's answer, which names the cause, comes in time.
        timeout = duration(max(left - min(left / 16, 0.05), 0.001))
        rest = pb.MultiplexRequest(timeout=timeout, traceparent=trace)
        yield b"".join([link.header, *requests, rest.SerializeToString()])
