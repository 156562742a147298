"""Holds every door to the rules in force: the working tree's, and HEAD's as well.

A hook can import this without the catalogue, and call `enforce_at` with just a folder.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.governance.events import EVENTS
from cortex.governance.judging import judge, refusal
from cortex.governance.rulebook import HEAD, Rule, distinct
from cortex.workspace.rule_cache import rulebooks

if TYPE_CHECKING:
    from cortex.workspace.context import Context

Variables = Mapping[str, object]


def enforce(
    context: "Context", event: str, variables: Variables, project: str | None = None
) -> None:
    """Raises `governance-violation` if a rule denies the event, or cannot say whether it does."""
    enforce_at(context.root, event, [variables], project)


def enforce_each(
    context: "Context", event: str, cases: Iterable[Variables], project: str | None = None
) -> None:
    """As `enforce`, reading the rules once. `cases` is not touched if no rule judges the event."""
    enforce_at(context.root, event, cases, project)


def enforce_at(
    root: Path, event: str, cases: Iterable[Variables], project: str | None = None
) -> list[Rule]:
    """Gives the rules that let the cases through.

    The refusal has `evaluated: false` when a rule is at fault, and `path` is then what to repair.
    """
    in_force = rules_in_force(root, project, EVENTS[event].is_in_project)
    if rules := [rule for rule in in_force if rule.judges(event)]:
        found = (violation for case in cases for violation in judge(rules, event, case))
        if violations := list(dict.fromkeys(found)):
            raise refusal(violations)
    return rules


def rules_in_force(root: Path, project: str | None, imply_project: bool = True) -> list[Rule]:
    working, committed = (
        book.in_force(project or (book.implied if imply_project else None))
        for book in rulebooks(root)
    )
    # A file that HEAD has broken can be repaired in place: if it is still broken, that refuses.
    standing = (r for r in committed if not (r.fault and os.path.lexists(root / r.path)))
    return distinct(working, (rule._replace(source=HEAD) for rule in standing))
