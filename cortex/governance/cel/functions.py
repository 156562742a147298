"""CEL's functions and operators, each with the types that it takes and gives."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from cortex.governance.cel.values import (
    DURATION_PARTS,
    ITEM_COST,
    NUMBERS,
    SECOND,
    TIME_PARTS,
    TYPE_NAMES,
    Budget,
    Duration,
    NoValue,
    Optional,
    Timestamp,
    Type,
    UInt,
    checked,
    duration_text,
    equal,
    local,
    no_overload,
    read_duration,
    read_timestamp,
    searcher,
    timestamp_text,
    weight,
)

_SPACE = " \t\n\v\f\r\x85\u1680\u2028\u2029\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_QUOTED = str.maketrans(
    {a: f"\\{b}" for a, b in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}
)
_FLAGS = {"1": True, "t": True, "0": False, "f": False} | {
    spell(str(flag)): flag for flag in (True, False) for spell in (str, str.lower, str.upper)
}
_KEYS = (bool, int, UInt, float, str)
# Compiling a pattern costs about as much as reading this many characters for each of its own.
_PATTERN_COST = 100


class Overload(NamedTuple):
    takes: tuple[type, ...]
    """`object` stands for any type."""
    gives: type
    run: Callable[..., Any]
    spends: bool
    """Whether `run` takes the budget first."""

    def fits(self, kinds: tuple[type, ...]) -> bool:
        return len(kinds) == len(self.takes) and all(
            given is wanted or object in (given, wanted)
            for given, wanted in zip(kinds, self.takes, strict=True)
        )


FUNCTIONS: dict[str, list[Overload]] = defaultdict(list)
"""A method's name starts with a dot."""


def call(budget: Budget, name: str, *values: Any) -> Any:
    kinds = tuple(map(type, values))
    found = next((each for each in FUNCTIONS[name] if each.fits(kinds)), None)
    if found is None:
        raise no_overload(name.lstrip("."), *values)
    try:
        if found.spends:
            return found.run(budget, *values)
        budget.spend(sum(map(weight, values)))
        return found.run(*values)
    except (ValueError, ArithmeticError) as fault:
        raise NoValue(f'"{name.lstrip(".")}" fails: {str(fault)[:100]}') from None


def _define(
    names: str, takes: tuple[Any, ...], gives: type, run: Callable[..., Any], spends: bool = False
) -> None:
    """An entry of `takes` may be a tuple of types, any of which will do."""
    choices = [kinds if isinstance(kinds, tuple) else (kinds,) for kinds in takes]
    for name, kinds in product(names.split(), product(*choices)):
        FUNCTIONS[name].append(Overload(kinds, gives, run, spends))


