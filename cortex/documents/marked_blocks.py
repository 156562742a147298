"""Cortex's marked blocks, in a file that is otherwise the user's."""

import re

from cortex.documents.text import unix_lines
from cortex.problems import Unreadable

BEGIN = "<!-- cortex:begin"
END = "<!-- cortex:end"

_MARKER = re.compile(rf"(?<![^\r\n])({BEGIN}|{END})[ \t]*([\w.-]*)[^\r\n]*(?:\r*\n|\r)?")


def unmarked_lines(text: str) -> list[tuple[int, str]]:
    """The lines outside the blocks, each with its number. A block that never ends is no block."""
    kept: list[tuple[int, str]] = []
    opened_at, follows_block = None, False
    for number, line in enumerate(text.split("\n"), 1):
        if opened_at is None and line.startswith(BEGIN):
            opened_at = len(kept)
        if opened_at is not None and line.startswith(END):
            del kept[opened_at:]
            opened_at, follows_block = None, True
        # A block between two paragraphs must leave one gap, as there was before it came.
        elif line.strip() or not follows_block or (kept and kept[-1][1].strip()):
            kept.append((number, line))
            follows_block = False
    return kept


def defused(text: str) -> str:
    """An atom's text must not be able to close its block, or to open another."""
    return re.sub(r"(?m)^([ \t]*<!--) (cortex:(?:begin|end))", r"\1 quoted \2", unix_lines(text))


def read_block(text: str, name: str) -> str | None:
    found = _find(text, name)
    return text[found[0].end() : found[1].start()] if found else None


def with_block(text: str, name: str, content: str | None) -> str:
    """Set or remove one block. Adding one and removing it again leaves the text as it was."""
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    found = _find(text, name)
    if content is not None:
        inner = unix_lines(content).replace("\n", newline)
        if found:
            return text[: found[0].end()] + inner + text[found[1].start() :]
        begin, end = (f"{marker} {name} -->{newline}" for marker in (BEGIN, END))
        return f"{text}{newline if text else ''}{begin}{inner}{end}"
    if found is None:
        return text
    before, after = text[: found[0].start()], text[found[1].end() :]
    if not before:
        return after.removeprefix(newline)
    is_spare = not after or after.startswith(newline + BEGIN) or before.endswith(newline * 2)
    return (before.removesuffix(newline) if is_spare else before) + after


def unmarked(text: str, name: str) -> str:
    """Take away one block's markers, and leave what is between them."""
    found = _find(text, name)
    if found is None:
        return text
    begin, end = found
    return text[: begin.start()] + text[begin.end() : end.start()] + text[end.end() :]


def _find(text: str, name: str) -> tuple[re.Match[str], re.Match[str]] | None:
    markers = list(_MARKER.finditer(text))
    for begin, end in zip(markers, [*markers[1:], None], strict=False):
        if (begin[1], begin[2]) == (BEGIN, name):
            if end is None or end[1] != END:
                line = text.count("\n", 0, begin.start()) + 1
                hint = f'Put "{END} {name} -->" back where its text ends.'
                raise Unreadable("unclosed-block", f"the block of {name} never ends", line, hint)
            return begin, end
    return None
