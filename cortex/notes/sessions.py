"""`Workspace.sessions`."""

import builtins
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from cortex.context.context import Context
from cortex.documents.vocabulary import choose
from cortex.memory.note import Note, Tier
from cortex.memory.salience import Gap
from cortex.memory.selection import Selection, brief_notes, may_brief
from cortex.memory.session_files import Ending, Session, SessionFiles
from cortex.memory.views import NoteView
from cortex.notes import writes
from cortex.notes.neighbours import with_conflicts
from cortex.notes.store import NoteStore, newest_first
from cortex.notes.writes import Stored
from cortex.problems import Refusal
from cortex.secrets import redact, redact_values

TIMEOUT_MINUTES = 30
_ENDINGS = {"timed-out": "timeout", "expired": "timeout", "crashed": "crash"}


@dataclass(frozen=True, slots=True)
class Brief:
    project: str
    identity: tuple[NoteView, ...]
    summaries: tuple[NoteView, ...]
    blockers: tuple[NoteView, ...]
    """The newest that are open."""
    open_blockers: int
    thresholds: Mapping[Tier, Gap]
    conventions: tuple[NoteView, ...]
    decisions: tuple[NoteView, ...]


@dataclass(frozen=True, slots=True)
class Started:
    id: str
    session: Session
    brief: Brief
    closed: tuple[Session, ...]
    """Earlier sessions that this start found timed out or crashed."""


@dataclass(frozen=True, slots=True)
class Ended:
    id: str
    session: Session
    summary: Stored | None


class Sessions:
    """Where an operation takes a session's id, an agent's id stands for its latest session."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._files = SessionFiles(context.root)

    def brief(
        self, agent_id: str | None = None, *, branch: str | None = None, project: str | None = None
    ) -> Brief:
        """What an agent should know as it begins. It opens no session."""
        store = NoteStore(self._context, project)
        current = (store.note(*each) for each in store.subset(Selection()).items.items())
        candidates = newest_first(note for note in current if may_brief(note.fields))
        chosen = brief_notes(candidates, agent_id, branch, store.now)

        def shown(notes: builtins.list[Note]) -> tuple[NoteView, ...]:
            return tuple(with_conflicts(store, store.views(notes, associations=False)))

        return Brief(
            project=store.project,
            identity=shown(chosen.identity),
            summaries=shown(chosen.summaries),
            blockers=shown(chosen.blockers),
            open_blockers=chosen.open_blockers,
            thresholds=store.thresholds(),
            conventions=shown(chosen.conventions),
            decisions=shown(chosen.decisions),
        )

    def start(
        self,
        agent_id: str | None = None,
        *,
        mind_type: str | None = None,
        branch: str | None = None,
        project: str | None = None,
        attached: bool = False,
    ) -> Started:
        """An `attached` session belongs to this process, and counts as crashed if that dies."""
        brief = self.brief(agent_id, branch=branch, project=project)
        with self._context.transaction():
            closed, now = self.expire(), self._context.clock()
            self._files.tidy(now)
            identifier = f"session-{now:%Y%m%d}-{os.urandom(5).hex()}"
            agent_id, mind_type, branch = redact_values([agent_id, mind_type, branch])
            session = Session(identifier, brief.project, agent_id, mind_type, branch, now, now)
            session = replace(session, owner=self._files.own() if attached else None)
            return Started(identifier, self._files.write(session), brief, tuple(closed))

    def heartbeat(self, id: str) -> Session:
        with self._context.transaction():
            session = self.show(id)
            if session.ending:
                raise _closed(session)
            return self._files.write(replace(session, last_heartbeat_at=self._context.clock()))

    def end(
        self,
        id: str,
        summary: str | None = None,
        *,
        reason: str | None = None,
        dry_run: bool = False,
    ) -> Ended:
        """Close a session, and save its summary as memory.

        With the reason `timeout` or `crash`, the summary is archived, and so stays out of briefs.
        An agent that outlived its time-out can still end its session, so no summary is lost.
        """
        ending = Ending(choose(reason or "", list(Ending), _ENDINGS) or Ending.EXPLICIT)
        with self._context.transaction(dry_run):
            session = self.show(id)
            if session.ending is Ending.EXPLICIT:
                raise _closed(session)
            stored = None
            if summary and summary.strip():
                draft = {
                    "content": summary,
                    "agentId": session.agent_id,
                    "sessionId": session.id,
                    "branch": session.branch,
                    "tier": None if ending is Ending.EXPLICIT else Tier.ARCHIVE,
                    "sessionEnd": ending,
                }
                stored = writes.store(self._context, session.project, draft, dry_run)
            session = replace(session, ending=ending, ended_at=self._context.clock())
            return Ended(session.id, session if dry_run else self._files.write(session), stored)

    def expire(self) -> builtins.list[Session]:
        """Close the sessions that have timed out or crashed, and give those."""
        with self._context.transaction():
            saved = set(self._files.read())
            return [self._files.write(each) for each in self.list() if each not in saved]

    def list(self) -> builtins.list[Session]:
        """The open sessions, and those of the last week, newest first."""
        settings = self._context.settings().section("memory")
        timeout = timedelta(minutes=settings.get("sessionTimeoutMinutes", TIMEOUT_MINUTES))
        now = self._context.clock()
        return [self._files.settled(each, now, timeout) for each in self._files.read()]

    def show(self, id: str) -> Session:
        sessions = self.list()
        own = [session for session in sessions if session.agent_id == redact(id)]
        named = [session for session in sessions if session.id == id]
        for session in (*named, *sorted(own, key=lambda each: each.ending is not None)):
            return session
        hint = 'Start one, or see "cortex session list".'
        raise Refusal("unknown-session", 404, f'there is no session "{id}"', hint)


def _closed(session: Session) -> Refusal:
    message = f'the session "{session.id}" has ended ({session.ending})'
    return Refusal("session-closed", 409, message, "Start another.")
