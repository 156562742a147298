"""Turns edits of a user's files into a plan. Each file keeps its encoding, and a link stays one."""

import contextlib
import os
import stat
from collections.abc import Callable
from pathlib import Path

from cortex.documents.text import Decoded, decode
from cortex.layout import STATE_FOLDER
from cortex.limits import FILE
from cortex.model.edits import Edit, json_file
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.tree import cannot_read


class Editor:
    """Its methods raise Unreadable. A later edit of a file sees the earlier ones."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._steps: dict[str, Step] = {}

    @property
    def plan(self) -> Plan:
        return tuple(self._steps.values())

    def read(self, path: str) -> Decoded | None:
        if step := self._steps.get(self._real(path)):
            return decode(step.data) if isinstance(step, Write) else None
        try:
            return decode(FILE.read_file(disk.inside(self._root, path)))
        except FileNotFoundError:
            return None
        except OSError as fault:
            raise cannot_read(fault.strerror or str(fault)) from None

    def change(self, path: str, edit: Callable[[str], str | None]) -> None:
        """A file that is not there reads as empty, and None deletes it."""
        before, real = self.read(path), self._real(path)
        text = edit(before.text if before else "")
        if text is None and (self._root / path).is_symlink():
            # AGENTS.md is often a symlink to another host's file, and must not be left dangling.
            text = ""
        if text != (before.text if before else None):
            self.put(real, None if text is None else saved_as(before or decode(b""), text))

    def add(self, edit: Edit) -> None:
        """For an edit that has no pin to remember how the file was."""
        before = self.read(edit.path)
        text = edit.add(before.text if before else None)
        if before and text == before.text:
            return
        self.change(edit.path, lambda _: text)
        # Removal cannot tell an empty object of the user's from one that was made for Cortex.
        is_needed = before and edit.remove(text) != before.text and not self._is_private(edit.path)
        if before and is_needed and not self.read(_original(edit.path)):
            self.put(_original(edit.path), before.encode(before.text))

    def remove(self, edit: Edit, is_last: bool) -> None:
        """Once the last edit of a file is out, it has the bytes that it had before the first."""
        now, original = self.read(edit.path), self.read(_original(edit.path))
        if now:
            text = edit.remove(now.text)
            with contextlib.suppress(Unreadable, Refusal):
                if (
                    original
                    and is_last
                    and (edit.add(original.text) == now.text or _gist(original.text) == _gist(text))
                ):
                    text = original.text
            self.change(edit.path, lambda _: text)
        if original and is_last:
            self.put(_original(edit.path), None)

    def put(self, path: str, data: bytes | None, executable: bool | None = None) -> None:
        """People may have git ignore a host's files, so these are no records."""
        write = None if data is None else Write(path, data, executable, may_be_ignored=True)
        self._steps[path] = write or Delete(path)

    def _is_private(self, path: str) -> bool:
        """A copy of such a file could be read by more people than it can."""
        place = self._root / path
        return place.exists() and not place.stat().st_mode & stat.S_IROTH

    def _real(self, path: str) -> str:
        real = Path(os.path.realpath(disk.inside(self._root, path)))
        return real.relative_to(os.path.realpath(self._root)).as_posix()


def _original(path: str) -> str:
    return f"{STATE_FOLDER}/before-setup/{path.replace('/', '-')}.original"


def _gist(text: str | None) -> object:
    return json_file(text, has_comments=True).gist


def saved_as(decoded: Decoded, text: str) -> bytes:
    try:
        return decoded.encode(text)
    except UnicodeError:
        message = f"the file is saved as {decoded.encoding}, which cannot hold the new text"
        raise Unreadable("not-utf8", message, 1, "Save it as UTF-8.") from None
