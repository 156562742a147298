"""Reads the gist of short statements, by tables of English words."""

import re
from collections.abc import Iterator, Sequence

from cortex.search.gist import Gist
from cortex.search.words import terms_of

LONGEST = 1_000

_NEGATION = re.compile(r"\b(?:not?|never|cannot|without|avoid|\w+n['’]t)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:before|after)\b")
_OFF = re.compile(
    r"\b(?:off|disabled?|deactivated|inactive|false|forbidden|disallowed|prohibited|banned|optional)\b"
    r"|\bun(?=safe|supported|used|stable|available|encrypted)|\bnon-|\ba(?=sync)|\bim(?=mutable)",
    re.IGNORECASE,
)
_REASON = re.compile(r"(?<=\w)[,;]?\s(?:since|because|due to|so that|as of)\s.*", re.DOTALL)
# What says nothing of the subject: the other side of a switch, and the words around a figure.
_ASIDE = re.compile(
    r"\b(?:enabled?|activated|active|true|allowed|permitted|required|mandatory|turn(?:ed)?"
    r"|switched|always|now|currently|still|set|max(?:imum)?|limit(?:ed)?|capped|size)\b",
    re.IGNORECASE,
)
_RELATION = re.compile(
    r"(?<!\b[Tt]he)(?<!\b[Aa])(?<!\b[Aa]n)"
    r"\s(?:than|before|after|(?<!due\s)to|into|instead of|over|depends? on|needs?|requires?|blocks?"
    r"|calls?|causes?|breaks?|replaces?|overrides?|imports?|triggers?|starves?|rejects?)\s"
)
# The stemmer would drop these, or take them for other words.
_KEPT_APART = {r"\bUS\b|(?i:\bthe us\b)": "USA", r"(?i:\bhttps\b)": "HTTPTLS"}

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_VALUES = {word: value for value, word in enumerate(_NUMBERS.split())} | {"a": 1, "an": 1}
_VALUES |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}
_UNITS = {
    name: size
    for size, names in (
        (0.001, "ms millisecond"),
        (1, "s sec second"),
        (60, "min minute"),
        (3_600, "h hr hour"),
        (86_400, "day"),
        (604_800, "week"),
        (2_592_000, "month"),
        (31_536_000, "year"),
        (1, "byte"),
        (2**10, "kb kib kilobyte"),
        (2**20, "mb mib megabyte"),
        (2**30, "gb gib gigabyte"),
        (1, "time"),
    )
    for name in names.split()
}
_FIGURE = re.compile(
    rf"(?<![\w.])(?P<number>\d+(?:[.,:]\d+)*|(?:{'|'.join(_VALUES)})\b)"
    rf"(?:[ -]?(?P<unit>{'|'.join(_UNITS)})s?\b)?",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[A-Z]{2}\w*|(?<=[a-z,] )[A-Z]\w*")
_RIVALS = (
    "morning noon afternoon evening night",
    "monday tuesday wednesday thursday friday saturday sunday",
    "staging production development",
    "linux windows macos android",
    "eu usa uk asia",
    "east west north south",
    "upload download",
    "read write",
    "client server",
    "primary replica",
    "disk memory cpu",
    "image video audio",
    "public private",
    "faster slower",
    "tab space",
)
_KINDS = {word: words.split()[0] for words in _RIVALS for word in words.split()}


def gists(texts: Sequence[str]) -> list[Gist]:
    openings = [_spelt_out(text[:LONGEST]) for text in texts]
    stems = iter(terms_of([part for text in openings for part in _parts(text)]))
    found = []
    for text, whole, subject, left, right in zip(openings, *[stems] * 4, strict=True):
        is_denied = bool(_NEGATION.search(text)) != bool(_OFF.search(text))
        found.append(
            Gist(
                frozenset(term for term in whole if not term[0].isdigit()),
                frozenset(filter(None, map(_figure, _FIGURE.finditer(text)))),
                frozenset(_ORDER.findall(text.casefold()) + ["not"] * is_denied),
                frozenset(subject),
                frozenset([*(f"<{term}" for term in left), *(f">{term}" for term in right)]),
                frozenset(_choices(text)),
            )
        )
    return found


def _spelt_out(text: str) -> str:
    for pattern, word in _KEPT_APART.items():
        text = re.sub(pattern, word, text)
    return text


def _parts(text: str) -> tuple[str, ...]:
    """All of it, its subject, and the two sides of its relation."""
    whole = _NEGATION.sub(" ", text)
    subject = _ASIDE.sub(" ", _OFF.sub(" ", _FIGURE.sub(" ", _REASON.sub("", whole.lower()))))
    sides = _RELATION.split(whole, 1)
    return whole, subject, *(sides if len(sides) == 2 else ("", ""))


def _figure(found: re.Match[str]) -> str | None:
    number, unit = found["number"].casefold(), (found["unit"] or "").casefold()
    if not unit and number in ("a", "an", "one"):
        return None
    value = str(_VALUES.get(number, re.sub(r",(?=\d{3}\b)", "", number)))
    # Without a unit it may be a version, and 3.10 is not 3.1.
    if unit and re.fullmatch(r"\d{1,12}(?:\.\d+)?", value):
        value = f"{float(value) * _UNITS[unit]:.12g}"
    return value


def _choices(text: str) -> Iterator[str]:
    names = {name.casefold() for name in _NAME.findall(text)}
    for word in re.findall(r"\w+", text.casefold()):
        if known := [each for each in (word, word.removesuffix("s")) if each in _KINDS]:
            yield f"{_KINDS[known[0]]}:{known[0]}"
        elif word in names:
            yield f"name:{word}"
