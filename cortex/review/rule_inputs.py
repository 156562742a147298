"""A change as a governance rule sees it: with every power that it gains, in any file."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from cortex.jsonable import jsonable
from cortex.powers.entries import PowerDiff
from cortex.releases.levels import Level, Rule
from cortex.releases.release import Action
from cortex.review.renames import predecessors
from cortex.versions.change import Change, Diff


def rule_inputs(diff: Diff) -> Iterator[dict[str, Any]]:
    """A file that is no atom's is a change too, and its path is its id."""
    files = (
        Change(file.path, file.path, Action.UPDATE, file.level, None, None, (), ())
        for file in diff.files
    )
    changes = [*diff.changes, *files]
    places = {change.id: change.path for change in reversed(changes)}
    paths = {change.path for change in changes}
    powers: dict[str, PowerDiff] = defaultdict(PowerDiff)
    for name in (each.name for each in fields(PowerDiff)):
        for entry in getattr(diff.powers, name):
            place = entry.path if entry.path in paths else places.get(entry.atom, entry.path)
            getattr(powers[place], name).append(entry)
    changes += [
        Change(p, p, Action.UPDATE, Level.MINOR, None, None, (), ()) for p in powers.keys() - paths
    ]
    renamed = predecessors(diff.changes)
    for change in changes:
        own, reasons = powers[change.path], change.reasons
        # A rule that is retired has a reason of its own, and must not stand in its own way.
        if not {Rule.PRIVILEGE_GAINED, Rule.RULE_CHANGED} & {reason.rule for reason in reasons}:
            gains = (Rule.PRIVILEGE_GAINED.because(None, e.sentence.text()) for e in own.gained)
            reasons = (*gains, *reasons)
        was = renamed.get(change.id)
        more = {
            "powers": own,
            "renamedFrom": was.id if was else None,
            "approved": bool(own.gained or own.unread) and not own.unapproved,
        }
        yield {**jsonable(replace(change, reasons=reasons)), **jsonable(more)}
