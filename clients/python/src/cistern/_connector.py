"""Keeps a link to one replica, and moves to another when it must."""

import random
import threading
import time
from contextlib import suppress
from typing import Protocol

from cistern import _errors
from cistern._errors import CisternError
from cistern._link import Link
from cistern._options import Options
from cistern._replicas import Replica, find_replicas
from cistern.v1 import cache_pb2 as pb


class Events(Protocol):
    """Each is called with the lock held, except take()."""

    def take(self, link: Link) -> list[bytes]: ...
    def on_results(self, link: Link, response: pb.MultiplexResponse) -> None: ...
    def on_lost(self, link: Link, error: CisternError) -> None: ...
    def on_refused(self, error: CisternError) -> None: ...
    def stir(self) -> None: ...


class Connector:
    """Its public methods need the lock, unless they say otherwise."""

    def __init__(self, options: Options, lock: threading.Lock, events: Events) -> None:
        self.current: Link | None = None
        self.failure: CisternError | None = None  # Why no replica could be reached at the last try.
        self.failed_at = self.retry_at = 0.0
        self._options = options
        self._lock = lock
        self._events = events
        self._links: set[Link] = set()
        self._last: Replica | None = None
        self._pause = 0.0
        self._connecting = self._closed = False

    def connect(self) -> None:
        """Looks for a new link. The current one is used until that is found."""
        if not (self._connecting or self._closed or time.monotonic() < self.retry_at):
            self._connecting = True
            threading.Thread(target=self._run_link, name="cistern-link", daemon=True).start()

    def retire(self, link: Link) -> None:
        if link is self.current:
            self.current = None
        self.tidy(link)

    def tidy(self, link: Link) -> None:
        if link is not self.current:
            link.end_if_idle()

    def tick(self) -> None:
        """Without the lock."""
        token = None
        with suppress(CisternError):  # A file that is being replaced keeps its last token.
            token = self._options.read_token()
        with self._lock:
            if self.current and token not in (None, self.current.token):
                self.connect()
            for link in self._links:
                link.tick()
            over = {link for link in self._links if link.is_over()}
            self._links -= over
            for link in over:
                self.retire(link)
        for link in over:
            link.close()

    def close(self) -> None:
        """Without the lock."""
        with self._lock:
            self._closed = True
            self.current = None
            links, self._links = self._links, set()
        for link in links:
            link.close()

    def _run_link(self) -> None:
        try:
            link = self._open_any()
        except CisternError as error:
            self._note_failure(error)
            return
        except Exception as error:  # Unless this search ends, no other can begin.
            self._note_failure(CisternError("CISTERN_UNREACHABLE", f"cannot connect: {error!r}"))
            return
        try:
            while True:
                response = link.read()
                with self._lock:
                    link.note(response)
                    self._events.on_results(link, response)
                    if response.reopen and link is self.current:
                        self.connect()
                    self.tidy(link)
        except CisternError as error:
            with self._lock:
                link.ended = True
                self.retire(link)
                self._events.on_lost(link, error)

    def _open_any(self) -> Link:
        for replica in find_replicas(self._options.addresses, self._last):
            link = Link(replica, self._options, self._events.take)
            try:
                self._adopt(link)
                return link
            except CisternError as error:
                link.close()
                failure = error
                if error.may_have_applied:  # No operation had been sent.
                    failure = CisternError("CISTERN_UNREACHABLE", error.message)
        raise failure

    def _adopt(self, link: Link) -> None:
        with self._lock:
            if self._closed:
                raise CisternError("CLOSED", "the client is closed")
            self._links.add(link)
        try:
            if (response := link.read()).reopen:
                raise CisternError("SHUTTING_DOWN", f"{link.replica.address} is stopping")
        except CisternError:
            with self._lock:
                self._links.discard(link)
            raise
        with self._lock:
            link.note(response)
            former, self.current = self.current, link
            self._last, self.failure = link.replica, None
            self._connecting, self._pause = False, 0
            if former:
                self.tidy(former)
            self._events.stir()

    def _note_failure(self, error: CisternError) -> None:
        with self._lock:
            self._connecting = False
            if self.current and not self.current.told_to_reopen:
                return  # Cistern may not know a new token yet. The next tick tries it again.
            self.failure, self.failed_at = error, time.monotonic()
            self._pause = min(max(2 * self._pause, 0.05), 0.5)
            self.retry_at = self.failed_at + self._pause * random.uniform(0.5, 1)
            if self.current:  # To hold on would keep a stopping replica from its exit.
                self.retire(self.current)
            if not _errors.may_pass(error):
                self._events.on_refused(error)
            self._events.stir()
