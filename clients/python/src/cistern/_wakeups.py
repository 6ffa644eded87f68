"""Wakes the threads whose calls have finished."""

from collections import deque
from typing import Any

from cistern._call import Call


class Wakeups:
    """Each thread wakes the next, since threads that wake together only queue for the interpreter.

    It has no lock of its own.
    """

    def __init__(self) -> None:
        self.pending: deque[Call[Any]] = deque()  # Only the first has been woken.

    def add(self, call: Call[Any]) -> None:
        self.pending.append(call)
        if len(self.pending) == 1:
            call.done()

    def resumed(self, call: Call[Any]) -> None:
        if self.pending and self.pending[0] is call:
            self.pending.popleft()
            if self.pending:
                self.pending[0].done()
        elif call in self.pending:
            self.pending.remove(call)

    def skip_first(self) -> None:
        """The first thread may be held up, as by a signal's handler."""
        if self.pending:
            self.resumed(self.pending[0])
