"""Who calls, and what an operation is given besides its arguments."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cortex.problems import Refusal
from cortex.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cortex.memory.sessions import Session
    from cortex.server.presence import Presence
    from cortex.server.tokens import Token
    from cortex.server.walks import Walk, Walks

Notify = Callable[[str, Mapping[str, Any] | None], Awaitable[None]]
"""Tells one client that a resource has changed, with its news if there is any."""


@dataclass(frozen=True, slots=True)
class Caller:
    connection: str | None = None
    """The same for each of one client's calls, where the transport can tell."""
    token: "Token | None" = None
    session: str | None = None
    notify: Notify | None = None

    def acting_as(self, declared: str | None) -> str | None:
        """The actor: the token's, which nothing overrides, or else the one declared."""
        if self.token is None:
            return declared
        if declared not in (None, self.token.actor):
            message = f'this token acts as "{self.token.actor}", not as "{declared}"'
            raise Refusal("wrong-actor", 403, message, "Leave the actor out, or use its own token.")
        return self.token.actor


@dataclass(slots=True)
class Call:
    workspace: Workspace
    caller: Caller
    presence: "Presence"
    walks: "Walks"
    session: "Session | None"
    actor: str | None
    walk: "Walk | None" = None
    """What a search leaves to be done after its answer."""

    def project(self, named: str | None) -> str | None:
        return named or (self.session.project if self.session else None)

    def required_actor(self) -> str:
        if not self.actor:
            hint = "Give it, or start a session with an agentId."
            raise Refusal("missing-field", 422, '"actor" is required', hint)
        return self.actor
