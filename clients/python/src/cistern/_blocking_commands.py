"""Which commands wait in Redis, and so travel as calls of their own."""

_FOR_EVER = 365 * 86400.0
_SECONDS_LAST = {b"BLPOP", b"BRPOP", b"BRPOPLPUSH", b"BLMOVE", b"BZPOPMIN", b"BZPOPMAX"}
_SECONDS_FIRST = {b"BLMPOP", b"BZMPOP"}
# Where the options begin, among which BLOCK gives milliseconds.
_OPTIONS = {b"XREAD": 1, b"XREADGROUP": 4, b"TS.READ": 3}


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
