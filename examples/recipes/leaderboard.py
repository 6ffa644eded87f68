"""Scores and ranks."""

from cistern import Client


def add_points(cache: Client, board: str, player: str, points: float) -> float:
    return cache.sorted_set_increment(board, player, points, persist=True)


def place(cache: Client, board: str, player: str) -> int | None:
    """The leader's place is 1."""
    found = cache.sorted_set_rank(board, player, reverse=True)
    return found.rank + 1 if found else None


def top_ten(cache: Client, board: str) -> list[tuple[bytes, float]]:
    return cache.sorted_set_range(board, reverse=True, limit=10)
