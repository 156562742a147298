"""Tells the problems that a change brings from those that were there, wherever they have moved."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from cortex.documents.hidden_text import Hidden, find_hidden
from cortex.documents.text import as_text
from cortex.problems import Finding, Unreadable
from cortex.secrets import Secret, find_secrets
from cortex.versions.state import State

# Line numbers and sizes drift with any edit. A number in a name or between quotes does not.
_FIGURE = re.compile(r'("[^"]*")|(?<![^\s(])[0-9][0-9,]*(?![^\s,:)])')
_NAME = re.compile(r'[^\s,"]+')
# These findings do not say what they found, so one must not pass for another.
_UNQUOTED: dict[str, Callable[[str, str], Sequence[Secret | Hidden]]] = {
    "secret": find_secrets,
    "hidden-text": lambda text, _: find_hidden(text),
}


class _Side:
    def __init__(self, state: State) -> None:
        self.state = state
        self.lines: Callable[[str], list[str]] = cache(self._lines)
        self.evidence: Callable[[str, str], dict[int, str]] = cache(self._evidence)
        self.ids = {path: identifier for identifier, path in state.catalogue.unread.items()}
        self.ids |= {atom.path: atom.id for atom in state.catalogue.outlines.values()}

    def line(self, finding: Finding) -> str:
        return "".join(self.lines(finding.path)[finding.line - 1 : finding.line]).strip()

    def _lines(self, path: str) -> list[str]:
        tree = self.state.tree
        try:
            return (as_text(tree.get(tree.follow(path) or path) or b"") or "").split("\n")
        except Unreadable:
            return []

    def _evidence(self, code: str, path: str) -> dict[int, str]:
        found: dict[int, str] = {}
        if code in _UNQUOTED:
            text = "\n".join(self.lines(path))
            for each in _UNQUOTED[code](text, path):
                found[each.line] = found.get(each.line, "") + text[each.start : each.end]
        return found


def new_problems(
    before: State, known: Sequence[Finding], after: State, found: Sequence[Finding]
) -> list[Finding]:
    """Those of `found` that `known` does not account for. An old problem excuses one at most."""
    known, found = _in_touched_files(before, known, after, found)
    if not (known and found):
        return list(found)
    old, new = _Side(before), _Side(after)
    moves = _moves(old, new, {f.path for f in known}, {f.path for f in found})
    names = moves | {
        old.ids[a]: new.ids[b] for a, b in moves.items() if a in old.ids and b in new.ids
    }

    def identity(side: _Side, finding: Finding) -> Hashable:
        message, path = finding.message, moves.get(finding.path, finding.path)
        # An id that follows its file's name must read the same on both sides.
        message = _NAME.sub(lambda word: names.get(word[0], word[0]), message) if names else message
        evidence = side.evidence(finding.code, finding.path).get(finding.line)
        return finding.code, finding.severity, path, _FIGURE.sub(r"\1", message), evidence

    def with_line(side: _Side, finding: Finding) -> Hashable:
        return identity(side, finding), side.line(finding)

    # Of several alike, the one whose line reads as before is the old one.
    for key in (with_line, identity):
        old_keys, new_keys = [key(old, f) for f in known], [key(new, f) for f in found]
        known, found = _unmatched(known, old_keys, new_keys), _unmatched(found, new_keys, old_keys)
    return list(found)


def _in_touched_files(
    before: State, known: Sequence[Finding], after: State, found: Sequence[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """Both lists, less the files whose content and findings are the same on the two sides."""
    paths = {f.path for f in found} - {f.path for f in set(known).symmetric_difference(found)}
    paths = paths.intersection(before.tree.entries, after.tree.entries)
    paths -= before.tree.links | after.tree.links
    old, new = before.tree.blob_ids(paths), after.tree.blob_ids(paths)
    same = {path for path in paths if old[path] and old[path] == new[path]}
    return [f for f in known if f.path not in same], [f for f in found if f.path not in same]


def _unmatched(
    findings: Sequence[Finding], keys: Sequence[Hashable], others: Iterable[Hashable]
) -> list[Finding]:
    spare, left = Counter(others), []
    for finding, key in zip(findings, keys, strict=True):
        spare[key] -= 1
        if spare[key] < 0:
            left.append(finding)
    return left


def _moves(old: _Side, new: _Side, old_paths: set[str], new_paths: set[str]) -> dict[str, str]:
    """Where the faulty files that are gone went: by id, by content, or else by shared lines."""
    gone = sorted(old_paths - new.state.tree.entries.keys())
    come = sorted(new_paths - old.state.tree.entries.keys())
    moves = {}
    marks: tuple[Callable[[_Side, str], str], ...] = (
        lambda side, path: side.ids.get(path, ""),
        lambda side, path: "\n".join(side.lines(path)),
        _blob,
    )
    for mark in marks if gone and come else ():
        arrivals: dict[str, list[str]] = {}
        for path in come:
            arrivals.setdefault(mark(new, path), []).append(path)
        for path in gone:
            if (value := mark(old, path)) and arrivals.get(value):
                moves[path] = arrivals[value].pop(0)
        gone, come = [p for p in gone if p not in moves], sorted({*come} - {*moves.values()})
    contents = {path: set(new.lines(path)) - {""} for path in come}
    for path in gone:
        lines = set(old.lines(path)) - {""}
        shares = (
            (len(lines & held) / max(len(lines), len(held), 1), p) for p, held in contents.items()
        )
        share, best = max(shares, default=(0.0, ""))
        if share >= 0.5:
            moves[path] = best
            del contents[best]
    return moves


def _blob(side: _Side, path: str) -> str:
    """For a file that is not text."""
    tree = side.state.tree
    return (tree.blob_ids([path])[path] or "") if path in tree.entries else ""
