"""A token bucket that all processes share."""

from typing import cast

from cistern import Client


def seconds_to_wait(cache: Client, key: str, rate: float, burst: int) -> float:
    """0 if the call may go ahead."""
    _, _, wait_ms = cast(list[int], cache.run_script("rate_limit", [key], [rate, burst]))
    return wait_ms / 1000
