"""Judges an event. A rule that gives no answer refuses, just as one that is broken does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cortex.governance.cel import ExpressionError
from cortex.governance.expressions import Inputs
from cortex.governance.rulebook import HEAD, WORKSPACE, Rule
from cortex.jsonable import jsonable
from cortex.problems import Finding, Refusal, error

VIOLATION = "governance-violation"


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