def _whole(kind: type, operate: Callable[..., int], *values: int) -> Any:
    return checked(kind, operate(*values))


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _ratio(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _concatenate(budget: Budget, left: Any, right: Any) -> Any:
    budget.reserve(weight(left) + weight(right))
    return left + right


def _find(budget: Budget, holder: Any, key: Any) -> Optional:
    if isinstance(holder, Optional):
        return call(budget, "[?]", holder.value, key) if holder.is_present else holder
    if isinstance(holder, list):
        if key != int(key):
            raise ValueError("an index is a whole number")
        return Optional(True, holder[int(key)]) if 0 <= key < len(holder) else Optional()
    if isinstance(key, list | dict):
        return Optional()
    # To Python, true is the key 1.
    if key in (0, 1):
        budget.spend(weight(holder))
        if not any(each == key and (each is bool(key)) == (key is bool(key)) for each in holder):
            return Optional()
    return Optional(True, holder[key]) if key in holder else Optional()


def _index(budget: Budget, holder: Any, key: Any) -> Any:
    found = _find(budget, holder, key)
    if isinstance(holder, Optional):
        return found
    if not found.is_present:
        raise NoValue(f'there is no {"item" if type(holder) is list else "key"} "{str(key)[:60]}"')
    return found.value


def _value(optional: Optional) -> Any:
    if not optional.is_present:
        raise NoValue("the optional has no value")
    return optional.value


def _number(kind: type, value: Any) -> Any:
    if isinstance(value, str) and ("_" in value or not value.isascii()):
        raise ValueError("the text is not a number")
    if kind is UInt and not isinstance(value, str) and value < 0:
        raise ValueError("the number is negative")
    return float(value) if kind is float else checked(kind, int(value))


def _flag(text: str) -> bool:
    if text not in _FLAGS:
        raise ValueError("the text is neither true nor false")
    return _FLAGS[text]


def _double_text(number: float) -> str:
    """The fewest digits that give the number back, with an exponent from a million on."""
    if not math.isfinite(number) or number == 0 or 1e-4 <= abs(number) < 1e6:
        return repr(number).removesuffix(".0")
    return next(text for n in range(17) if float(text := f"{number:.{n}e}") == number)


def _text(budget: Budget, value: Any) -> str:
    budget.reserve(ITEM_COST + weight(value))
    if isinstance(value, list):
        return f"[{_join(budget, [_text(budget, item) for item in value], ', ')}]"
    if isinstance(value, dict):
        pairs = sorted((_text(budget, key), _text(budget, item)) for key, item in value.items())
        return f"{{{_join(budget, [f'{key}: {item}' for key, item in pairs], ', ')}}}"
    if isinstance(value, float):
        return f"{value:g}".replace("nan", "NaN").replace("inf", "Infinity")
    if value is None or isinstance(value, Type):
        return value.name if value else "null"
    text: str = call(budget, "string", value)
    return text


def _format(budget: Budget, template: str, values: list[Any]) -> str:
    waiting = values[::-1]
    budget.spend(len(template) + weight(values))

    def clause(found: re.Match[str]) -> str:
        budget.spend(ITEM_COST)
        if found[0] == "%%":
            return "%"
        if not waiting:
            raise ValueError("there are too few values")
        text = _formatted(budget, waiting.pop(), found[2], int(found[1] or 6))
        budget.reserve(len(text))
        return text

    return re.sub(r"(?s)%(?:\.(\d{1,4}))?(.?)", clause, template)


def _formatted(budget: Budget, value: Any, letter: str, precision: int) -> str:
    kind = type(value)
    is_special = kind is float and not math.isfinite(value)
    if letter == "s" or (letter in ("d", "e", "f") and is_special):
        return _text(budget, value)
    if letter in ("e", "f") and kind in NUMBERS:
        return f"{value:.{precision}{letter}}"
    if letter == "d" and kind in NUMBERS:
        return _text(budget, value)
    if letter in ("x", "X") and kind in (str, bytes):
        digits: str = (value.encode() if kind is str else value).hex()
        return digits.upper() if letter == "X" else digits
    if (letter in ("x", "X", "o", "b") and kind in (int, UInt)) or (letter, kind) == ("b", bool):
        return f"{value:{letter}}"
    raise no_overload(f"%{letter}", value)


def _join(budget: Budget, parts: list[Any], separator: str = "") -> str:
    if not all(isinstance(part, str) for part in parts):
        raise ValueError("an item is not a string")
    budget.spend(weight(parts))
    budget.reserve(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def _replace(budget: Budget, text: str, old: str, new: str, most: int = -1) -> str:
    count = text.count(old) if most < 0 else min(most, text.count(old))
    budget.spend(len(text))
    budget.reserve(len(text) + count * (len(new) - len(old)))
    return text.replace(old, new, count)


def _split(budget: Budget, text: str, separator: str, most: int = -1) -> list[str]:
    count = text.count(separator) + 1 if separator else max(1, len(text))
    count = count if most < 0 else min(most, count)
    budget.spend(len(text) + count * ITEM_COST)
    if not count:
        return []
    return (
        text.split(separator, count - 1) if separator else [*text[: count - 1], text[count - 1 :]]
    )


def _within(text: str, *places: int) -> None:
    if not all(0 <= place <= len(text) for place in places) or list(places) != sorted(places):
        raise ValueError("an index is out of range")


def _substring(text: str, start: int, end: int | None = None) -> str:
    _within(text, start, len(text) if end is None else end)
    return text[start:end]


def _index_of(text: str, part: str, start: int = 0) -> int:
    _within(text, start)
    return text.find(part, start)


def _last_index_of(text: str, part: str, start: int | None = None) -> int:
    _within(text, start or 0)
    return text.rfind(part, 0, None if start is None else start + len(part))


def _matches(budget: Budget, text: str, pattern: str) -> bool:
    compiled = searcher.cache_info().misses
    budget.reserve(len(pattern) * _PATTERN_COST)
    search = searcher(pattern)
    budget.spend(len(text) + (searcher.cache_info().misses - compiled) * 1000 * _PATTERN_COST)
    return search(text)


def _define_operators() -> None:
    arithmetic: dict[str, Callable[..., Any]] = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
    }
    whole = {"/": _quotient, "%": lambda left, right: left - right * _quotient(left, right)}
    for kind, (sign, operate) in product((int, UInt), (arithmetic | whole).items()):
        _define(sign, (kind, kind), kind, partial(_whole, kind, operate))
    for sign, operate in (arithmetic | {"/": _ratio}).items():
        _define(sign, (float, float), float, operate)
    for sign, left, right, gives in (
        ("+", Timestamp, Duration, Timestamp),
        ("+", Duration, Timestamp, Timestamp),
        ("+", Duration, Duration, Duration),
        ("-", Timestamp, Duration, Timestamp),
        ("-", Timestamp, Timestamp, Duration),
        ("-", Duration, Duration, Duration),
    ):
        _define(sign, (left, right), gives, partial(_whole, gives, arithmetic[sign]))
    for sequence in (str, bytes, list):
        _define("+", (sequence, sequence), sequence, _concatenate, spends=True)
    _define("-", (int,), int, partial(_whole, int, operator.neg))
    _define("-", (float,), float, operator.neg)
    _define("!", (bool,), bool, operator.not_)
    comparisons = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
    for sign, compare in comparisons.items():
        for kinds in (NUMBERS, bool, str, bytes, Timestamp, Duration):
            _define(sign, (kinds, kinds), bool, compare)
    _define("==", (object, object), bool, equal, spends=True)
    _define("!=", (object, object), bool, lambda b, x, y: not equal(b, x, y), spends=True)
    _define("in", (object, list), bool, lambda b, x, xs: any(equal(b, x, y) for y in xs), True)
    _define("in", (_KEYS, dict), bool, lambda b, x, xs: _find(b, xs, x).is_present, spends=True)
    for takes in ((list, NUMBERS), (dict, _KEYS), (Optional, object)):
        _define("[]", takes, object, _index, spends=True)
    for holder, key in ((list, int), (dict, object), (Optional, object)):
        _define("[?]", (holder, key), Optional, _find, spends=True)


def _define_conversions() -> None:
    for name, kind in (("int", int), ("uint", UInt), ("double", float)):
        _define(name, ((*NUMBERS, str),), kind, partial(_number, kind))
    _define("int", (bool,), int, int)
    _define("int", (Timestamp,), int, lambda moment: moment // SECOND)
    _define("bool", (str,), bool, _flag)
    _define("bytes", (str,), bytes, str.encode)
    _define("string", ((int, UInt),), str, str)
    _define("string", (bool,), str, lambda flag: str(flag).lower())
    _define("string", (float,), str, _double_text)
    _define("string", (bytes,), str, bytes.decode)
    _define("string", (Timestamp,), str, timestamp_text)
    _define("string", (Duration,), str, duration_text)
    _define("timestamp", (str,), Timestamp, read_timestamp)
    _define("timestamp", (int,), Timestamp, lambda count: checked(Timestamp, count * SECOND))
    _define("duration", (str,), Duration, read_duration)
    for same in (object, bool, bytes, str, Timestamp, Duration):
        name = TYPE_NAMES.get(same, "dyn").rpartition(".")[2].lower()
        _define(name, (same,), same, lambda _, value: value, spends=True)
    _define("type", (object,), Type, lambda _, value: Type(TYPE_NAMES[type(value)]), spends=True)


def _define_methods() -> None:
    _define("size .size", ((str, bytes, list, dict),), int, lambda _, each: len(each), spends=True)
    _define("matches .matches", (str, str), bool, _matches, spends=True)
    _define(".contains", (str, str), bool, operator.contains)
    _define(".startsWith", (str, str), bool, lambda _, a, b: a.startswith(b), spends=True)
    _define(".endsWith", (str, str), bool, lambda _, a, b: a.endswith(b), spends=True)
    _define(".charAt", (str, int), str, lambda text, n: _substring(text, n)[:1])
    _define(".lowerAscii", (str,), str, lambda text: text.encode().lower().decode())
    _define(".upperAscii", (str,), str, lambda text: text.encode().upper().decode())
    _define(".trim", (str,), str, lambda text: text.strip(_SPACE))
    _define(".reverse", (str,), str, lambda text: text[::-1])
    _define(".format", (str, list), str, _format, spends=True)
    _define("strings.quote", (str,), str, lambda text: f'"{text.translate(_QUOTED)}"')
    for more in ((), (int,)):
        _define(".indexOf", (str, str, *more), int, _index_of)
        _define(".lastIndexOf", (str, str, *more), int, _last_index_of)
        _define(".substring", (str, int, *more), str, _substring)
        _define(".replace", (str, str, str, *more), str, _replace, spends=True)
        _define(".split", (str, str, *more), list, _split, spends=True)
    for text in ((), (str,)):
        _define(".join", (list, *text), str, _join, spends=True)
        for name, part in TIME_PARTS.items():
            _define(f".{name}", (Timestamp, *text), int, lambda *a, f=part: f(local(*a)))
    for name, count in DURATION_PARTS.items():
        _define(f".{name}", (Duration,), int, lambda d, f=count: f(abs(d)) * (-1 if d < 0 else 1))
    _define("optional.none", (), Optional, Optional)
    _define("optional.of", (object,), Optional, lambda value: Optional(True, value))
    _define("optional.ofNonZeroValue", (object,), Optional, lambda v: Optional(bool(v), v or None))
    _define(".hasValue", (Optional,), bool, lambda optional: optional.is_present)
    _define(".value", (Optional,), object, _value)
    _define(".first", (list,), Optional, lambda b, items: _find(b, items, 0), spends=True)
    _define(".last", (list,), Optional, lambda b, xs: _find(b, xs, len(xs) - 1), spends=True)


_define_operators()
_define_conversions()
_define_methods()
