"""Merges a header key by key, where git would see a conflict in any two adjacent lines."""

import re
from itertools import pairwise

from cortex.documents.document import parse_document
from cortex.problems import Unreadable
from cortex.storage.merging import Merge, merge_texts

_ITEM = re.compile(r" *- \S.*\n")


def merge_documents(base: str, ours: str, theirs: str) -> Merge:
    """Every line stays as one of the sides wrote it, and the keys keep our order."""
    parts = [part for text in (base, ours, theirs) if (part := _parts(text))]
    if len(parts) < 3:
        return merge_texts(base, ours, theirs)
    openings, entries, bodies = zip(*parts, strict=True)
    keys = dict.fromkeys([*entries[1], *entries[2]])
    pieces = [
        merge_texts(*openings),
        *(_merge_entry(*(each.get(key, "") for each in entries)) for key in keys),
        merge_texts(*bodies),
    ]
    merged = Merge("".join(p.text for p in pieces), sum(p.conflicts for p in pieces))
    return merged if merged.conflicts or _parts(merged.text) else merge_texts(base, ours, theirs)


def _parts(text: str) -> tuple[str, dict[str, str], str] | None:
    """What comes before the first key, each key's lines, and the rest. None if it is not so."""
    try:
        header = parse_document(text).header
    except Unreadable:
        return None
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    starts = sorted((header.line(key) - 1, key) for key in header.fields)
    marks = [*(start for start, _ in starts), header.first_line - 1 + header.text.count("\n")]
    if not starts or any(start >= end for start, end in pairwise(marks)):
        return None
    entries = {
        key: "".join(lines[start:end]) for (start, key), end in zip(starts, marks[1:], strict=True)
    }
    return "".join(lines[: marks[0]]), entries, "".join(lines[marks[-1] :])


def _merge_entry(base: str, ours: str, theirs: str) -> Merge:
    """In a list with an item on each line, what either side added or took out is kept so."""
    merge = merge_texts(base, ours, theirs)
    old, mine, other = lists = [text.splitlines(keepends=True) for text in (base, ours, theirs)]
    if not merge.conflicts or not all(len(lines) > 1 for lines in lists):
        return merge
    items = [line for lines in lists for line in lines[1:]]
    is_plain = all(map(_ITEM.fullmatch, items)) and len({x.index("-") for x in items}) == 1
    # An item that is gone from both may have been edited by both.
    if not is_plain or not old[0] == mine[0] == other[0] or set(old) - {*mine, *other}:
        return merge
    kept = [line for line in mine if line in other or line not in old]
    return Merge("".join([*kept, *(x for x in other if x not in old and x not in mine)]), 0)
