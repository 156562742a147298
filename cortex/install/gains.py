"""What an install or an update lets agents do, as the review would tell it."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from cortex.model.atom import Atom
from cortex.powers.entries import Entry, PowerDiff
from cortex.powers.formats import read_powers
from cortex.powers.power import Kind, Power
from cortex.problems import Unreadable
from cortex.releases.levels import Reason, Rule
from cortex.releases.release import Release
from cortex.review.powers import add_changes
from cortex.review.report import Report
from cortex.sources.source import Source
from cortex.versions.change import describe
from cortex.versions.classifier import detect_change_type


def arrival(upstream: Source, releases: Iterable[Release]) -> tuple[Entry, ...]:
    entries: list[Entry] = []
    for release in {each.id: each for each in releases}.values():
        atom = upstream.history.atom(release)
        own = _gains(None, atom, detect_change_type(None, atom).reasons)
        if atom.dialect.members:
            # These say only that a file is run, which its hook or its server says better.
            own = [entry for entry in own if entry.kind != Kind.PROGRAM]
        entries += (*_plugin_gains(None, atom), *own)
    return tuple(dict.fromkeys(entries))


def content_reasons(old: Atom | None, new: Atom) -> Iterator[Reason]:
    """Why two contents differ. What is gained or unread is major, whoever says otherwise."""
    reasons = detect_change_type(old, new).reasons
    is_told = any(reason.rule == Rule.PRIVILEGE_GAINED for reason in reasons)
    untold = (entry for entry in _gains(old, new, reasons) if entry.reason or not is_told)
    for entry in (*_plugin_gains(old, new), *untold):
        yield Rule.PRIVILEGE_GAINED.because(None, entry.sentence.text().rstrip("."))
    yield from reasons


def _gains(old: Atom | None, new: Atom, reasons: Sequence[Reason]) -> list[Entry]:
    found = PowerDiff()
    if change := describe(old, new, reasons, None):
        add_changes(found, [change])
    return found.unapproved


def _plugin_gains(old: Atom | None, new: Atom) -> list[Entry]:
    """Those of the hooks and servers that are in a plugin's side files."""
    found, before = PowerDiff(), _side_powers(old) if old else {}
    for path, (defaults, powers) in _side_powers(new).items():
        was = before[path][1] if path in before else defaults
        Report(found, path, new.id, new.id).compare(was, powers)
    return found.unapproved


def _side_powers(atom: Atom) -> dict[str, tuple[list[Power], list[Power]]]:
    """By path, those that hold with no such file, and the file's."""
    found = {}
    for file in atom.source.side_files if atom.dialect.members else ():
        if settings := atom.dialect.side_settings(file.path, atom.fields):
            with contextlib.suppress(Unreadable):
                data = atom.source.read_side_file(file) or b""
                powers = read_powers(settings, data, file.path)
                found[atom.source.side_path(file)] = settings.defaults, powers
    return found
