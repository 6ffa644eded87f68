"""The conformance suite's program: for cistern.Client, or with `aio` for cistern.aio.Client."""

import asyncio
import json
import math
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cistern

BYTES_ARGUMENTS = {"key", "keys", "value", "if_equal", "args", "commands", "entries", "payload"}
SPREAD = {"hash_get": "fields", "hash_delete": "fields", "sorted_set_remove": "members"}
TLS_FIELDS = ("ca_file", "cert_file", "key_file", "server_name")


class LoaderError(Exception):
    pass


def to_bytes(value):
    if isinstance(value, list):
        return [to_bytes(item) for item in value]
    if isinstance(value, dict):
        return {name: to_bytes(item) for name, item in value.items()}
    return value.encode("latin-1") if isinstance(value, str) else value


def to_json(value):
    match value:
        case bytes():
            return value.decode("latin-1")
        case list() | tuple():
            return [to_json(item) for item in value]
        case dict():
            return {to_json(name): to_json(item) for name, item in value.items()}
        case cistern.Message():
            return to_json([value.channel, value.payload])
        case cistern.Gap():
            return "gap"
    return "never" if value == math.inf else value


printing = threading.Lock()


def say(**fields):
    with printing:
        print(json.dumps(fields), flush=True)


def answer(number, result=None, error=None):
    if isinstance(error, cistern.CisternError):
        names = ("reason", "message", "redis_error", "may_have_applied")
        say(id=number, error={name: getattr(error, name) for name in names})
    else:
        say(id=number, result="thrown" if error else to_json(result))


def loaded(value=None, fail=False):
    if fail:
        raise LoaderError("secret")
    return value


class Blocking:
    """Each method takes the client, with the call's timeout, and then the call's arguments."""

    kind = cistern.Client

    def __init__(self):
        self.client = None
        self.supplies = queue.SimpleQueue()

    def begin(self, call, arguments):
        if call == "open":
            return self.open(**arguments)
        timeout = arguments.pop("timeout", None)
        cache = self.client.with_timeout(timeout) if timeout else self.client
        arguments = {k: to_bytes(v) if k in BYTES_ARGUMENTS else v for k, v in arguments.items()}
        if call in SPREAD:
            return getattr(cache, call)(
                arguments.pop("key"), *arguments.pop(SPREAD[call]), **arguments
            )
        if hasattr(self, call):
            return getattr(self, call)(cache, **arguments)
        return getattr(cache, call)(**arguments)

    def open(self, traceparent=None, **options):
        tls = {name: options.pop(name) for name in TLS_FIELDS if name in options}
        self.client = self.kind(
            **options,
            tls=cistern.Tls(**tls) if tls else None,
            traceparent=lambda: traceparent,
            on_error=lambda error: None,
        )

    def execute(self, cache, args):
        return cache.execute(*args)

    def supply(self, _, **supply):
        self.supplies.put_nowait(supply)

    def get_or_load(self, cache, nullable=False, **arguments):
        codec = cistern.JSON if nullable else cistern.BYTES
        return cache.get_or_load(loader=self.load, codec=codec, **arguments)

    def load(self):
        say(loading=True)
        return loaded(**self.supplies.get())

    def scan(self, cache, match):
        return list(cache.scan(match))

    def atomic(self, cache, keys):
        with cache.atomic() as batch:
            counts = [batch.increment(key) for key in keys]
        return [count.result() for count in counts]

    def borrow(self, cache, commands):
        with cache.borrow() as connection:
            return [connection.execute(*command) for command in commands]

    def subscribe(self, cache, channels, patterns):
        self.subscription = cache.subscribe(*channels, patterns=patterns)

    def next_event(self, _):
        return next(self.subscription)

    def churn(self, cache, count):
        def call(caller):
            for n in range(caller, count, 64):
                cache.set(str(n % 9973), "v") if n % 10 == 0 else cache.get(str(n))

        with ThreadPoolExecutor(64) as threads:
            list(threads.map(call, range(64)))

    def serve(self, id, call, ordered=False, **arguments):
        try:
            answer(id, self.begin(call, arguments))
        except (cistern.CisternError, LoaderError) as error:
            answer(id, error=error)

    def main(self):
        for request in map(json.loads, sys.stdin):
            thread = threading.Thread(target=self.serve, kwargs=request, daemon=True)
            thread.run() if request.get("ordered") else thread.start()


class Awaiting(Blocking):
    kind = cistern.aio.Client

    async def load(self):
        say(loading=True)
        return loaded(**await self.supplies.get())

    async def scan(self, cache, match):
        return [key async for key in cache.scan(match)]

    async def atomic(self, cache, keys):
        async with cache.atomic() as batch:
            counts = [batch.increment(key) for key in keys]
        return [count.result() for count in counts]

    async def borrow(self, cache, commands):
        async with cache.borrow() as connection:
            return [await connection.execute(*command) for command in commands]

    async def subscribe(self, cache, channels, patterns):
        self.scope = cache.subscribe(*channels, patterns=patterns)
        self.subscription = await self.scope.__aenter__()

    def next_event(self, _):
        return anext(self.subscription)

    async def churn(self, cache, count):
        async def call(caller):
            for n in range(caller, count, 64):
                await (cache.set(str(n % 9973), "v") if n % 10 == 0 else cache.get(str(n)))

        await asyncio.gather(*map(call, range(64)))

    async def serve(self, id, call, ordered=False, **arguments):
        try:
            result = self.begin(call, arguments)
            answer(id, result and await result)
        except (cistern.CisternError, LoaderError) as error:
            answer(id, error=error)

    async def read_requests(self):
        self.supplies = asyncio.Queue()
        lines = asyncio.StreamReader(limit=1 << 26)
        protocol = asyncio.StreamReaderProtocol(lines)
        await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
        async with asyncio.TaskGroup() as tasks:
            async for line in lines:
                tasks.create_task(self.serve(**json.loads(line)))

    def main(self):
        asyncio.run(self.read_requests())


if __name__ == "__main__":
    (Awaiting if sys.argv[1:] == ["aio"] else Blocking)().main()
