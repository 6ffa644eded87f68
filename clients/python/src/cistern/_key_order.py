"""Keeps the calls on one key in the order made, whichever way they travel."""

from bisect import insort
from collections import deque
from typing import Any

from cistern._call import Call


class _Line:
    """The unfinished calls on one key."""

    in_flight = 0
    writes_in_flight = 0
    route: object = None  # The one that all those in flight took, if there is one.
    last_run = 0  # The number of the latest call that may have run.
    last_write = 0

    def __init__(self, first: Call[Any]) -> None:
        self.waiting = [first]


class KeyOrder:
    """Cistern keeps the order within a route: one Multiplex stream, or one call of its own.

    So a call may join those in flight on its own route, and must otherwise wait for them, unless
    all only read. It has no lock or clock.
    """

    def __init__(self) -> None:
        self.candidates: deque[Call[Any]] = deque()  # May be able to start. One may repeat.
        self._lines: dict[bytes, _Line] = {}

    def add(self, call: Call[Any]) -> None:
        for key in call.keys:
            if line := self._lines.get(key):
                line.waiting.append(call)
            else:
                self._lines[key] = _Line(call)
        self.candidates.append(call)

    def may_start(self, call: Call[Any], route: object) -> bool:
        for key in call.keys:
            line = self._lines[key]
            if line.waiting[0] is not call:
                return False
            conflicts = line.in_flight if call.writes else line.writes_in_flight
            if conflicts and (line.route is not route or call.tries):
                return False
        return True

    def is_overtaken(self, call: Call[Any]) -> bool:
        """Whether to send it again would put it after a later call."""
        lines = (self._lines[key] for key in call.keys)
        return any((x.last_run if call.writes else x.last_write) > call.number for x in lines)

    def start(self, call: Call[Any], route: object) -> None:
        for key in call.keys:
            line = self._lines[key]
            line.route = route if not line.in_flight or line.route is route else None
            line.in_flight += 1
            line.writes_in_flight += call.writes
            del line.waiting[0]
            if line.waiting:
                self.candidates.append(line.waiting[0])

    def put_back(self, call: Call[Any]) -> None:
        """For a call in flight that is to be tried again."""
        for key in call.keys:
            insort(self._lines[key].waiting, call, key=lambda waiting: waiting.number)
        self.land(call, may_have_run=False)

    def land(self, call: Call[Any], may_have_run: bool) -> None:
        for key in call.keys:
            line = self._lines[key]
            line.in_flight -= 1
            line.writes_in_flight -= call.writes
            if may_have_run and (line.in_flight or line.waiting):
                line.last_run = max(line.last_run, call.number)
                line.last_write = max(line.last_write, call.number * call.writes)
            self._review(key, line)

    def remove(self, call: Call[Any]) -> None:
        """For a call that is waiting."""
        for key in call.keys:
            line = self._lines[key]
            line.waiting.remove(call)
            self._review(key, line)

    def drop_finished(self) -> None:
        self.candidates = deque(call for call in self.candidates if not call.finished)

    def _review(self, key: bytes, line: _Line) -> None:
        if line.waiting:
            self.candidates.append(line.waiting[0])
        elif not line.in_flight:
            del self._lines[key]
