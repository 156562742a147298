"""Plans the files of a change of pins, from what is on disk. It loses no edit of the user's."""

import os
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from cortex.documents.marked_blocks import unmarked
from cortex.documents.text import as_text, decode
from cortex.install.editor import Editor, saved_as
from cortex.jsonable import jsonable
from cortex.limits import FILE
from cortex.pins.instance import Claim, InstalledFile, Instance, as_bytes, claims, clashes
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.storage import disk
from cortex.storage.plan import Delete, Plan, Write
from cortex.storage.repository import Repository, merge_texts
from cortex.storage.tree import Mode, Tree, cannot_read

_MOST_LINES_SHOWN = 30


@dataclass(frozen=True, slots=True)
class Copy:
    data: bytes
    executable: bool | None = None
    """None where the system keeps no modes."""

    def has_content(self, file: InstalledFile) -> bool:
        return file.is_content(self.data)

    def matches(self, file: InstalledFile) -> bool:
        return self.has_content(file) and self.executable in (None, file.executable)


class Copies:
    def __init__(self, whole: Callable[[str], Copy | None]) -> None:
        self.whole = cache(whole)

    @classmethod
    def on_disk(cls, repository: Repository) -> "Copies":
        """Not through the working tree, since people have git ignore what they install."""
        root = repository.folder
        has_modes = os.name != "nt" and not (
            repository.exists and repository.ask("config", "--bool", "core.fileMode") == "false"
        )
        return cls(lambda path: _on_disk(root, path, has_modes))

    @classmethod
    def in_tree(cls, tree: Tree) -> "Copies":
        def whole(path: str) -> Copy | None:
            real = tree.follow(path)
            if real is None or real not in tree.entries:
                return None
            return Copy(tree.read(real), tree.entries[real].mode is Mode.EXECUTABLE)

        return cls(whole)

    def of(self, file: InstalledFile) -> Copy | None:
        """What stands in a file's place. Raises Unreadable."""
        copy = self.whole(file.path)
        if copy is None or file.block is None:
            return copy
        text = file.edit().find(decode(copy.data).text)
        return None if text is None else Copy(as_bytes(text))

    def differences(self, files: tuple[InstalledFile, ...]) -> tuple[list[str], list[str]]:
        """The paths that differ from their record, and those of them that are missing."""
        changed, missing = {}, {}
        for file in files:
            try:
                copy = self.of(file)
            except Unreadable:
                changed[file.path] = True
                continue
            if copy is None:
                changed[file.path] = missing[file.path] = True
            elif not copy.matches(file):
                changed[file.path] = True
        return list(changed), list(missing)


def _on_disk(root: Path, path: str, has_modes: bool) -> Copy | None:
    place = disk.inside(root, path)
    try:
        mode = place.stat().st_mode
        if not stat.S_ISREG(mode):
            raise cannot_read("it is not a plain file")
        return Copy(FILE.read_file(place), bool(mode & stat.S_IXUSR) if has_modes else None)
    except (FileNotFoundError, NotADirectoryError):
        if place.is_symlink():
            raise cannot_read("it is a symlink that leads nowhere") from None
        return None
    except OSError as fault:
        raise cannot_read(fault.strerror or str(fault)) from None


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
            *self._editor.plan,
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
                self._editor.change(file.path, lambda text: unmarked(text, name))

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
        return saved_as(saved, merge.text.replace("\n", "\r\n" if "\r\n" in saved.text else "\n"))

    def _write(self, file: InstalledFile, data: bytes | None, executable: bool | None) -> None:
        if file.block is None:
            self._editor.put(file.path, data, executable)
        else:
            edit = file.edit((data or b"").decode())
            self._editor.change(file.path, edit.remove if data is None else edit.add)

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self.root)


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
