"""What a change lets agents do, and what they may do today."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from cortex.catalogue.projects import installed_paths
from cortex.hosts.files import project_of
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Atom
from cortex.powers.entries import Entry, PowerDiff, Powers
from cortex.powers.power import EVERYTHING, Effect, Kind, Power, diff
from cortex.powers.sentences import Tense
from cortex.problems import Unreadable
from cortex.releases.levels import Level
from cortex.releases.release import Action
from cortex.review.atom_powers import add_change, granted, has_a_shell_by_default, report_on
from cortex.review.file_powers import FileReview
from cortex.review.places import changes_reach, linked_atoms, linked_changes, moved_atoms
from cortex.review.renames import predecessors
from cortex.review.report import Report
from cortex.review.survey import Survey
from cortex.review.unlisted import unlisted_changes
from cortex.versions.change import Change, Diff, FileChange, describe, sides
from cortex.versions.classifier import detect_change_type
from cortex.versions.script_rules import script_diff, side_program
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.powers.scripts.reader import Program


def with_powers(
    result: Diff, old: State, new: State, paths: list[str], is_since_releases: bool = False
) -> Diff:
    """Since the releases, `old` is HEAD, and an atom may have changed before that commit."""
    found = PowerDiff()
    for tree in (old.tree, new.tree) if len(paths) > 1 else ():
        tree.prefetch(path for path in paths if path in tree.entries and not path.endswith(".md"))
    unlisted = [*unlisted_changes(old, new, paths), *linked_changes(old, new, paths)]
    reviewed = {
        path for change in unlisted for atom in sides(change) if atom for path in _files(atom)
    }
    installed = installed_paths(new.tree) | installed_paths(old.tree)
    review = FileReview(found, old, new, frozenset(reviewed | installed))
    review.judge(paths, result.changes)
    judged = review.judged
    if is_since_releases:
        judged = judged & {entry.path for entry in found.gained}
    # A pin's change would say again what its files' does.
    changes = [c for c in result.changes if not (c.projects and c.path in reviewed)]
    for group in (changes, unlisted):
        add_changes(found, group, judged, partial(_is_in_place, old, new))
    moves = [_add_move(found, *pair, judged) for pair in moved_atoms(old, new, paths)]
    files = [*review.files, *moves]
    told = {change.path for change in result.changes} | {file.path for file in files}
    others = [
        FileChange(c.path, c.level, c.reasons[0].message) for c in unlisted if c.path not in told
    ]
    return replace(
        result, powers=result.powers.joined(found), files=(*result.files, *files, *others)
    )


def _is_in_place(old: State, new: State, was: Atom, now: Atom) -> bool:
    return not changes_reach(old.tree, was.path, new.tree, now.path)


def _add_move(found: PowerDiff, was: Atom, now: Atom, judged: Container[str]) -> FileChange:
    """It is as if it had been removed from the one project, and were new to the other."""
    mark = len(found.gained)
    for old, new in ((was, None), (None, now)):
        change = describe(old, new, detect_change_type(old, new).reasons, None)
        if change and project_of(change.path) is not None:
            add_change(found, change, judged)
    level = Level.MAJOR if len(found.gained) > mark else Level.MINOR
    return FileChange(now.path, level, f"it moved from {was.path}, which changes who loads it")


def add_changes(
    found: PowerDiff,
    changes: Sequence[Change],
    judged: Container[str] = (),
    is_in_place: Callable[[Atom, Atom], bool] = lambda was, now: True,
) -> None:
    atoms = {change.id: new for change in changes if (new := sides(change)[1])}
    renamed = {i: was for i, was in predecessors(changes).items() if is_in_place(was, atoms[i])}
    gone = {atom.id for atom in renamed.values()}
    for change in changes:
        if change.action is not Action.DELETE or change.id not in gone:
            add_change(found, change, judged, renamed.get(change.id))


def _files(atom: Atom) -> list[str]:
    return [atom.path, *map(atom.source.side_path, atom.source.side_files)]


class _Gist(NamedTuple):
    """What is told of a program. Its text need not be held."""

    abilities: Sequence[Power]
    unread: str | None
    line: int


def _gist(program: "Program | None", path: str) -> _Gist | None:
    if program is None:
        return None
    abilities = script_diff([], program.powers(path)).gained
    return _Gist(abilities, program.unread, program.script.broken_at or 1)


def powers_today(state: State, identifiers: Sequence[str]) -> Powers:
    """Of these atoms and what they use, or of the whole workspace."""
    catalogue, survey, found = state.catalogue, Survey(state), PowerDiff()
    named = catalogue.dependencies(catalogue.get(each).id for each in identifiers)
    outlines = [o for o in catalogue.outlines.values() if not named or o.id in named]
    owners = {path: outline.id for outline in outlines for path in outline.paths}

    def is_wanted(path: str) -> bool:
        return path in owners if named else not state.settings.excludes(path)

    held: list[Entry] = []
    agents = {each.path for each in outlines if DIALECTS[each.dialect].form}
    settings = {path: file for path, file in survey.settings_files.items() if path not in agents}
    for path, table in settings.items():
        report = Report(found, path, owners.get(path), table.host, False)
        try:
            powers = survey.settings(path, table) if is_wanted(path) else []
        except Unreadable as fault:
            report.unread(fault.message, line=fault.line)
            continue
        beyond = diff(table.defaults, [power for power in powers if power.kind is Kind.MODE]).gained
        for power in (power for power in powers if power.effect is Effect.ALLOW and power.line):
            if power.kind is Kind.UNREAD:
                report.unread(power.subject, line=power.line)
            elif power.kind is not Kind.MODE or power in beyond:
                held += [report.entry(power, Tense.HELD), *report.abilities(power)]
    programs = {p: _gist(survey.program(p), p) for p in filter(is_wanted, survey.programs)}
    linked = () if named else linked_atoms(state)
    for atom in chain((catalogue.atoms[outline.id] for outline in outlines), linked):
        report = report_on(atom, found)
        if atom.path not in settings:
            report.compare((), [power for power in atom.powers if power.kind is Kind.UNREAD])
            for power in granted(atom):
                held += [report.entry(power, Tense.HELD), *report.abilities(power)]
        if has_a_shell_by_default(atom):
            held.append(
                report.entry(Power(Kind.SHELL, EVERYTHING, Effect.ALLOW, "tools"), Tense.HELD)
            )
        for file in atom.source.files.values():
            owners.setdefault(path := atom.source.side_path(file), atom.id)
            programs[path] = _gist(side_program(atom, file), path)
    for path, gist in ((path, gist) for path, gist in programs.items() if gist):
        report = Report(found, path, owners.get(path), path)
        if gist.unread:
            report.unread(gist.unread, line=gist.line)
        held += [report.entry(power, Tense.HELD) for power in gist.abilities]
    order = {kind.value: position for position, kind in enumerate(Kind)}
    held.sort(key=lambda entry: (order[entry.kind or ""], entry.path, entry.line))
    return Powers(tuple(dict.fromkeys(held)), tuple(found.unread))
