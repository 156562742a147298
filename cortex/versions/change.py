"""One atom's change: what it was, what it is, and how much that matters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from cortex.documents.settings import SettingsChange
from cortex.limits import DOCUMENT
from cortex.model.atom import Atom
from cortex.model.source import shown_text
from cortex.powers.entries import PowerDiff
from cortex.problems import Finding
from cortex.releases.levels import Level, Reason, Rule, order, parse_version
from cortex.releases.release import Action, Yank
from cortex.storage.spool import stowable
from cortex.versions.classifier import Classification, FieldChange, field_changes
from cortex.versions.script_rules import compared_files


@dataclass(frozen=True, slots=True)
class ProjectPin:
    project: str
    version: str


@stowable("fields")
@dataclass(frozen=True, slots=True)
class Change:
    id: str
    path: str
    action: Action
    level: Level
    from_: str | None
    to: str | None
    """The version that it has or will get. None for an atom that `bump` leaves out."""
    reasons: tuple[Reason, ...]
    fields: tuple[FieldChange, ...]
    affects: tuple[str, ...] = ()
    """The ids of the atoms that use it, at any remove."""
    projects: tuple[ProjectPin, ...] = ()
    """The projects of this workspace that have installed it, alone or with an atom that uses it."""
    _old: Atom | None = field(default=None, repr=False, compare=False)
    _new: Atom | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class FileChange:
    """A change to a file that a host loads, where no atom's change tells of it."""

    path: str
    level: Level
    message: str
    texts: tuple[str, str] | None = field(default=None, repr=False)
    """Before and after, if they may be shown."""


@dataclass(frozen=True, slots=True)
class Diff:
    changes: tuple[Change, ...]
    problems: tuple[Finding, ...] = ()
    """Errors that the new side brings. A file that cannot be read is here, and in no change."""
    yanks: tuple[Yank, ...] = ()
    """The releases that the new side withdraws, where two sides are compared."""
    powers: PowerDiff = field(default_factory=PowerDiff)
    files: tuple[FileChange, ...] = ()
    settings: tuple[SettingsChange, ...] = ()
    """What changes in `cortex.yml` for later reviews. This one went by the old side's."""

    def reaches(self, level: Level) -> bool:
        levels = [change.level for change in self.changes] + [file.level for file in self.files]
        return any(each.rank >= level.rank for each in levels)


def describe(
    old: Atom | None, new: Atom | None, reasons: Iterable[Reason], version: str | None
) -> Change | None:
    """The change from `version`, with no new version yet. None if there is no reason for one."""
    atom, judged = new or old, Classification.of(reasons)
    if atom is None or judged.level is None:
        return None
    action = Action.CREATE if old is None else Action.UPDATE if new else Action.DELETE
    fields = field_changes(old, new)
    return Change(
        atom.id,
        atom.path,
        action,
        judged.level,
        version,
        None,
        judged.reasons,
        fields,
        _old=old,
        _new=new,
    )


def sides(change: Change) -> tuple[Atom | None, Atom | None]:
    """The atom before and after. They are private on `Change`, since `Atom` is not public."""
    return change._old, change._new


def side_file_texts(change: Change, added: bool = False) -> Iterator[tuple[str, str, str]]:
    """The path, old text and new text of each edited side file whose two texts are to be had.

    With `added`, a new file counts too, as does one whose old text this clone lacks.
    """
    for path, contents in _edited_side_files(change, added):
        first, second = (shown_text(data, path) for data in contents)
        if second is not None and (added or first is not None) and not _is_too_large(contents):
            yield path, first or "", second


def too_large_to_show(change: Change) -> list[str]:
    return [path for path, contents in _edited_side_files(change, True) if _is_too_large(contents)]


def _is_too_large(contents: Iterable[bytes | None]) -> bool:
    return any(len(data or b"") > DOCUMENT.size for data in contents)


def _edited_side_files(change: Change, added: bool) -> Iterator[tuple[str, Iterable[bytes | None]]]:
    old, new = sides(change)
    before, after = compared_files(old, new)
    for path, file in after.items():
        was = before.get(path)
        if new and (was.sha256 != file.sha256 if was else added):
            earlier = old.source.read_side_file(was) if old and was else None
            yield new.source.side_path(file), (earlier, new.source.read_side_file(file))


def changed_texts(change: Change) -> Iterator[tuple[str, str, str]]:
    """The atom's own file and its new or edited side files, as `side_file_texts` gives them."""
    old, new = (atom.source.document.text if atom else "" for atom in sides(change))
    if old != new:
        yield change.path, old, new
    yield from side_file_texts(change, added=True)


def with_all_used(atoms: Iterable[Atom]) -> list[Atom]:
    """These atoms, and those that they are linked to at any remove, each once."""
    found: dict[int, Atom] = {}
    waiting = list(atoms)
    while waiting:
        if id(atom := waiting.pop()) not in found:
            found[id(atom)] = atom
            waiting += [use.target for use in atom.uses if use.target]
    return list(found.values())


def raised(change: Change, level: Level, message: str) -> Change:
    if level.rank <= change.level.rank:
        return change
    reason = Rule.LEVEL_RAISED.because(None, message, level)
    return replace(change, level=level, reasons=(reason, *change.reasons))


def dependency_reason(identifier: str, old: str | None, new: str | None, level: Level) -> Reason:
    message = f"{identifier} {old} → {new}" if old and new else f"{identifier} changed"
    return Rule.DEPENDENCY_CHANGED.because(None, message, level)


def declared_version(atom: Atom | None) -> str | None:
    if atom is None:
        return None
    versions = filter(None, map(parse_version, atom.source.declared_versions.values()))
    return max(versions, key=order, default=None)


def in_review_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(changes, key=lambda change: (-change.level.rank, change.id)))
