"""Judges an event. A rule that gives no answer refuses, just as one that denies does."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from cortex.governance.cel import ExpressionError, Program
from cortex.governance.cel.values import TYPE_NAMES
from cortex.governance.rulebook import EVENTS, HEAD, WORKSPACE, Rule
from cortex.jsonable import jsonable
from cortex.problems import Finding, Refusal, error

_SURROGATE = re.compile("[\ud800-\udfff]")

VIOLATION = "governance-violation"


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


class Violation(NamedTuple):
    rule: Rule
    subject: str | None
    """The id of the atom that was judged, for the catalogue's events."""
    cause: str | None = None
    """Why the rule gave no answer. None if it did answer, with a denial."""

    @property
    def message(self) -> str:
        rule = self.rule
        if rule.fault:
            return f'the rule "{rule.id}" cannot be read: {rule.path}:{rule.line}: {rule.fault}'
        if self.cause:
            about = f" on {self.subject}" if self.subject else ""
            return f'the rule "{rule.id}" cannot be evaluated{about}: {self.cause}'
        verdict = f"denies {self.subject or 'this'}"
        return f'the rule "{rule.id}" {verdict}: {rule.message or rule.label}'

    @property
    def hint(self) -> str:
        rule = self.rule
        if rule.source == HEAD:
            return f"This is {rule.path} as HEAD has it: it holds until its change is committed."
        if rule.source != WORKSPACE:
            return f"The rule is installed with {rule.source}, by {rule.path}."
        if self.cause:
            return f"A rule that gives no answer refuses. Repair {rule.path}."
        return f"The rule is in {rule.path}."

    def finding(self, path: str) -> Finding:
        return error(VIOLATION, self.message, path, 1, self.hint)

    def to_json(self) -> dict[str, object]:
        return {
            "rule": self.rule.id,
            "axis": self.rule.axis,
            "path": self.rule.path,
            "evaluated": self.cause is None,
            "message": self.message,
        }


def judge(
    rules: Iterable[Rule], event: str, variables: Mapping[str, object]
) -> Iterator[Violation]:
    """`variables` may hold anything that has a JSON form."""
    if not (judges := [rule for rule in rules if rule.judges(event)]):
        return
    try:
        plain = jsonable(variables)
    except RecursionError:
        yield Violation(judges[0], None, "the input is nested too deeply")
        return
    inputs = Inputs(event, plain)
    judged = plain.get("atom") or plain.get("change")
    subject = judged.get("id") if isinstance(judged, dict) else None
    for rule in judges:
        try:
            if rule.fault:
                yield Violation(rule, None, rule.fault)
            elif inputs.satisfy(rule.deny or ""):
                yield Violation(rule, subject)
        except ExpressionError as fault:
            yield Violation(rule, subject, str(fault))


def refusal(violations: Sequence[Violation]) -> Refusal:
    """It speaks of the first violation, and lists them all."""
    first, more = violations[0], len(violations) - 1
    details = first.to_json() | {"violations": [each.to_json() for each in violations]}
    message = f"{details.pop('message')}" + (f" (and {more} more)" if more else "")
    return Refusal(VIOLATION, 403, message, first.hint, **details)
