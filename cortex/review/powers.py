"""What a change lets agents do, and what they may do today."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cortex.catalogue.projects import installed_paths
from cortex.hosts.files import is_in_host_folder
from cortex.powers.entries import Entry, PowerDiff, Powers
from cortex.powers.power import Effect, Kind, diff
from cortex.powers.sentences import Tense
from cortex.problems import Unreadable
from cortex.review.atom_powers import add_change, granted, report_on
from cortex.review.file_powers import FileReview
from cortex.review.report import Report
from cortex.review.survey import Survey
from cortex.versions.change import Diff
from cortex.versions.script_rules import script_diff, side_program
from cortex.versions.state import State

_OF_AGENTS = re.compile(r"(?i)skill|agent|plugin|hook|prompt|rules")


def with_powers(
    changes: Diff,
    old: State,
    new: State,
    paths: list[str],
    submodules: Sequence[str],
    is_since_releases: bool = False,
) -> Diff:
    """Since the releases, `old` is HEAD, and an atom may have changed before that commit."""
    found = PowerDiff()
    for tree in (old.tree, new.tree) if len(paths) > 1 else ():
        tree.prefetch(path for path in paths if path in tree.entries and not path.endswith(".md"))
    installed = installed_paths(new.tree) | installed_paths(old.tree)
    review = FileReview(found, old, new, frozenset(installed))
    review.judge(paths, {change.id: change.level for change in changes.changes})
    for path in submodules:
        if is_in_host_folder(f"{path}/") or _OF_AGENTS.search(path):
            Report(found, path, None, path).unread("it is a submodule, and its commit moved")
    judged = review.judged
    if is_since_releases:
        judged = judged & {entry.path for entry in found.gained}
    for change in changes.changes:
        add_change(found, change, judged)
    lists = found.gained, found.narrowed, found.changed_code, found.unread
    powers = PowerDiff(*(list(dict.fromkeys(entries)) for entries in lists))
    return replace(changes, powers=powers, files=tuple(review.files))


def powers_today(state: State, identifiers: Sequence[str]) -> Powers:
    """Of these atoms and what they use, or of the whole workspace."""
    catalogue, survey, found = state.catalogue, Survey(state), PowerDiff()
    named = catalogue.dependencies(catalogue.get(each).id for each in identifiers)
    outlines = [o for o in catalogue.outlines.values() if not named or o.id in named]
    owners = {path: outline.id for outline in outlines for path in outline.paths}

    def is_wanted(path: str) -> bool:
        return path in owners if named else not state.settings.excludes(path)

    held: list[Entry] = []
    for path, file in survey.settings_files.items():
        report = Report(found, path, owners.get(path), file.host, False)
        try:
            powers = survey.settings(path, file) if is_wanted(path) else []
        except Unreadable as fault:
            report.unread(fault.message, fault.line)
            continue
        beyond = diff(file.defaults, [power for power in powers if power.kind is Kind.MODE]).gained
        for power in (power for power in powers if power.effect is Effect.ALLOW and power.line):
            if power.kind is Kind.UNREAD:
                report.unread(power.subject, power.line)
            elif power.kind is not Kind.MODE or power in beyond:
                held += [report.entry(power, Tense.HELD), *report.abilities(power)]
    programs = {path: survey.program(path) for path in filter(is_wanted, survey.programs)}
    for atom in (catalogue.atoms[outline.id] for outline in outlines):
        report = report_on(atom, found)
        is_settings = atom.path in survey.settings_files and not atom.path.endswith(".md")
        for power in () if is_settings else granted(atom):
            held += [report.entry(power, Tense.HELD), *report.abilities(power)]
        programs |= {
            atom.source.side_path(f): side_program(atom, f) for f in atom.source.side_files
        }
    for path, program in programs.items():
        report = Report(found, path, owners.get(path), path)
        if program and program.unread:
            report.unread(program.unread, program.script.broken_at or 1)
        abilities = script_diff([], program.powers(path)).gained if program else ()
        held += [report.entry(power, Tense.HELD) for power in abilities]
    order = {kind.value: position for position, kind in enumerate(Kind)}
    held.sort(key=lambda entry: (order[entry.kind or ""], entry.path, entry.line))
    return Powers(tuple(dict.fromkeys(held)), tuple(found.unread))
