"""Plans the files of a change of pins, from what is on disk. It loses no edit of the user's."""

import os
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from pathlib import Path

from cortex.documents.marked_blocks import unmarked
from cortex.documents.text import as_text, decode
from cortex.install.editor import Editor, saved_as
from cortex.install.scope import Scope
from cortex.jsonable import jsonable
from cortex.limits import FILE
from cortex.model.edits import Before, Entry
from cortex.model.terms import SKILL_FILE
from cortex.pins.instance import (
    Claim,
    InstalledFile,
    Instance,
    Place,
    as_bytes,
    claims,
    clashes,
    entry_bytes,
)
from cortex.powers.scripts.languages import language_of
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.storage import disk
from cortex.storage.plan import Delete, Plan, Write
from cortex.storage.repository import merge_texts
from cortex.storage.tree import Mode, Tree, cannot_read

_MOST_LINES_SHOWN = 30
_LEFT_BY_SCRIPTS = {"__pycache__", "node_modules", ".venv", "venv"}
# The share of a host's limit from which a file is near it.
_NEARLY_FULL = 0.9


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
    def __init__(
        self,
        whole: Callable[[str], Copy | None],
        under: Callable[[str], Sequence[str]],
        place: Callable[[InstalledFile], Place] = lambda file: file.place,
    ) -> None:
        """`place` is the same for two files that links make one."""
        self.whole, self._under, self.place = cache(whole), under, place

    @classmethod
    def on_disk(cls, scope: Scope) -> "Copies":
        """Not through the working tree, since people have git ignore what they install."""
        root, has_modes = scope.root, os.name != "nt" and not scope.git_says_no("core.fileMode")

        def place(file: InstalledFile) -> Place:
            path = scope.real(file.path)
            if file.block and (root / path).is_symlink():
                path = os.path.relpath(os.path.realpath(root / path), root).replace(os.sep, "/")
            return path, file.block

        return cls(
            lambda path: _on_disk(root, scope.real(path), has_modes),
            lambda folder: list(_files_under(root, scope.real(f"{folder}/a")[:-2], folder)),
            place,
        )

    @classmethod
    def in_tree(cls, tree: Tree) -> "Copies":
        def whole(path: str) -> Copy | None:
            real = tree.follow(path)
            if real is None or real not in tree.entries:
                return None
            return Copy(tree.read(real), tree.entries[real].mode is Mode.EXECUTABLE)

        return cls(whole, tree.under)

    def of(self, file: InstalledFile, pinned: Collection[InstalledFile] = ()) -> Copy | None:
        """What stands in a file's place, which may have been edited if it is among the `pinned`.

        Raises Unreadable.
        """
        copy = self.whole(file.path)
        if copy is None or file.block is None:
            return copy
        edit = _entry(file, pinned) if file.is_entry else file.edit()
        if (found := edit.find(decode(copy.data).text)) is None:
            return None
        return Copy(entry_bytes(found) if file.is_entry else as_bytes(str(found)))

    def added(self, files: Sequence[InstalledFile]) -> Iterator[str]:
        """The programs that have been put in the folders of these skills."""
        own = {file.path for file in files}
        folders = (path.rpartition("/")[0] for path in own if path.endswith(f"/{SKILL_FILE}"))
        for path in sorted({p for folder in folders for p in self._under(folder)} - own):
            try:
                copy = self.whole(path)
            except (Unreadable, Refusal):
                continue
            if copy and (copy.executable or language_of(path, copy.data)):
                yield path

    def differences(self, files: tuple[InstalledFile, ...]) -> tuple[list[str], list[str]]:
        """The paths that differ from their record, and those of them that are missing."""
        changed, missing = {}, {}
        for file in files:
            try:
                copy = self.of(file, files)
            except Unreadable:
                changed[file.path] = True
                continue
            if copy is None:
                changed[file.path] = missing[file.path] = True
            elif not copy.matches(file):
                changed[file.path] = True
        return list(changed), list(missing)


