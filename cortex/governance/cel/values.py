"""CEL's values, and the budget of one evaluation. JSON's values stand for themselves."""

from typing import Any, NamedTuple

MAX_STEPS = 10_000
MAX_LENGTH = 32 * 1024 * 1024
MAX_WORK = 8 * MAX_LENGTH
ITEM_COST = 128
"""An item of a list or a map counts as this many characters."""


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
