"""Markdown that is safe to post. Users' text is only ever code, where no markup means anything."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cortex.documents.hidden_text import find_hidden
from cortex.secrets import redact

_INVISIBLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# GitHub notifies nobody from code, but bots take orders from the raw text. A package's scope stays.
_MENTION = re.compile(r"(?<![A-Za-z0-9/])@(?=[A-Za-z0-9])(?![\w.-]{1,100}/\w)")
# GitHub's parser stops counting a long row of backticks, so no delimiter could outnumber it.
_LONG_ROW = re.compile(r"(`{12})`+")
_ROW = re.compile(r"`+")
_OMISSION_BYTES = 40
# GitHub takes 65,536 characters. The rest is for whatever a workflow puts round the comment.
_COMMENT_BYTES = 65_000


def code(text: str, most: int = 500) -> str:
    content = _inert(re.sub(r"[ \t\n]+", " ", text).strip(" "), most)
    ticks = _delimiter(content, 1)
    gap = " " if "`" in content or not content else ""
    return f"{ticks}{gap}{content}{gap}{ticks}"


def fenced(lines: Iterable[str], language: str, most: int, most_in_line: int) -> str:
    kept: list[str] = []
    for line in lines:
        if most <= 0:
            kept.append("… the rest is left out")
            break
        kept.append(_inert(line, most_in_line))
        most -= size(kept[-1]) + 1
    content = "\n".join(kept)
    fence = _delimiter(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"


def size(text: str) -> int:
    """In bytes, which is never less than however a host counts characters."""
    return len(text.encode())


@dataclass
class Section:
    title: str
    share: float
    """The part of the room that it is sure of."""
    items: Sequence[str]
    opening: str = ""
    separator: str = "\n"
    shown: int = field(default=0, init=False)

    @property
    def frame(self) -> str:
        return f"\n\n### {self.title}\n\n{self.opening}"

    def take(self, room: float) -> int:
        """Show as many more items as fit, and say how much room they took."""
        used = 0
        for item in self.items[self.shown :]:
            if used + (needed := size(item + self.separator)) > room:
                break
            used, self.shown = used + needed, self.shown + 1
        return used

    @property
    def text(self) -> str:
        left = len(self.items) - self.shown
        text = (self.frame + self.separator.join(self.items[: self.shown])).rstrip()
        return text + (f"\n\n… and {left:,} more." if left else "")


def fitted(head: str, sections: Sequence[Section], apology: str) -> str:
    """Whole items only, so that a cut never opens code. Spare room goes to the first sections."""
    sections = [section for section in sections if section.items]
    frames = sum(size(section.frame) + _OMISSION_BYTES for section in sections)
    room = _COMMENT_BYTES - size(f"{head}\n\n{apology}\n") - frames
    room -= sum([section.take(room * section.share) for section in sections])
    for section in sections:
        room -= section.take(room)
    is_cut = any(section.shown < len(section.items) for section in sections)
    return head + "".join(s.text for s in sections) + (f"\n\n{apology}" if is_cut else "")


def _inert(text: str, most: int) -> str:
    shown = text if len(text) <= most else redact(text[: 2 * most])[: most + 1]
    for hidden in reversed(find_hidden(shown)):
        run = shown[hidden.start : hidden.end]
        shown = shown[: hidden.start] + _spelt_out(run) + shown[hidden.end :]
    shown = _INVISIBLE.sub(lambda found: _spelt_out(found[0]), shown)
    shown = _LONG_ROW.sub(r"\1…", shown if len(shown) <= most else shown[: most - 1] + "…")
    return _MENTION.sub("＠", shown)


def _spelt_out(characters: str) -> str:
    return "".join(f"<U+{ord(character):04X}>" for character in characters)


def _delimiter(content: str, least: int) -> str:
    return "`" * max([least, *(len(row) + 1 for row in _ROW.findall(content))])
