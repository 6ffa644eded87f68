"""What `execute` knows about commands: which wait in Redis, and which have one key."""

_FOR_EVER = 365 * 86400.0
_SECONDS_LAST = {b"BLPOP", b"BRPOP", b"BRPOPLPUSH", b"BLMOVE", b"BZPOPMIN", b"BZPOPMAX"}
_SECONDS_FIRST = {b"BLMPOP", b"BZMPOP"}
# Where the options begin, among which BLOCK gives milliseconds.
_OPTIONS = {b"XREAD": 1, b"XREADGROUP": 4, b"TS.READ": 3}
_ONE_KEY = frozenset(
    b"""
    APPEND BITCOUNT BITFIELD DECRBY EXPIRE EXPIREAT GEOADD GEOSEARCH GETBIT GETEX GETRANGE HDEL
    HEXISTS HGET HINCRBY HINCRBYFLOAT HMGET HSCAN HSET HSETNX INCRBY INCRBYFLOAT LINDEX LPOP LPUSH
    LRANGE LREM LSET LTRIM PEXPIRE PEXPIREAT PFADD RPOP RPUSH SADD SET SETBIT SETEX SETNX SETRANGE
    SISMEMBER SPOP SRANDMEMBER SREM SSCAN XACK XADD XAUTOCLAIM XDEL XRANGE XREVRANGE XTRIM ZADD
    ZCOUNT ZINCRBY ZPOPMAX ZPOPMIN ZRANGE ZRANGEBYSCORE ZRANK ZREM ZREMRANGEBYRANK
    ZREMRANGEBYSCORE ZREVRANGE ZSCAN ZSCORE
    """.split()
)


def possible_keys(words: list[bytes]) -> list[bytes]:
    """Any argument may be a key, unless the command is known to have only one."""
    return words[1:2] if words and words[0].upper() in _ONE_KEY else words[1:]


def blocking_time(words: list[bytes]) -> float:
    """Seconds; 0 for a command that does not block, or that Cistern will refuse as malformed."""
    name = words[0].upper() if words else b""
    try:
        if name in _OPTIONS:
            options = [word.upper() for word in words[_OPTIONS[name] :]] + [b"STREAMS"]
            block = options.index(b"BLOCK", 0, options.index(b"STREAMS"))
            seconds = float(options[block + 1]) / 1000
        elif name in _SECONDS_LAST or name in _SECONDS_FIRST:
            seconds = float(words[1 if name in _SECONDS_FIRST else -1])
        else:
            return 0
    except (ValueError, IndexError):
        return 0
    return seconds if 0 < seconds < _FOR_EVER else _FOR_EVER
