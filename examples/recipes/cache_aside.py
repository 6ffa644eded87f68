"""Cache-aside, with one loader for each miss."""

from collections.abc import Callable

from basics import TIMEOUT, duration
from cistern.v1 import cache_pb2 as pb
from cistern.v1.cache_pb2_grpc import CacheServiceStub

LOAD_SECONDS = 10  # After this long, the claim passes to a waiter.


def get_or_load(
    cache: CacheServiceStub, key: bytes, load: Callable[[], bytes], ttl: float
) -> bytes:
    request = pb.GetOrClaimRequest(key=key, claim_ttl=duration(LOAD_SECONDS))
    got: pb.GetOrClaimResponse = cache.GetOrClaim(request, timeout=LOAD_SECONDS + TIMEOUT)
    if got.HasField("value"):
        return got.value

    fill = pb.FillRequest(key=key, claim=got.claim, ttl=duration(ttl))
    try:
        fill.value = load()
    finally:
        cache.Fill(fill, timeout=TIMEOUT)  # With no value, this gives the claim up.
    return fill.value
