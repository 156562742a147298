"""Turns governance atoms into rules, and checks each before it is needed."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.projects import Project
from cortex.documents.schemas import check_schema, schema
from cortex.documents.spelling import closest, did_you_mean, fold
from cortex.documents.vocabulary import Conformed, choose, conform
from cortex.governance.cel import ExpressionError
from cortex.governance.judge import compiled, judge
from cortex.governance.rulebook import EVENTS, Rule
from cortex.model.atom import Atom
from cortex.model.terms import TYPE_FOLDERS, AtomType, Status
from cortex.problems import Finding, error, warning

RULES_FOLDER = TYPE_FOLDERS[AtomType.GOVERNANCE]

_NEVER_READ = (".yml", ".yaml", ".json", ".cel", ".markdown", ".md.txt")
_MOVE = f"Move it to {RULES_FOLDER}/."


def active_rules(catalogue: Catalogue) -> list[Rule]:
    read = {outline.path for outline in catalogue.outlines.values()}
    unread = (
        unreadable(errors[0], path)
        for path, errors in catalogue.errors_by_path.items()
        if path.startswith(f"{RULES_FOLDER}/") and path not in read
    )
    return sorted((*rules_of(catalogue.governing()), *unread), key=lambda rule: rule.id)


def pack_rules(catalogue: Catalogue, packs: Iterable[str], named_in: str) -> list[Rule]:
    """The rules that some packs hold, at any depth. `named_in` is the file that names them."""
    rules: list[Rule] = []
    for identifier in sorted(catalogue.dependencies(packs)):
        if atom := catalogue.atoms.get(identifier):
            rules += rules_of([atom])
        elif errors := catalogue.errors_by_path.get(catalogue.unread.get(identifier, "")):
            rules.append(unreadable(errors[0], identifier))
        else:
            users = catalogue.users.get(identifier)
            path = catalogue.outlines[users[0]].path if users else named_in
            rules.append(Rule(identifier, path, fault=f"it is not in {RULES_FOLDER}/"))
    return rules


def pack_places(identifier: str) -> list[str]:
    """Where a pack, or a member of one, is looked for outside the rules' folder."""
    return [f"{folder}/{identifier}.md" for folder in TYPE_FOLDERS.values()]


def rules_of(atoms: Iterable[Atom]) -> Iterator[Rule]:
    """The active rules and advice among some atoms. A pack is neither."""
    for atom in atoms:
        if atom.status is Status.ACTIVE and (rule := read_rule(atom)):
            yield rule


def read_rule(atom: Atom) -> Rule | None:
    if not atom.dialect.is_native:
        return None
    rule = Rule(atom.id, atom.path, 1, atom.label, atom.values.get("axis"))
    is_governance = atom.type is AtomType.GOVERNANCE
    if is_governance and "composes" not in atom.values and (broken := _fault(atom, "composes")):
        return rule._replace(line=broken.line, fault=broken.message)
    if "rule" not in atom.values:
        if key := stray_rule_key(atom):
            fault = f'"{key}" is ignored here: a rule stands under "rule", in a governance atom'
            return rule._replace(line=atom.source.line(key), fault=fault)
        if not is_governance:
            return None
        if broken := _fault(atom, "rule"):
            return rule._replace(line=broken.line, event=_named_event(atom), fault=broken.message)
        return None if atom.is_composite else rule
    written = atom.values["rule"]
    if original := atom.source.document.original:
        # A rule may well name the very credential that it keeps out.
        written = written | {"deny": conform(original.header, "governance").values["rule"]["deny"]}
    rule = rule._replace(
        line=conformed(atom).line("rule", "deny"),
        event=written["event"],
        deny=written["deny"],
        message=written.get("message", ""),
    )
    try:
        compiled(written["event"], written["deny"])
    except ExpressionError as cause:
        return rule._replace(fault=f"it does not compile: {cause}")
    return rule


def stray_rule_key(atom: Atom) -> str | None:
    """The key of what was meant as a rule, and would otherwise pass for advice in silence."""
    for key, value in atom.extras.items():
        holds_rule = isinstance(value, dict | list) and "deny" in str(value).lower()
        if holds_rule and closest(key, ["rule"]):
            return key
        if fold(key) == "deny" and atom.type is AtomType.GOVERNANCE:
            return key
    return None


def unreadable(finding: Finding, name: str) -> Rule:
    identifier = PurePosixPath(name).stem if "/" in name else name
    return Rule(identifier, finding.path, finding.line, fault=finding.message)


def conformed(atom: Atom) -> Conformed:
    """A governance atom's header in its schema's spelling, with the parts that break it."""
    return conform(atom.source.document.header, AtomType.GOVERNANCE)


def _fault(atom: Atom, key: str) -> Finding | None:
    """What is wrong with a field that the header has, and that the atom was read without."""
    header = conformed(atom)
    if key not in header.values:
        return None
    alone = {"id": "id", "type": "governance", "label": "label", key: header.values[key]}
    return next(iter(check_schema("governance", alone, atom.path, header.line)), None)


def _named_event(atom: Atom) -> str | None:
    written = conformed(atom).values["rule"]
    events = schema("governance")["properties"]["rule"]["properties"]["event"]["enum"]
    return choose(str(written.get("event")), events) if isinstance(written, dict) else None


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
