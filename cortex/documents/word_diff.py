"""The words that differ between two texts, for any door to mark in its own way."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from cortex.documents.alignment import Alignment

_TOKEN = re.compile(r"\w+|[ \t]+|.", re.DOTALL)
# Past this size, aligning words no longer helps a reader.
_MAX_TOKENS = 3000
_REWRITTEN = 0.4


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
