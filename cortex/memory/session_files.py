"""The sessions of this clone. They live in `.cortex/sessions/`, and never reach git."""

import contextlib
import json
import os
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.jsonable import jsonable
from cortex.layout import STATE_FOLDER
from cortex.memory.note import write_time
from cortex.storage import disk
from cortex.storage.journal import cannot_write

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FOLDER = f"{STATE_FOLDER}/sessions"
_KEPT = timedelta(days=7)

# The system frees a lock when its holder dies, which is how a crash is told. A process id would
# not do: it is used again, and means nothing in another container.
_held: dict[tuple[Path, int], "BaseFileLock"] = {}


class Ending(StrEnum):
    EXPLICIT = "explicit"
    TIMEOUT = "timeout"
    CRASH = "crash"


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    project: str
    agent_id: str | None
    mind_type: str | None
    branch: str | None
    started_at: datetime
    last_heartbeat_at: datetime
    ended_at: datetime | None = None
    ending: Ending | None = None
    """None while it is open."""
    owner: str | None = field(default=None, repr=False)
    """Names the process that the session dies with."""


class SessionFiles:
    """Whoever changes them holds the workspace's lock."""

    def __init__(self, root: Path) -> None:
        self._folder = disk.inside(root, _FOLDER)

    def read(self) -> list[Session]:
        """Newest first. A damaged file is no session."""
        sessions = filter(None, map(_parsed, self._folder.glob("*.json")))
        return sorted(sessions, key=lambda each: (each.started_at, each.id), reverse=True)

    def write(self, session: Session) -> Session:
        exact = {"startedAt": session.started_at, "lastHeartbeatAt": session.last_heartbeat_at}
        content = jsonable(session) | {key: write_time(time) for key, time in exact.items()}
        content["owner"] = session.owner
        try:
            self._folder.mkdir(exist_ok=True)
            disk.replace_file(self._folder / f"{session.id}.json", json.dumps(content).encode())
        except OSError as fault:
            raise cannot_write(fault) from None
        return session

    def own(self) -> str:
        """This process's name as an owner. It stands for as long as the process lives."""
        from filelock import FileLock

        key = self._folder, os.getpid()
        if key not in _held or not os.path.exists(_held[key].lock_file):
            self._folder.mkdir(exist_ok=True)
            _held[key] = FileLock(self._folder / f"{os.urandom(8).hex()}.lock", thread_local=False)
            _held[key].acquire()
        return Path(_held[key].lock_file).stem

    def settled(self, session: Session, now: datetime, timeout: timedelta) -> Session:
        """The session, closed if its process has died or its heartbeats have stopped."""
        if session.ending:
            return session
        if session.owner and not self._is_alive(session.owner):
            return replace(session, ending=Ending.CRASH, ended_at=session.last_heartbeat_at)
        if now - session.last_heartbeat_at > timeout:
            ended_at = session.last_heartbeat_at + timeout
            return replace(session, ending=Ending.TIMEOUT, ended_at=ended_at)
        return session

    def tidy(self, now: datetime) -> None:
        for session in self.read():
            if session.ended_at and now - session.ended_at > _KEPT:
                (self._folder / f"{session.id}.json").unlink(missing_ok=True)
        for lock in self._folder.glob("*.lock"):
            if not self._is_alive(lock.stem):
                lock.unlink(missing_ok=True)

    def _is_alive(self, owner: str) -> bool:
        from filelock import FileLock, Timeout

        path = self._folder / f"{owner}.lock"
        if not owner.isalnum() or not path.exists():
            return False
        with contextlib.suppress(Timeout, OSError), FileLock(path, timeout=0):
            return False
        return True


def _parsed(file: Path) -> Session | None:
    try:
        saved = json.loads(file.read_bytes())
        return Session(
            id=file.stem,
            project=saved["project"],
            agent_id=saved["agentId"],
            mind_type=saved["mindType"],
            branch=saved["branch"],
            started_at=datetime.fromisoformat(saved["startedAt"]),
            last_heartbeat_at=datetime.fromisoformat(saved["lastHeartbeatAt"]),
            ended_at=saved["endedAt"] and datetime.fromisoformat(saved["endedAt"]),
            ending=saved["ending"] and Ending(saved["ending"]),
            owner=saved["owner"],
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
