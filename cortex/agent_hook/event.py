"""One event of Claude Code's hook, and the workspaces that it happens in."""

import os
import posixpath
import unicodedata
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from cortex.layout import SETTINGS_PATH

EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
SHELLS = frozenset({"Bash", "PowerShell"})
RULES = "catalogue/governance"
# Deleting the settings must not lift the rules, so these mark a workspace too.
_TRACES = (RULES, ".cortex/cache/rules-head")


class Event(NamedTuple):
    fields: Mapping[str, Any]
    start: Path
    """Stands in for a `cwd` that is missing, or is not a folder on this machine."""

    def text(self, key: str) -> str:
        return _text(self.fields, key)

    @property
    def tool(self) -> str:
        return self.text("tool_name")

    def argument(self, key: str) -> str:
        return _text(self.fields.get("tool_input"), key)

    @property
    def command(self) -> str:
        return self.argument("command") if self.tool in SHELLS else ""

    @property
    def file(self) -> str:
        """What the call reads or edits, if it is that kind of call."""
        if self.tool not in (*EDITORS, "Read", "NotebookRead"):
            return ""
        return self.argument("file_path") or self.argument("notebook_path")

    @property
    def folder(self) -> str:
        cwd = self.text("cwd").replace("\\", "/")
        return os.path.abspath(cwd) if os.path.isdir(cwd) else str(self.start)

    def roots(self) -> list[Path]:
        """The workspace that the agent is in, then the one that it began in: `cd` lifts no rule."""
        folders = (self.folder, os.getenv("CLAUDE_PROJECT_DIR"))
        found = (_root_above(Path(os.path.realpath(each))) for each in folders if each)
        return list(dict.fromkeys(filter(None, found)))

    def place(self, path: str, root: Path) -> str | None:
        """A path of this event as notes and rules name it. None if it is outside the workspace."""
        if not path or "\0" in path:
            return None
        if os.name != "nt" and (foreign := PureWindowsPath(path)).drive:
            # A host on Windows may run the hook in a container, or in WSL.
            if not foreign.is_relative_to(self.text("cwd")):
                return None
            path = str(foreign.relative_to(self.text("cwd")))
        full = Path(self.folder, posixpath.normpath(path.replace("\\", "/")))
        for form in (os.path.normpath, os.path.realpath):
            if (found := Path(form(full))).is_relative_to(root):
                return unicodedata.normalize("NFC", found.relative_to(root).as_posix())
        return None


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def _root_above(start: Path) -> Path | None:
    traced = None
    for folder in (start, *start.parents):
        if os.path.isfile(folder / SETTINGS_PATH):
            return folder
        if traced is None and any(os.path.exists(folder / trace) for trace in _TRACES):
            traced = folder
        if os.path.exists(folder / ".git"):
            break
    return traced
