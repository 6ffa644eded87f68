"""One call on its way to Cistern."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from cistern._errors import CisternError

if TYPE_CHECKING:
    from cistern._link import Link

T = TypeVar("T")

# In place of a method: the call only waits for a link, which is its answer. Release that.
LEASE = "lease"


class Call(Generic[T]):
    """Once submitted, it belongs to the dispatcher's lock until `done` is called."""

    deadline: float
    done: Callable[[], object]  # Runs under that lock, so it may only wake somebody.
    answer: Any
    error: CisternError | None = None  # Of the last try.
    trace = ""
    blocks_caller = False  # So no later call can expect to follow it.
    extra_time = 0.0  # That it waits in Redis on purpose.

    number = 0  # Its place among the client's calls.
    tries = 0
    not_before = 0.0
    link: "Link | None" = None  # Set while it is in flight.
    cancel_rpc: Callable[[], object] | None = None
    finished = False

    def __init__(
        self,
        method: str | None,
        request: bytes,
        keys: tuple[bytes, ...],
        writes: bool,
        decode: Callable[[Any], T],
    ) -> None:
        """With no `method`, `request` is a batch of one operation, and the answer its Result."""
        self.method = method
        self.request = request  # Without the cache's name.
        self.keys = keys  # Each once.
        self.writes = writes
        self.decode = decode

    def outcome(self) -> T:
        if self.error:
            raise self.error
        return self.decode(self.answer)
