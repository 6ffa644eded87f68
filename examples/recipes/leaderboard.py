"""A leaderboard on a sorted set."""

from basics import execute
from cistern.v1.cache_pb2_grpc import CacheServiceStub


def add_points(cache: CacheServiceStub, board: bytes, player: bytes, points: float) -> float:
    return float(execute(cache, "ZINCRBY", board, points, player).bulk)


def rank(cache: CacheServiceStub, board: bytes, player: bytes) -> int | None:
    """The leader's rank is 1."""
    reply = execute(cache, "ZREVRANK", board, player)
    return None if reply.nil else reply.integer + 1


def top(cache: CacheServiceStub, board: bytes, count: int) -> list[tuple[bytes, float]]:
    by_score = ("+inf", "-inf", "WITHSCORES", "LIMIT", 0, count)
    flat = [item.bulk for item in execute(cache, "ZREVRANGEBYSCORE", board, *by_score).array.items]
    return list(zip(flat[::2], map(float, flat[1::2]), strict=True))
