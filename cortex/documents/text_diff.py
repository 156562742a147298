"""Diffs of lines and of words, in a time that grows with the length and not with its square."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from enum import Enum, auto
from typing import Any, NamedTuple

_WINDOW = 200
_Run = tuple[int, int, int]
"""Where a run of equal items starts in each sequence, and its length."""

# A version, a date or a file's name is one word: in pieces, 1.2.3 to 2.0.0 would read "1.2.30.0".
_TOKEN = re.compile(r"\w+(?:\.\w+|(?<=\d)[-+,:]\w+)*|[ \t]+|.", re.DOTALL)
# Past this size, aligning words no longer helps a reader.
_MAX_TOKENS = 3000
_REWRITTEN = 0.4


class Alignment(SequenceMatcher[Any]):
    """difflib is given only short stretches: those between items that each side has once."""

    def __init__(
        self,
        old: Sequence[Hashable],
        new: Sequence[Hashable],
        is_junk: Callable[[Any], bool] | None = None,
    ) -> None:
        self.a, self.b, self.opcodes = old, new, None
        runs: list[list[int]] = []
        for a, b, size in _runs(old, new, is_junk):
            if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (a, b):
                runs[-1][2] += size
            elif size:
                runs.append([a, b, size])
        self.matching_blocks = [*map(Match._make, runs), Match(len(old), len(new), 0)]


def _runs(
    old: Sequence[Hashable], new: Sequence[Hashable], is_junk: Callable[[Any], bool] | None
) -> Iterator[_Run]:
    a = b = 0
    anchors = _anchors(old, new) if max(len(old), len(new)) > _WINDOW else []
    for end_a, end_b in [*anchors, (len(old), len(new))]:
        while a < end_a and b < end_b:
            first, second = old[a : min(end_a, a + _WINDOW)], new[b : min(end_b, b + _WINDOW)]
            if first == second:
                found = [Match(0, 0, len(first))]
            elif set(first).isdisjoint(second):
                found = []
            else:
                matcher = SequenceMatcher(is_junk, first, second, autojunk=False)
                found = matcher.get_matching_blocks()[:-1]
            yield from ((a + i, b + j, size) for i, j, size in found)
            # Going on from the last match keeps the two in step after an insertion.
            i, j, size = found[-1] if found else (0, 0, 0)
            is_in_step = max(i, j) + size >= _WINDOW // 2
            a, b = (a + i + size, b + j + size) if is_in_step else (a + _WINDOW, b + _WINDOW)
        if end_a < len(old):
            yield end_a, end_b, 1
        a, b = end_a + 1, end_b + 1


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest series of items that each side has once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: b for b, item in enumerate(new) if in_new[item] == in_old[item] == 1}
    pairs = [(a, places[item]) for a, item in enumerate(old) if item in places]
    ends: list[int] = []
    lengths = []
    for _, b in pairs:
        lengths.append(length := bisect_left(ends, b))
        ends[length : length + 1] = [b]
    series, wanted = [], len(ends) - 1
    for pair, length in zip(pairs[::-1], lengths[::-1], strict=True):
        if length == wanted:
            series.append(pair)
            wanted -= 1
    return series[::-1]


def unified_diff(old: Sequence[str], new: Sequence[str], path: str) -> Iterator[str]:
    """With two lines of context."""
    for number, group in enumerate(Alignment(old, new).get_grouped_opcodes(2)):
        if number == 0:
            yield from (f"--- {path}", f"+++ {path}")
        first, last = group[0], group[-1]
        yield f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@"
        for tag, a, end_a, b, end_b in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[a:end_a])
            yield from ("+" + line for line in new[b:end_b] if tag != "equal")


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class Edit(Enum):
    SAME = auto()
    REMOVED = auto()
    ADDED = auto()


class Piece(NamedTuple):
    edit: Edit
    text: str


def word_diff(old: str, new: str, context: int = 0) -> Iterator[list[Piece]]:
    """One list of pieces for each run of changed lines, with `context` lines round it."""
    before, after = (
        [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
        for text in (old, new)
    )
    matcher = Alignment(before, after)
    for group in matcher.get_grouped_opcodes(context) if old != new else ():
        pieces = [
            piece
            for _, a, b, c, d in group
            for piece in _words("".join(before[a:b]), "".join(after[c:d]))
            if piece.text
        ]
        if any(piece.edit is not Edit.SAME for piece in pieces):
            yield pieces


def _words(old: str, new: str) -> Iterator[Piece]:
    if old == new:
        yield Piece(Edit.SAME, old)
        return
    if old.endswith("\n") and new.endswith("\n") and "\n\n" not in (old[-2:], new[-2:]):
        # The matcher never anchors on white space, so it would call the last line end changed.
        yield from _words(old[:-1], new[:-1])
        yield Piece(Edit.SAME, "\n")
        return
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) <= _MAX_TOKENS:
        matcher = Alignment(before, after, str.isspace)
        if matcher.ratio() >= _REWRITTEN:
            for tag, a, b, c, d in matcher.get_opcodes():
                yield Piece(Edit.SAME if tag == "equal" else Edit.REMOVED, "".join(before[a:b]))
                yield Piece(Edit.ADDED, "" if tag == "equal" else "".join(after[c:d]))
            return
    yield Piece(Edit.REMOVED, old)
    yield Piece(Edit.ADDED, new)
