"""Plans the files of a change of pins. It overwrites nothing of the user's, and loses no edit."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cortex.documents.text import Decoded, as_text, decode
from cortex.instances.blocks import unmarked, with_block
from cortex.instances.claims import Claim, claims, clashes
from cortex.instances.copies import Copies, Copy
from cortex.instances.files import InstalledFile
from cortex.instances.instance import Instance
from cortex.jsonable import jsonable
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.storage.merging import merge_texts
from cortex.storage.plan import Delete, Plan, Step, Write

_MOST_LINES_SHOWN = 30


@dataclass(frozen=True, slots=True)
class Conflict:
    path: str
    message: str
    text: str = ""
    """The lines in dispute, between git's markers."""


@dataclass
class Placement:
    root: Path
    copies: Copies
    content: Callable[[Instance, InstalledFile], bytes]
    discard_edits: bool = False
    merged: list[str] = field(default_factory=list)
    """Paths whose local edits were merged into the new release."""
    kept: list[str] = field(default_factory=list)
    """Paths that were left as they are, since they have been edited."""
    _steps: dict[str, Step] = field(default_factory=dict)
    _conflicts: list[Conflict] = field(default_factory=list)

    def change(
        self,
        others: Sequence[Instance],
        old: Sequence[Instance],
        new: Sequence[Instance],
        restores: bool = True,
    ) -> Plan:
        """From `old` pins to `new` ones, while `others` stay.

        `restores` brings back the files that were deleted here, even where the pin has not moved.
        """
        moving = {instance.record_path for instance in new}
        for clash in clashes([*others, *new]):
            if clash.second[0].record_path in moving:
                raise Refusal("pin-conflict", 409, clash.message, clash.hint)
        before, after = claims([*old, *others]), claims([*new, *others])
        for place in claims([*new, *old]):
            was, wanted = (side[place][0] if place in side else None for side in (before, after))
            try:
                if wanted is None and was is not None:
                    self._remove(was[1], is_update=bool(new))
                elif wanted is not None and wanted[0].record_path in moving:
                    self._put(was, wanted, restores)
            except Unreadable as fault:
                raise fault.refusal(place[0]) from None
        if self._conflicts:
            raise _refusal(self._conflicts)
        stay = {instance.record_path: instance for instance in old}
        return (
            *self._steps.values(),
            *(Write(i.record_path, i.to_bytes()) for i in new if stay.get(i.record_path) != i),
            *(Delete(path) for path in stay if path not in moving),
        )

    def _put(self, was: Claim | None, wanted: Claim, restores: bool) -> None:
        file = wanted[1]
        if was is None and file.block is None and os.path.lexists(self.root / file.path):
            raise _taken(file.path)
        copy = self.copies.of(file)
        if was is None and copy is not None:
            raise _taken(f"the block of {file.block} in {file.path}")
        is_same = was is not None and was[1].hash == file.hash
        if was is None or copy is None or self.discard_edits:
            stays_deleted = is_same and not (restores or self.discard_edits)
            if not stays_deleted and not (copy and copy.matches(file)):
                self._write(file, self.content(*wanted), file.executable)
            return
        # The mode is merged too: it changes here only if the release changed it.
        mode = file.executable if file.executable != was[1].executable else None
        if is_same or copy.has_content(file):
            if mode is not None:
                self._write(file, copy.data, mode)
            elif not copy.matches(file):
                self.kept.append(file.path)
        elif copy.has_content(was[1]):
            self._write(file, self.content(*wanted), mode)
        elif (data := self._merge(copy, was, wanted)) is not None:
            self._write(file, data, mode)
            self.merged.append(file.path)

    def _remove(self, file: InstalledFile, is_update: bool) -> None:
        copy = self.copies.of(file)
        if copy is None:
            return
        if copy.has_content(file) or self.discard_edits:
            self._write(file, None, None)
        elif is_update:
            self._conflicts.append(Conflict(file.path, "the new release deletes it"))
        else:
            self.kept.append(file.path)
            # Between markers, the text would be nobody's: in no pin, and in no review either.
            if (name := file.block) is not None:
                self._rewrite(file.path, lambda text: unmarked(text, name))

    def _merge(self, copy: Copy, was: Claim, wanted: Claim) -> bytes | None:
        path = wanted[1].path
        base, ours, theirs = map(as_text, (self.content(*was), copy.data, self.content(*wanted)))
        if base is None or ours is None or theirs is None:
            self._conflicts.append(Conflict(path, "both sides changed it, and it is not text"))
            return None
        labels = (was[0].version, "your edit", f"{wanted[0].id} {wanted[0].version}")
        merge = merge_texts(base, ours, theirs, labels)
        if merge.conflicts:
            message = "the new release changes the same lines"
            self._conflicts.append(Conflict(path, message, _disputed(redact(merge.text, path))))
            return None
        saved = decode(copy.data)
        return _saved_as(saved, merge.text.replace("\n", "\r\n" if "\r\n" in saved.text else "\n"))

    def _write(self, file: InstalledFile, data: bytes | None, executable: bool | None) -> None:
        path = file.path
        if (name := file.block) is not None:
            content = None if data is None else data.decode()
            self._rewrite(path, lambda text: with_block(text, name, content))
        else:
            self._steps[path] = Delete(path) if data is None else _host_file(path, data, executable)

    def _rewrite(self, shared: str, edit: Callable[[str], str]) -> None:
        # AGENTS.md is often a symlink to CLAUDE.md, and must stay one.
        path = Path(os.path.realpath(self.root / shared)).relative_to(self.root).as_posix()
        current = self._steps.get(path) or self.copies.whole(path)
        decoded = decode(current.data if isinstance(current, Write | Copy) else b"")
        data = _saved_as(decoded, edit(decoded.text))
        self._steps[path] = _host_file(path, data, None) if data or path != shared else Delete(path)


def _host_file(path: str, data: bytes, executable: bool | None) -> Write:
    return Write(path, data, executable, may_be_ignored=True)


def _saved_as(decoded: Decoded, text: str) -> bytes:
    try:
        return decoded.encode(text)
    except UnicodeError:
        message = f"the file is saved as {decoded.encoding}, which cannot hold the new text"
        raise Unreadable("not-utf8", message, 1, "Save it as UTF-8.") from None


def _taken(what: str) -> Refusal:
    message = f"{what} exists, and no pin of this workspace wrote it"
    return Refusal("path-taken", 409, message, "Move it away or delete it, then try again.")


def _disputed(text: str) -> str:
    lines, inside = [], False
    for line in text.split("\n"):
        inside = inside or line.startswith("<<<<<<< ")
        if inside:
            lines.append(line)
        inside = inside and not line.startswith(">>>>>>> ")
    return "\n".join(lines)


def _refusal(conflicts: Sequence[Conflict]) -> Refusal:
    lines = ["local edits cannot be merged, so nothing was changed"]
    for conflict in conflicts:
        shown = conflict.text.splitlines()
        if len(shown) > _MOST_LINES_SHOWN:
            shown[_MOST_LINES_SHOWN:] = [f"… {len(shown) - _MOST_LINES_SHOWN} more lines"]
        lines += [f"  {conflict.path}: {conflict.message}", *(f"    {line}" for line in shown)]
    hint = "Make those lines agree with either release, or drop your edits with --discard-edits."
    return Refusal("merge-conflict", 409, "\n".join(lines), hint, conflicts=jsonable(conflicts))
