"""Runs a rule's expression on an event's variables."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache

from cortex.governance.cel import ExpressionError, Program
from cortex.governance.cel.values import TYPE_NAMES
from cortex.governance.events import EVENTS

_SURROGATE = re.compile("[\ud800-\udfff]")


class Inputs:
    """An event's variables, made ready once for any number of expressions."""

    def __init__(self, event: str, variables: Mapping[str, object]) -> None:
        """`variables` are JSON values. One that is absent or null is the empty text."""
        self._event = event
        self._variables = variables

    def satisfy(self, expression: str) -> bool:
        try:
            result = compiled(self._event, expression).evaluate(self._values)
        except RecursionError:
            raise ExpressionError("the input is nested too deeply") from None
        if not isinstance(result, bool):
            raise _not_a_condition(TYPE_NAMES[type(result)])
        return result

    @cached_property
    def _values(self) -> dict[str, object]:
        given = {name: self._variables.get(name) for name in EVENTS[self._event].variables}
        return {name: "" if value is None else _as_cel(value) for name, value in given.items()}


@lru_cache(maxsize=1024)
def compiled(event: str, expression: str) -> Program:
    if _as_cel(expression) != expression:
        raise ExpressionError("it holds a character that is not text")
    program = Program(expression, EVENTS[event].variables)
    if program.result_type not in ("bool", None):
        raise _not_a_condition(program.result_type or "")
    return program


def _as_cel(value: object) -> object:
    """CEL has no half of a surrogate pair, and no integer beyond 64 bits."""
    if isinstance(value, str):
        text = value.replace("\0", "\ufffd")
        return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
    if isinstance(value, dict):
        return {_as_cel(key): _as_cel(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_cel(item) for item in value]
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value) if -(2**63) <= value < 2**63 else float(str(int(value)))
    return float(value) if isinstance(value, float) else value


def _not_a_condition(kind: str) -> ExpressionError:
    return ExpressionError(f"it gives a value of type {kind}, not true or false")
