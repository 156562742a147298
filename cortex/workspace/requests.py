"""The transaction context: which request, session and actor an operation runs for.

A door sets it once round a call, and every event written during that call carries it.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RequestContext:
    request: str | None = None
    session: str | None = None
    actor: str | None = None

    def to_json(self) -> dict[str, str]:
        """The parts that are known, as an event record stores them under `context`."""
        parts = {"request": self.request, "session": self.session, "actor": self.actor}
        return {name: value for name, value in parts.items() if value}


_NO_REQUEST = RequestContext()
_CURRENT: ContextVar[RequestContext] = ContextVar("cortex.request", default=_NO_REQUEST)


def current_request() -> RequestContext:
    """The context of the running call. Outside a request, every part is None."""
    return _CURRENT.get()


@contextlib.contextmanager
def in_request(request: RequestContext) -> Iterator[RequestContext]:
    """Set the context for this thread or task, until the block ends."""
    token = _CURRENT.set(request)
    try:
        yield request
    finally:
        _CURRENT.reset(token)
