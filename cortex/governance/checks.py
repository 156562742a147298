"""Checks rules before they are needed: each compiles, passes its examples and can be found."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.projects import Project
from cortex.catalogue.terms import AtomType
from cortex.documents.spelling import did_you_mean
from cortex.governance.events import EVENTS
from cortex.governance.judging import judge
from cortex.governance.reading import (
    RULES_FOLDER,
    conformed,
    pack_places,
    read_rule,
    stray_rule_key,
)
from cortex.governance.rulebook import Rule
from cortex.problems import Finding, error, warning

_NEVER_READ = (".yml", ".yaml", ".json", ".cel", ".markdown", ".md.txt")
_MOVE = f"Move it to {RULES_FOLDER}/."


def check_rules(catalogue: Catalogue) -> Iterator[Finding]:
    """Drafts too, so that a rule can be tried before it is in force."""
    for atom in catalogue.governing():
        if rule := read_rule(atom):
            yield from _check_rule(atom, rule)
    for path in catalogue.tree.under(RULES_FOLDER):
        if path.lower().endswith(_NEVER_READ) and not catalogue.settings.excludes(path):
            hint = 'Name it ID.md, with its fields between two lines of "---".'
            yield warning("misplaced-rule", "only .md files are read as rules", path, 1, hint)


def check_packs(catalogue: Catalogue, project: Project, named: Iterable[str]) -> Iterator[Finding]:
    """`named` are the project's packs that the catalogue must supply."""
    for pack in named:
        held = [catalogue.atoms[i] for i in catalogue.dependencies([pack]) if i in catalogue.atoms]
        if pack not in catalogue.unread and all(a.type is not AtomType.GOVERNANCE for a in held):
            packs = (a.id for a in catalogue.governing() if a.type is AtomType.GOVERNANCE)
            lack = "holds no governance" if held else "is not in the catalogue"
            hint = did_you_mean(pack, packs, "Name a pack of this workspace, or install it first.")
            yield error("broken-reference", f'the pack "{pack}" {lack}', project.path, 1, hint)
            continue
        for atom in held:
            if not (_is_in_folder(atom) or "rule" in atom.values or _is_findable(atom)):
                message = f'the project "{project.id}" needs "{atom.id}", which is not sought here'
                yield error("misplaced-rule", message, atom.path, 1, _MOVE)


def _check_rule(atom: Atom, rule: Rule) -> Iterator[Finding]:
    if atom.type is AtomType.GOVERNANCE and "axis" not in conformed(atom).values:
        hint = 'Add one, such as "axis: SAFETY_BASELINE".'
        yield warning("missing-axis", f'"{atom.id}" has no axis', atom.path, 1, hint)
    if rule.event and rule.deny:
        if not _is_in_folder(atom):
            message = f'the rule "{rule.id}" is outside {RULES_FOLDER}/, so it is not enforced'
            yield error("misplaced-rule", message, atom.path, rule.line, _MOVE)
        if rule.fault:
            names = ", ".join(EVENTS[rule.event].variables)
            hint = f"Write it in CEL. The variables of {rule.event} are: {names}."
            yield invalid_rule(rule, hint)
        else:
            yield from _check_examples(atom, rule, rule.event)
    elif stray_rule_key(atom):
        yield invalid_rule(rule, 'Write "type: governance", and "rule:" above its event and deny.')


def invalid_rule(rule: Rule, hint: str) -> Finding:
    message = f'the rule "{rule.id}" is not valid: {rule.fault}'
    return error("invalid-rule", message, rule.path, rule.line, hint)


def _check_examples(atom: Atom, rule: Rule, event: str) -> Iterator[Finding]:
    for verdict, examples in atom.values["rule"].get("examples", {}).items():
        for number, variables in enumerate(examples):
            if failure := _failure(rule, event, variables, verdict == "denied"):
                message = f'the rule "{rule.id}" fails {verdict} example {number + 1}: {failure}'
                line = conformed(atom).line("rule", "examples", verdict, number)
                hint = "Correct the expression or the example."
                yield error("rule-example-failed", message, atom.path, line, hint)


def _failure(rule: Rule, event: str, variables: Mapping[str, Any], is_denied: bool) -> str | None:
    names = EVENTS[event].variables
    for name in (name for name in variables if name not in names):
        return f'{event} has no variable "{name}", only {", ".join(names)}'
    violation = next(judge([rule], event, variables), None)
    if violation is None:
        return "it lets it through" if is_denied else None
    if violation.cause:
        return f"it cannot be evaluated: {violation.cause}"
    return None if is_denied else "it denies it"


def _is_in_folder(atom: Atom) -> bool:
    return atom.path.startswith(f"{RULES_FOLDER}/")


def _is_findable(atom: Atom) -> bool:
    return atom.path in pack_places(atom.id)
