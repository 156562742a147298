"""CEL's values, and the budget of one evaluation. JSON's values stand for themselves.

CEL's patterns are RE2's, which has no build for Alpine. Rust's engine is its descendant, and comes
with pydantic-core. The few forms that the two read differently are rewritten here.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

MAX_STEPS = 10_000
MAX_LENGTH = 32 * 1024 * 1024
MAX_WORK = 8 * MAX_LENGTH
ITEM_COST = 128
"""An item of a list or a map counts as this many characters."""

SECOND = 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_SPAN = r"(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(ns|us|ms|s|m|h)"
_MOMENT = r"\s*(\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d)(?:\.(\d+))?([Zz]|[+-]\d\d:\d\d)\s*"

TIME_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda time: time.year,
    "getMonth": lambda time: time.month - 1,
    "getDayOfYear": lambda time: time.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda time: time.day - 1,
    "getDate": lambda time: time.day,
    "getDayOfWeek": lambda time: time.isoweekday() % 7,
    "getHours": lambda time: time.hour,
    "getMinutes": lambda time: time.minute,
    "getSeconds": lambda time: time.second,
    "getMilliseconds": lambda time: time.microsecond // 1000,
}
DURATION_PARTS: dict[str, Callable[[int], int]] = {
    "getHours": lambda length: length // _UNITS["h"],
    "getMinutes": lambda length: length // _UNITS["m"],
    "getSeconds": lambda length: length // SECOND,
    "getMilliseconds": lambda length: length // _UNITS["ms"] % 1000,
}

_CLASS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]"
_SHARED_ESCAPE = r"\\(?:[pPx]\{[^{}]*\}|[0-7]{1,3}|.)"
_OUTSIDE = rf"(?s)\\Q.*?(?:\\E|\Z)|{_SHARED_ESCAPE}|{_CLASS}|\{{\d+(?:,\d*)?\}}|[{{}}\]]"
_INSIDE = rf"(?s)\[:\^?[a-z]+:\]|\\x[0-9a-fA-F]{{2}}|{_SHARED_ESCAPE}|."
# RE2's classes are ASCII, and its \s has no vertical tab.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}


class ExpressionError(Exception):
    """An expression that does not compile, or that gives no answer for some input."""


class NoValue(ExpressionError):
    """CEL's error value, which `&&`, `||`, `all` and `exists` overlook if the rest decides."""


class UInt(int):
    pass


class Timestamp(int):
    """Nanoseconds since 1970."""


class Duration(int):
    """Nanoseconds."""


class Type(NamedTuple):
    name: str


class Optional(NamedTuple):
    is_present: bool = False
    value: Any = None


TYPE_NAMES: dict[type, str] = {
    bool: "bool",
    int: "int",
    UInt: "uint",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    dict: "map",
    type(None): "null_type",
    Type: "type",
    Optional: "optional_type",
    Timestamp: "google.protobuf.Timestamp",
    Duration: "google.protobuf.Duration",
}
NUMBERS = (int, UInt, float)
_RANGES: dict[type, tuple[int, int]] = {
    int: (-(2**63), 2**63),
    UInt: (0, 2**64),
    # The years 1 to 9999, and 10,000 years either way.
    Timestamp: (-62_135_596_800 * 10**9, 253_402_300_800 * 10**9),
    Duration: (-315_576_000_001 * 10**9 + 1, 315_576_000_001 * 10**9),
}


class Budget:
    def __init__(self) -> None:
        self._steps = 0
        self._work = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps >= MAX_STEPS:
            raise ExpressionError(f"it takes {MAX_STEPS:,} steps through lists, which is the limit")

    def spend(self, characters: int) -> None:
        self._work += characters
        if self._work > MAX_WORK:
            raise ExpressionError(f"it handles over {MAX_WORK:,} characters, which is the limit")

    def reserve(self, characters: int) -> None:
        """Call it before building a value of this size."""
        if characters > MAX_LENGTH:
            message = f"it builds a value of over {MAX_LENGTH:,} characters, which is the limit"
            raise ExpressionError(message)
        self.spend(characters)


def checked(kind: type, number: int) -> Any:
    low, high = _RANGES[kind]
    if not low <= number < high:
        raise NoValue(f"the result is out of the range of {TYPE_NAMES[kind]}")
    return kind(number)


def no_overload(name: str, *values: object) -> NoValue:
    kinds = ", ".join(TYPE_NAMES[type(value)] for value in values)
    return NoValue(f'"{name}" does not take ({kinds})')


