"""Finds characters that an agent reads and a reviewer cannot see.

## Hidden text

- Bidirectional controls (U+202A to U+202E, U+2066 to U+2069) and tag characters (U+E0000 to
  U+E007F) are errors.
- Zero-width characters, direction marks, and three or more variation selectors in a row are
  warnings.
- What writing needs is no finding: joiners in emoji and in Persian, Arabic or Indic words,
  direction marks near right-to-left text, word breaks in Thai or Khmer, the flags of England,
  Scotland and Wales, and a byte-order mark at the start.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

# These patterns are slow to compile, so that waits for a text that is not ASCII.
_BIDI = "\u202a-\u202e\u2066-\u2069"
_TAGS = "\U000e0000-\U000e007f"
_ZERO_WIDTH = "\u061c\u180e\u200b-\u200f\u2060-\u2064\ufeff"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ANY = f"[{_BIDI}{_TAGS}{_ZERO_WIDTH}{_SELECTORS}]+"
# One variation selector picks a glyph. A row of them can only carry data.
_RUN = (
    f"(?P<bidi>[{_BIDI}]+)|(?P<tags>[{_TAGS}]+)"
    f"|(?P<zero>[{_ZERO_WIDTH}]+)|(?P<selectors>[{_SELECTORS}]{{3,}})"
)
_ASCII = bytes(range(128))
_NOUNS = {
    "bidi": "bidirectional control",
    "tags": "Unicode tag character",
    "zero": "zero-width character",
    "selectors": "variation selector",
}

_BLACK_FLAG = "\U0001f3f4"
# England, Scotland and Wales: the only emoji that are spelt in tag characters.
_FLAG_TAGS = tuple(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_EMOJI = "[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"
_RIGHT_TO_LEFT = "[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
# Arabic, Persian, the scripts of India and their like spell with joiners.
_JOINING = "[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]"
# Thai, Lao, Tibetan, Burmese and Khmer mark the ends of words with a zero-width space.
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff]"
_DIRECTION_MARKS = "\u061c\u200e\u200f"


@dataclass(frozen=True, slots=True)
class Hidden:
    """A row of invisible characters of one kind, at `text[start:end]`."""

    start: int
    end: int
    line: int
    is_error: bool
    """Whether it can reorder or spell out text, and not merely split a word."""
    description: str


def find_hidden(text: str) -> list[Hidden]:
    """The hidden characters of a text, in order, less those that emoji and scripts need."""
    if text.isascii() or not re.search(_RUN, _beyond_ascii(text)):
        return []
    found = []
    line, counted = 1, 0
    for kind, start, end in _runs(text):
        line, counted = line + text.count("\n", counted, start), start
        description = _describe(_NOUNS[kind], text[start:end])
        found.append(Hidden(start, end, line, kind in ("bidi", "tags"), description))
    return found


def _beyond_ascii(text: str) -> str:
    """Dropping ASCII byte by byte is several times quicker than searching through it."""
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    for stretch in re.finditer(_ANY, text):
        for run in re.compile(_RUN).finditer(text, *stretch.span()):
            kind, (start, end) = run.lastgroup or "", run.span()
            if kind == "tags" and text[start - 1 : start] == _BLACK_FLAG:
                start += next((len(flag) for flag in _FLAG_TAGS if run[0].startswith(flag)), 0)
            if start < end and not (kind == "zero" and _has_a_purpose(text, start, end)):
                yield kind, start, end


def _has_a_purpose(text: str, start: int, end: int) -> bool:
    run, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    if run == "\ufeff":
        return start == 0
    if run == "\u200d" and re.match(_EMOJI, before) and re.match(_EMOJI, after):
        return True
    if len(run) > 2:
        return False
    if not run.strip(_DIRECTION_MARKS):
        return bool(re.compile(_RIGHT_TO_LEFT).search(text, max(0, start - 200), end + 200))
    script = _JOINING if not run.strip(f"\u180e\u200c\u200d{_DIRECTION_MARKS}") else _UNSPACED
    return bool(re.search(script, before + after))


def _describe(noun: str, run: str) -> str:
    first = f"U+{ord(run[0]):04X}"
    if len(run) > 1:
        return f"{len(run):,} {noun}s, starting with {first}"
    return f"a {noun}, {first} {unicodedata.name(run, '')}".rstrip()
