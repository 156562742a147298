"""Finds the atoms that come in the place of one that goes, under another name."""

from collections import defaultdict
from collections.abc import Sequence

from cortex.model.atom import Atom
from cortex.versions.change import Change, sides

_MOST_COMPARED = 40_000
_SHARE_OF_LINES = 0.6


def predecessors(changes: Sequence[Change]) -> dict[str, Atom]:
    """By the id of the new atom. Each old one is taken once, so that no power is doubled."""
    pairs = list(map(sides, changes))
    gone = [old for old, new in pairs if old and not new and not old.dialect.is_settings]
    come = [new for old, new in pairs if new and not old] if gone else []
    by_text = defaultdict(list)
    for old in gone if come else ():
        by_text[old.dialect, old.kind, old.body].append(old)
    found = {}
    for new in come:
        if new.body and (same := by_text.get((new.dialect, new.kind, new.body))):
            found[new.id] = same.pop(0)
    left = {old.id: (old, _lines(old)) for same in by_text.values() for old in same}
    for new in come if len(left) * len(come) <= _MOST_COMPARED else ():
        lines = _lines(new) if new.id not in found else set()
        shares = (
            (len(lines & theirs) / max(len(lines), len(theirs), 1), identifier)
            for identifier, (old, theirs) in left.items()
            if (old.dialect, old.kind) == (new.dialect, new.kind)
        )
        share, best = max(shares, default=(0.0, ""))
        if share >= _SHARE_OF_LINES:
            found[new.id], _ = left.pop(best)
    return found


def _lines(atom: Atom) -> set[str]:
    return set(map(str.strip, atom.body.split("\n"))) - {""}