def weight(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    return ITEM_COST * len(value) if isinstance(value, list | dict) else 0


def equal(budget: Budget, left: Any, right: Any) -> bool:
    """Values of two types differ, unless both are numbers."""
    budget.spend(ITEM_COST)
    if type(left) is not type(right):
        return type(left) in NUMBERS and type(right) in NUMBERS and bool(left == right)
    if isinstance(left, list | Optional):
        pairs = zip(left, right, strict=False)
        return len(left) == len(right) and all(equal(budget, a, b) for a, b in pairs)
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(equal(budget, left[k], right[k]) for k in left)
    budget.spend(min(weight(left), weight(right)))
    return bool(left == right)


def read_timestamp(text: str) -> Timestamp:
    if (parts := re.fullmatch(_MOMENT, text)) is None:
        raise NoValue("a timestamp is written as in 2027-01-04T09:00:00Z")
    seconds = (datetime.fromisoformat((parts[1] + parts[3]).upper()) - _EPOCH).total_seconds()
    fraction = int((parts[2] or "")[:9].ljust(9, "0"))
    moment: Timestamp = checked(Timestamp, int(seconds) * SECOND + fraction)
    return moment


def read_duration(text: str) -> Duration:
    if len(text) > 1000 or not re.fullmatch(f"[-+]?(?:0|(?:{_SPAN})+)", text):
        raise NoValue("a duration is written as in 1h30m")
    length = sum(
        int(whole + fraction) * _UNITS[unit] // 10 ** len(fraction)
        for whole, fraction, unit in re.findall(_SPAN, text)
    )
    span: Duration = checked(Duration, -length if text[0] == "-" else length)
    return span


def timestamp_text(moment: Timestamp) -> str:
    return f"{local(moment).isoformat()[:19]}{_fraction(moment % SECOND)}Z"


def duration_text(span: Duration) -> str:
    return f"{'-' * (span < 0)}{abs(span) // SECOND}{_fraction(abs(span) % SECOND)}s"


def local(moment: Timestamp, zone: str = "+00:00") -> datetime:
    return (_EPOCH + timedelta(microseconds=moment // 1000)).astimezone(_zone(zone))


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"([-+]?)(\d\d?):(\d\d)", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-span if offset[1] == "-" else span)
    from zoneinfo import ZoneInfo

    try:
        return UTC if name in ("UTC", "") else ZoneInfo(name)
    except (LookupError, OSError):
        raise NoValue(f'there is no time zone "{name[:60]}"') from None


def _fraction(nanoseconds: int) -> str:
    return re.sub("(?:000)+$", "", f".{nanoseconds:09}").rstrip(".")


@lru_cache(maxsize=64)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Says whether the pattern is found anywhere in a text."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    rewritten = re.sub(_OUTSIDE, lambda found: _rewritten(found[0]), pattern)
    schema = core_schema.str_schema(pattern=rewritten, regex_engine="rust-regex")
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        raise NoValue(f'"{pattern[:60]}" is not a valid RE2 regular expression') from None


def _rewritten(part: str) -> str:
    if part.startswith("\\Q"):
        return "".join(map(_literal, part[2:].removesuffix("\\E")))
    if part in ("\\b", "\\B"):
        return f"(?-u:{part})"
    if part[0] == "\\":
        return _escape(part)
    if part[0] == "[":
        opening = "[^" if part[1] == "^" else "["
        return opening + _members(re.findall(_INSIDE, part[len(opening) : -1])) + "]"
    return _literal(part) if len(part) == 1 else part


def _members(parts: list[str]) -> str:
    """In a class, Rust gives a meaning to `[`, `&&`, `~~` and `--`, so each sign is spelt out."""
    written: list[str] = []
    may_start_range = False
    for number, part in enumerate(parts):
        is_range = part == "-" and may_start_range and number < len(parts) - 1
        is_class = re.match(r"\[:|\\[dwspDWSP]", part) is not None
        may_start_range = not (is_range or is_class or written[-1:] == ["-"])
        if is_range or part.startswith("[:"):
            written.append(part)
        else:
            written.append(_escape(part) if part[0] == "\\" else _literal(part))
    return "".join(written)


def _escape(part: str) -> str:
    letter = part[1]
    if letter.lower() in _CLASSES:
        return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
    if letter == "0" or (letter.isdigit() and part[2:]):
        return _literal(chr(int(part[1:], 8)))
    if part[2:4] == "{^":
        return f"\\{letter.swapcase()}{{{part[4:]}"
    return part if letter.isalnum() else _literal(letter)


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"
