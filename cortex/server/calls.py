"""Who calls, the sessions that this server opened, and what an operation is given."""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from cortex.context.governance import RuleView
from cortex.jsonable import jsonable
from cortex.memory.session_files import Ending, Session
from cortex.model.host import Loss
from cortex.model.terms import AtomType
from cortex.notes.collections import Collection
from cortex.notes.sessions import TIMEOUT_MINUTES
from cortex.problems import Refusal
from cortex.server.shapes import LARGEST_PAGE, page
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cortex.server.tokens import Token


Notify = Callable[[str, Mapping[str, Any] | None], Awaitable[None]]
"""Tells one client that a resource has changed, with its news if there is any."""

SESSIONS = "cortex://sessions/"
_LAPSED_KEPT = 128
_MINUTES = {"sessionTimeoutMinutes": TIMEOUT_MINUTES, "sweepMinutes": 10, "breakMinutes": 90}

WALKS = "cortex://walks/"
LATEST = f"{WALKS}latest"
_KEPT = 128
_NOTES = 50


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


class Periods(NamedTuple):
    """In seconds."""

    timeout: float
    sweep: float
    rest: float

    @property
    def tick(self) -> float:
        return min(max(min(self) / 10, 0.05), 5)


@dataclass(slots=True)
class Attendance:
    session: Session
    caller: Caller
    began: float = field(default_factory=time.monotonic)
    beaten: float = field(default_factory=time.monotonic)
    swept: float = field(default_factory=time.monotonic)
    reminded: float = field(default_factory=time.monotonic)
    reminder: str | None = None


class Presence:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: dict[str, Attendance] = {}
        self._lapsed: deque[Attendance] = deque(maxlen=_LAPSED_KEPT)
        self._recovered: list[Session] = []
        self._starting = threading.Lock()

    def periods(self) -> Periods:
        memory: Mapping[str, float] = {}
        # Faulty settings are for the next call to report.
        with contextlib.suppress(Refusal):
            memory = DoorAccess(self._workspace).settings().section("memory")
        return Periods(*(60 * memory.get(key, default) for key, default in _MINUTES.items()))

    def recover(self) -> None:
        """Close the sessions that a killed server left open."""
        with self._starting, contextlib.suppress(Refusal):
            if self._workspace.sessions.list():
                self._recovered = self._workspace.sessions.expire()

    def start(
        self, caller: Caller, agent: str | None, project: str | None, **about: str | None
    ) -> dict[str, object]:
        with self._starting:
            started = self._workspace.sessions.start(agent, project=project, attached=True, **about)
            closed, self._recovered = [*self._recovered, *started.closed], []
        self._open[started.id] = Attendance(started.session, caller)
        named = {"session_id": started.id, "sessionId": started.id}
        return {**named, "session": started.session, "brief": started.brief, "closed": closed}

    def end(self, id: str, summary: str | None, reason: str | None) -> dict[str, object]:
        ended = self._workspace.sessions.end(id, summary, reason=reason)
        self._open.pop(ended.id, None)
        others = [each for each in self._lapsed.copy() if each.session.id != ended.id]
        self._lapsed = deque(others, _LAPSED_KEPT)
        return {"session_id": ended.id, "session": ended.session, "summary": ended.summary}

    def session_of(self, caller: Caller, named: str | None, actor: str | None) -> Session | None:
        """The session named, or else the latest that this client opened for this actor.

        An agent may work past the time-out with no call, and must then keep its project and name.
        """
        if named is None:
            own = (
                each.session
                for each in reversed([*self._lapsed, *self._open.values()])
                if caller.connection and each.caller.connection == caller.connection
            )
            sessions = list(own)
            fitting = (s for s in sessions if actor is None or s.agent_id == actor)
            return next(fitting, sessions[0] if sessions else None)
        if attendance := self._open.get(named):
            return attendance.session
        try:
            return self._workspace.sessions.show(named)
        except Refusal:
            # A tool's `session_id` may be the caller's own label, but the header names one of ours.
            if named == caller.session:
                raise
            return None

    def touch(self, session: Session) -> None:
        """Any call is a sign of life. Few are written down, since that takes the lock."""
        attendance, now = self._open.get(session.id), time.monotonic()
        if attendance and now - attendance.beaten > self.periods().timeout / 10:
            attendance.beaten = now
            with contextlib.suppress(Refusal):
                self._workspace.sessions.heartbeat(session.id)

    def status(self, session: Session) -> dict[str, object]:
        attendance = self._open.get(session.id)
        reminder = attendance.reminder if attendance else None
        return {"session_id": session.id, "session": session, "reminder": reminder}

    def tend(self) -> list[Attendance]:
        """Drop the sessions that have ended, sweep for the others, and give those due a break."""
        if not (attended := list(self._open.values())):
            return []
        periods, now, sessions = self.periods(), time.monotonic(), self._workspace.sessions
        endings = {session.id: session.ending for session in sessions.list()}
        live = {identifier for identifier, ending in endings.items() if not ending}
        if ended := [each for each in attended if each.session.id not in live]:
            for each in ended:
                has_lapsed = endings.get(each.session.id) is Ending.TIMEOUT
                if self._open.pop(each.session.id, None) and has_lapsed:
                    self._lapsed.append(each)
            sessions.expire()
        attended = [each for each in attended if each.session.id in live]
        for project in {a.session.project for a in attended if now - a.swept >= periods.sweep}:
            for each in (each for each in attended if each.session.project == project):
                each.swept = now
            self._workspace.memory.sweep(project=project)
        due = [each for each in attended if now - each.reminded >= periods.rest]
        for each in due:
            each.reminded = now
            each.reminder = (
                f"This session has run for {(now - each.began) / 60:.0f} minutes. "
                "Take a break: store what you have learnt, and what is next."
            )
        return due

    def close(self) -> None:
        """A server that is stopped in good order has not crashed: its sessions lapse."""
        for identifier in list(self._open):
            with contextlib.suppress(Refusal):
                self.end(identifier, None, Ending.TIMEOUT)


