"""What an install or an update lets agents do, as the review would tell it."""

from collections.abc import Iterable, Iterator

from cortex.model.atom import Atom
from cortex.powers.entries import Entry, PowerDiff
from cortex.releases.levels import Reason, Rule
from cortex.releases.release import Release
from cortex.review.powers import add_changes
from cortex.sources.source import Source
from cortex.versions.change import describe
from cortex.versions.classifier import detect_change_type


def arrival(upstream: Source, releases: Iterable[Release]) -> tuple[Entry, ...]:
    atoms = (upstream.history.atom(each) for each in {r.id: r for r in releases}.values())
    return tuple(dict.fromkeys(entry for atom in atoms for entry in _gains(None, atom)[1]))


def content_reasons(old: Atom | None, new: Atom) -> Iterator[Reason]:
    """Why two contents differ. What is gained or unread is major, whoever says otherwise."""
    reasons, entries = _gains(old, new)
    is_told = any(reason.rule == Rule.PRIVILEGE_GAINED for reason in reasons)
    yield from reasons
    for entry in entries:
        if entry.reason or not is_told:
            yield Rule.PRIVILEGE_GAINED.because(None, entry.sentence.text().rstrip("."))


def _gains(old: Atom | None, new: Atom) -> tuple[tuple[Reason, ...], list[Entry]]:
    found, reasons = PowerDiff(), detect_change_type(old, new).reasons
    if change := describe(old, new, reasons, None):
        add_changes(found, [change])
    return reasons, found.unapproved
