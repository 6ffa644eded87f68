"""Runs one language's program, as README.md describes."""

import itertools
import json
import os
import re
import subprocess
import threading
from concurrent.futures import Future
from pathlib import Path

from support.processes import PATIENCE_SECONDS, wait_for


class CallError(Exception):
    def __init__(self, fields):
        super().__init__(fields)
        self.reason = fields["reason"]
        self.message = fields["message"]
        self.redis_error = fields["redis_error"]
        self.may_have_applied = fields["may_have_applied"]


class Driver:
    """`driver.get(key="k")` waits for a call; `driver.start("get", key="k")` only makes it."""

    def __init__(self, stack, env=None):
        self.process = subprocess.Popen(
            [os.environ["CISTERN_DRIVER"]],
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.loads = 0
        self._ids = itertools.count(1)
        self._calls = {}
        self._writing = threading.Lock()
        reader = threading.Thread(target=self._read)
        reader.start()
        stack.enter_context(self.process)
        stack.callback(reader.join)
        stack.callback(self.process.kill)

    def start(self, call, **arguments):
        with self._writing:
            number = next(self._ids)
            future = self._calls[number] = Future()
            self.process.stdin.write(json.dumps({"id": number, "call": call, **arguments}) + "\n")
            self.process.stdin.flush()
        return future

    def __getattr__(self, call):
        return lambda **arguments: self.start(call, **arguments).result(4 * PATIENCE_SECONDS)

    def await_loads(self, count):
        wait_for(f"load {count}", lambda: self.loads >= count)

    def status(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"^{field}:\s*(\d+)", status, re.M)[1])

    def _read(self):
        try:
            for line in self.process.stdout:
                answer = json.loads(line)
                if "loading" in answer:
                    self.loads += 1
                elif "error" in answer:
                    self._calls.pop(answer["id"]).set_exception(CallError(answer["error"]))
                else:
                    self._calls.pop(answer["id"]).set_result(answer.get("result"))
        except ValueError:
            if self.process.poll() is None:
                raise
        finally:
            for future in list(self._calls.values()):
                future.set_exception(AssertionError("the driver ended"))