def search_notes(
    call: Call, notes: Collection, query: str, limit: int, offset: int, **options: Any
) -> dict[str, Any]:
    end = offset + min(limit, LARGEST_PAGE)
    # Asking for one more would count it as recalled, so a full page is taken to have a next.
    found = notes.search(query, end, **options)
    shown = page(found, limit, offset)
    hits, following = shown["results"], shown["nextOffset"] or (end if len(found) == end else None)
    if hits and options.get("associations", True):
        call.walk = call.walks.add(hits[0]["project"], [hit["id"] for hit in hits])
    deeper = call.walk.uri if call.walk else None
    return found.to_json() | {"results": hits, "nextOffset": following, "deeper": deeper}


class Walk:
    def __init__(self, workspace: Workspace, project: str, starts: Sequence[str]) -> None:
        self.uri = WALKS + os.urandom(8).hex()
        self.is_announced = False
        self._workspace, self._project, self._starts = workspace, project, starts
        self._lock = threading.Lock()
        self._found: dict[str, Any] | None = None

    def result(self) -> dict[str, Any]:
        """It is walked once, by the background or by a reader who comes first."""
        with self._lock:
            if self._found is None:
                memory = self._workspace.memory
                reached = memory.walk(*self._starts, limit=_NOTES, project=self._project)
                self._found = jsonable(
                    {"uri": self.uri, "from": self._starts, "results": [*reached]}
                )
            return self._found


class Walks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._walks: dict[str, Walk] = {}
        self._lock = threading.Lock()

    def add(self, project: str, starts: Sequence[str]) -> Walk:
        walk = Walk(self._workspace, project, starts)
        with self._lock:
            self._walks[walk.uri] = walk
            if len(self._walks) > _KEPT:
                del self._walks[next(iter(self._walks))]
        return walk

    def announced(self) -> list[str]:
        with self._lock:
            return [uri for uri, walk in self._walks.items() if walk.is_announced]

    def read(self, uri: str) -> dict[str, Any]:
        with self._lock:
            walk = self._walks.get(next(reversed(self._walks), "") if uri == LATEST else uri)
        if walk is None and uri != LATEST:
            hint = f"The server keeps the last {_KEPT}. Search again."
            raise Refusal("unknown-resource", 404, f"there is no walk {uri}", hint)
        return walk.result() if walk else {"results": []}


@dataclass(frozen=True, slots=True)
class CompiledProfile:
    id: str
    target: str
    text: str
    uses: tuple[str, ...]
    """The atoms that come with it, each of which is a resource."""
    governance: tuple[RuleView, ...]
    losses: tuple[Loss, ...]

    def prompt(self) -> str:
        """A file in its host's own dialect is delivered unchanged, and so quotes no rule."""
        rules = [rule for rule in self.governance if rule.label not in self.text]
        parts = {
            "Resources": [f"- cortex://atoms/{identifier}" for identifier in self.uses],
            "Rules in force": [f"- {rule.label}: {rule.message}" for rule in rules],
        }
        added = ("\n".join([f"## {title}\n", *lines]) for title, lines in parts.items() if lines)
        return "\n\n".join([self.text.rstrip(), *added]) + "\n"


def compiled_profile(
    workspace: Workspace, reference: str, host: str, project: str | None
) -> CompiledProfile:
    delivery = workspace.show_as(reference, host, project=project)
    # A profile that is only installed here is not among the atoms.
    atom = DoorAccess(workspace).state().catalogue.atoms.get(delivery.id)
    if atom and atom.type is not AtomType.PROFILE:
        message = f'"{atom.id}" is a {atom.type}, not a profile'
        raise Refusal("invalid-value", 422, message, "Get it as an atom.")
    uses = tuple(dict.fromkeys(file.atom for file in delivery.files if file.atom != delivery.id))
    rules = tuple(workspace.governance.list(project=project))
    return CompiledProfile(
        delivery.id, delivery.target, delivery.text, uses, rules, delivery.losses
    )
