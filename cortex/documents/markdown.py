"""A quick scan of Markdown's lines: which are code, and what they link to.

It is for checks that run over every file. Pages are rendered by a full parser.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

_FENCE = re.compile(r"([ \t>]*(?:[-*+] +|[0-9]{1,9}[.)] +)?)(`{3,}|~{3,})(.*)")
CODE_SPAN = re.compile(r"(`(?<!``)`{0,2})(?!`)(.{1,2000}?)(?<!`)\1(?!`)")
_LINK = re.compile(
    r"\]\( ?(?:<([^<>]{1,500})>|((?:[^\s()]|\([^\s()]{0,100}\)){1,500}))(?: [\"'][^)]{0,200})?\)"
)
_DEFINITION = re.compile(r" {0,3}\[[^\]^]{1,200}\]: +(\S{1,500})")
_MAY_LINK = re.compile(r"\](?:\((?!https?://|#)|: +\S+$)", re.MULTILINE)
_TELLING = tuple(re.compile(f"{start}.*") for start in ("```", "~~~", r"\][(:]"))
_NOT_A_FILE = re.compile(r"^[a-zA-Z][a-zA-Z0-9+.-]*:|^[/#~]|[{}$<>*\[\]|]|\.\.\.")


class LineKind(Enum):
    PROSE = auto()
    FENCE = auto()
    CODE = auto()


def scan_lines(text: str) -> Iterator[tuple[LineKind, str]]:
    """Each line with its kind. A fence comes as its language, and code less the fence's indent."""
    marker, indent = "", 0
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line) if "```" in line or "~~~" in line else None
        if not marker and fence and not (fence[2][0] == "`" and "`" in fence[3]):
            marker, indent = fence[2], len(fence[1])
            yield LineKind.FENCE, fence[3].strip()
        elif not marker:
            yield LineKind.PROSE, line
        elif fence and fence[2].startswith(marker) and _closes(fence, indent):
            marker = ""
            yield LineKind.FENCE, ""
        else:
            yield LineKind.CODE, line[:indent].lstrip(" \t>") + line[indent:]


def _closes(fence: re.Match[str], indent: int) -> bool:
    return not fence[3].strip() and not fence[1].strip(" \t>") and len(fence[1]) < indent + 4


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside fenced code, each with its index from 0."""
    for number, (kind, line) in enumerate(scan_lines(text)):
        if kind is LineKind.PROSE:
            yield number, line


def relative_links(text: str) -> Iterator[tuple[int, str]]:
    """The files that the text links to, by line index. Placeholders such as `(url)` are not."""
    if not _MAY_LINK.search(text):
        return
    # Only fences and links matter here, and most lines are neither.
    numbers, lines, counted = [0], [], 0
    for start in dict.fromkeys(text.rfind("\n", 0, at) + 1 for at in _telling_places(text)):
        numbers.append(numbers[-1] + text.count("\n", counted, start))
        lines.append(text[start : end if (end := text.find("\n", start)) >= 0 else None])
        counted = start
    for index, line in prose_lines("\n".join(lines)):
        for written in _targets(CODE_SPAN.sub("code", line)) if _MAY_LINK.search(line) else ():
            target = written.partition("#")[0].partition("?")[0]
            if ("." in target or "/" in target) and not _NOT_A_FILE.search(target):
                yield numbers[index + 1], _unquoted(target) if "%" in target else target


def _targets(line: str) -> list[str]:
    if definition := _DEFINITION.fullmatch(line):
        return [definition[1]]
    return [bracketed or bare for bracketed, bare in _LINK.findall(line)]


def _telling_places(text: str) -> list[int]:
    """One place in each line that has a fence's marks, and one in each that may have a link."""
    return sorted(found.start() for pattern in _TELLING for found in pattern.finditer(text))


def _unquoted(target: str) -> str:
    from urllib.parse import unquote

    return unquote(target)
