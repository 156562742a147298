"""One event of an agent's hook, in no host's terms. The hook imports this, so it is light."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Mapping
from enum import Enum, auto
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple


class Stage(Enum):
    START = auto()
    BEFORE_CALL = auto()
    AFTER_CALL = auto()


class Call(NamedTuple):
    tool: str
    arguments: Any


class Event(NamedTuple):
    stage: Stage | None
    """None for an event that Cortex has nothing to say to."""
    session: str
    agent: str
    """Tells one running subagent from another."""
    profile: str
    tool: str
    arguments: Any
    response: Any
    has_failed: bool
    command: str
    """What a shell is to run."""
    file: str
    """What the call reads or edits."""
    is_edit: bool
    is_search: bool
    searched: str
    """The file or folder that a search was confined to."""
    cwd: str
    """As the host gave it. It may be missing, or no folder on this machine."""
    first_folder: str
    """Where the host was started."""
    further: tuple[Call, ...] = ()
    """What else the call amounts to, as when one patch changes several files."""
    start: Path = Path()
    """Stands in for a `cwd` that is of no use."""

    @property
    def calls(self) -> tuple[Call, ...]:
        return (Call(self.tool, self.arguments), *self.further)

    @property
    def cases(self) -> list[dict[str, object]]:
        """What a `tool.call` rule sees of each call."""
        tools = (
            {"name": name, "input": {} if given is None else given} for name, given in self.calls
        )
        return [{"tool": tool, "profile": self.profile} for tool in tools]

    @property
    def folder(self) -> str:
        cwd = self.cwd.replace("\\", "/")
        return os.path.abspath(cwd) if os.path.isdir(cwd) else str(self.start)

    def place(self, path: str, root: Path) -> str | None:
        """A path of this event as notes and rules name it. None if it is outside the workspace."""
        if not path or "\0" in path:
            return None
        if os.name != "nt" and (foreign := PureWindowsPath(path)).drive:
            # A host on Windows may run the hook in a container, or in WSL.
            if not foreign.is_relative_to(self.cwd):
                return None
            path = str(foreign.relative_to(self.cwd))
        full = Path(self.folder, posixpath.normpath(path.replace("\\", "/")))
        for form in (os.path.normpath, os.path.realpath):
            if (found := Path(form(full))).is_relative_to(root):
                return unicodedata.normalize("NFC", found.relative_to(root).as_posix())
        return None


class HookProtocol(NamedTuple):
    before_call: str
    """A pattern by which such an event is known, even if it cannot be read."""
    read: Callable[[Mapping[str, Any]], Event]
    reply: Callable[[Stage, str | None, str | None], dict[str, object]]
    """Takes a denial or else context. It cannot allow, which would skip the user's own prompt."""
