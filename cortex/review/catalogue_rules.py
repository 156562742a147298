"""Judges the catalogue itself: its atoms, and the changes to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cortex.context.context import system_clock
from cortex.context.rulebooks import read_rulebook
from cortex.context.views import view
from cortex.governance.judge import Violation, judge
from cortex.governance.rulebook import CATALOGUE_ATOM, CATALOGUE_CHANGE, Rule, distinct
from cortex.model.atom import Atom
from cortex.problems import Finding
from cortex.releases.ledger import RELEASES
from cortex.review.diff import review
from cortex.review.rule_inputs import rule_inputs
from cortex.storage.changes import changed_paths
from cortex.versions.change import sides
from cortex.versions.state import State


def sound_rules(state: State) -> list[Rule]:
    """The catalogue's rules, less those with a fault: `validate` reports each fault just once."""
    return [rule for rule in read_rulebook(state.catalogue).in_force(None) if not rule.fault]


def atom_violations(
    state: State, rules: Sequence[Rule], atoms: Mapping[str, Atom]
) -> Iterator[tuple[Atom, Violation]]:
    if rules := [rule for rule in rules if rule.judges(CATALOGUE_ATOM)]:
        now = system_clock()
        for atom in atoms.values():
            for violation in judge(rules, CATALOGUE_ATOM, {"atom": view(state, atom, now)}):
                yield atom, violation


def findings_since(before: State, after: State, earlier: Sequence[Rule]) -> Iterator[Finding]:
    """`earlier` are the base's rules, which judge beside the branch's own."""
    current = sound_rules(after)
    rules = distinct(current, earlier)
    for atom, violation in atom_violations(after, rules, after.catalogue.atoms):
        rule, was = violation.rule, before.catalogue.atoms.get(atom.id)
        same = [r for r in earlier if (r.id, r.event, r.deny) == (rule.id, rule.event, rule.deny)]
        if not (was and any(atom_violations(before, same, {was.id: was}))):
            yield _finding(violation, atom.path, current)
    has_records = not after.history.records.keys() <= before.history.records.keys()
    if not (has_records or any(rule.judges(CATALOGUE_CHANGE) for rule in rules)):
        return
    diff = review(before, after, changed_paths(before.tree, after.tree))
    for change in (each for each in diff.changes if each.path.startswith(RELEASES)):
        _, released = sides(change)
        for _, violation in atom_violations(
            after, rules, {change.id: released} if released else {}
        ):
            yield _finding(violation, change.path, current)
    for seen in rule_inputs(diff):
        for violation in judge(rules, CATALOGUE_CHANGE, {"change": seen}):
            # A rule that gives no answer must not stand in the way of its own repair.
            is_repair = violation.rule.id == seen["id"] and violation.rule not in current
            if not (violation.cause and is_repair):
                yield _finding(violation, seen["path"], current)


def _finding(violation: Violation, path: str, current: Sequence[Rule]) -> Finding:
    finding = violation.finding(path)
    if violation.rule in current:
        return finding
    hint = f"This is {violation.rule.path} as it was before this change, which it still judges."
    return replace(finding, hint=hint)