def _entry(file: InstalledFile, pinned: Collection[InstalledFile]) -> Entry:
    entry = file.entry()
    if not entry.is_item or file not in pinned:
        return entry
    beside = (each.entry() for each in pinned if each.is_entry and each.path == file.path)
    return entry._replace(pinned=[each.value for each in beside if each.keys == entry.keys])


def _files_under(root: Path, real: str, folder: str) -> Iterator[str]:
    """Less what a skill's own scripts leave there when they run."""
    for above, folders, names in os.walk(root / real):
        folders[:] = set(folders) - _LEFT_BY_SCRIPTS
        below = Path(above).relative_to(root / real)
        yield from ((folder / below / name).as_posix() for name in names)


def is_freed(scope: Scope, path: str, going: Collection[str]) -> bool:
    """Whether what is at a path goes with these files: it is their folder, or one in other case."""
    if (scope.root / path).is_dir():
        held = (p for p in (scope.root / path).rglob("*") if not p.is_dir())
        inside = [each.relative_to(scope.root).as_posix() for each in held]
        return bool(inside) and all(each in going for each in inside)
    return scope.ignores_case and path.casefold() in map(str.casefold, going)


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
    scope: Scope
    content: Callable[[Instance, InstalledFile], bytes]
    discard_edits: bool = False
    merged: list[str] = field(default_factory=list)
    """Paths whose local edits were merged into the new release."""
    kept: list[str] = field(default_factory=list)
    """Paths that were left as they are, since they have been edited."""
    warnings: list[str] = field(default_factory=list)
    _conflicts: list[Conflict] = field(default_factory=list)
    _entries: list[InstalledFile] = field(default_factory=list)
    """Those that the pins had before the change."""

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
        where = self.copies.place
        for clash in clashes([*others, *new], where):
            if clash.second[0].record_path in moving:
                raise Refusal("pin-conflict", 409, clash.message, clash.hint)
        self._entries = [file for each in (*old, *others) for file in each.files if file.is_entry]
        new = self._with_before(new)
        before, after = claims([*old, *others], where), claims([*new, *others], where)
        # What goes is first, since a folder or an entry may take its place.
        going = [place for place in claims(old, where) if place not in after]
        needed = set() if new else self._still_needed(old, going)
        last = dict(going)
        staying = {path for path, _ in after}
        for place in (*going, *claims(new, where)):
            was = before[place][0] if place in before else None
            try:
                if place in after:
                    self._put(was, after[place][0], restores)
                elif place in needed:
                    self.warnings.append(f"{place[0]} stays, for the entry that you edited")
                elif was is not None:
                    is_last = last[place[0]] == place[1] and place[0] not in staying
                    self._remove(was[1], bool(new), is_last)
            except Unreadable as fault:
                raise fault.refusal(place[0]) from None
        if self._conflicts:
            raise _refusal(self._conflicts)
        self._check_sizes(new)
        stay, folder = {each.record_path: each for each in old}, self.scope.records
        changed = (each for each in new if stay.get(each.record_path) != each)
        return (
            *self._editor.plan,
            *(Write(folder + each.record_path, each.to_bytes()) for each in changed),
            *(Delete(folder + path) for path in stay if path not in moving),
        )

    def _with_before(self, new: Sequence[Instance]) -> list[Instance]:
        """Each entry says how its file was, since any of them may be the last to leave it."""
        arriving = [file for each in new for file in each.files if file.is_entry]
        found = {file.path: self._before(file.path) for file in arriving}
        for file in arriving:
            try:
                if now := self._editor.read(file.path):
                    found[file.path] = found[file.path].joined(file.entry().survey(now.text))
            except Unreadable as fault:
                raise fault.refusal(file.path) from None

        def told(file: InstalledFile) -> InstalledFile:
            return replace(file, before=found[file.path]) if file.is_entry else file

        return [replace(each, files=tuple(map(told, each.files))) for each in new]

    def _before(self, path: str) -> Before:
        return reduce(Before.joined, (f.before for f in self._entries if f.path == path), Before())

    def _still_needed(self, old: Sequence[Instance], going: Collection[Place]) -> set[Place]:
        """The scripts of the hooks and servers that stay because they have been edited."""
        needed, where = set[Place](), self.copies.place
        for instance in () if self.discard_edits else old:
            for entry in (f for f in instance.files if f.is_entry and where(f) in going):
                try:
                    copy = self.copies.of(entry, self._entries)
                except Unreadable as fault:
                    raise fault.refusal(entry.path) from None
                sides = [file for file in instance.files if file.side_file]
                if copy and not copy.has_content(entry):
                    # A script may read or import whatever came with it.
                    atoms = {f.atom for f in sides if f.path.encode() in copy.data}
                    atoms |= {entry.atom} if b"/" in copy.data else set()
                    needed |= {where(file) for file in sides if file.atom in atoms}
        return needed

    def _put(self, was: Claim | None, wanted: Claim, restores: bool) -> None:
        file = wanted[1]
        path, gone = self.copies.place(file)[0], self._gone
        if was is None and (path in gone or is_freed(self.scope, path, gone)):
            self._write(file, self.content(*wanted), file.executable)
            return
        if was is None and file.block is None and os.path.lexists(self.scope.root / path):
            raise taken(file)
        copy = self.copies.of(file, self._entries if was else ())
        if was is None and copy is not None:
            raise taken(file)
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

    def _remove(self, file: InstalledFile, is_update: bool, is_last: bool) -> None:
        copy = self.copies.of(file, self._entries)
        if copy is None:
            return
        if copy.has_content(file) or self.discard_edits:
            self._write(file, None, None)
            if file.is_entry and is_last and self._editor.read(file.path):
                self._editor.change(file.path, self._entry(file).without_preamble)
        elif is_update and file.is_entry:
            keys = ".".join(file.entry().keys)
            message = f"the new release changes or deletes what you edited in {keys}"
            self._conflicts.append(Conflict(file.path, message))
        elif is_update:
            self._conflicts.append(Conflict(file.path, "the new release deletes it"))
        else:
            self.kept.append(file.path)
            # Between markers, the text would be nobody's: in no pin, and in no review either.
            if (name := file.block) is not None and not file.is_entry:
                self._editor.change(file.path, lambda text: unmarked(text, name))

    def _merge(self, copy: Copy, was: Claim, wanted: Claim) -> bytes | None:
        path = wanted[1].path
        if wanted[1].is_entry:
            self._conflicts.append(Conflict(path, f"both sides changed {wanted[1].block}"))
            return None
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
            self._editor.put(path := self.copies.place(file)[0], data, executable)
            if data is None:
                self._gone.add(path)
        elif file.is_entry:
            if self._editor.read(file.path) and self.copies.of(file, self._entries):
                self._editor.change(file.path, self._entry(file).clear)
            if data is not None:
                self._editor.change(file.path, file.entry().add)
        else:
            edit = file.edit((data or b"").decode())
            self._editor.change(file.path, edit.remove if data is None else edit.add)

    def _entry(self, file: InstalledFile) -> Entry:
        return _entry(file, self._entries)._replace(before=self._before(file.path))

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self.scope.root)

    @cached_property
    def copies(self) -> Copies:
        return Copies.on_disk(self.scope)

    @cached_property
    def _gone(self) -> set[str]:
        """The whole files that are deleted."""
        return set()

    def _check_sizes(self, instances: Sequence[Instance]) -> None:
        hosts = ((i.host, f.path) for i in instances for f in i.files if f.block and not f.is_entry)
        for host, path in dict.fromkeys(hosts):
            most, now = host and host.most_instruction_bytes, self._editor.read(path)
            if most and now and (size := len(now.text.encode())) > most * _NEARLY_FULL:
                limit = f"some hosts stop reading it at {most // 1024} KiB"
                self.warnings.append(f"{path} has {size:,} bytes, and {limit}")


def taken(file: InstalledFile) -> Refusal:
    part = ".".join(file.entry().keys) if file.is_entry else f"the block of {file.block}"
    what = f"{part} in {file.path}" if file.block else file.path
    message = f"{what} exists, and no pin of this workspace wrote it"
    return Refusal("path-taken", 409, message, "Move it away, or take another name with --as NAME.")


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
