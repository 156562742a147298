"""Turns governance atoms into rules. What cannot be read becomes a rule with a fault."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.terms import TYPE_FOLDERS, AtomType, Status
from cortex.documents.schemas import check_schema, schema
from cortex.documents.spelling import closest, fold
from cortex.documents.vocabulary import Conformed, choose, conform
from cortex.governance.cel import ExpressionError
from cortex.governance.expressions import compiled
from cortex.governance.rulebook import Rule
from cortex.problems import Finding

RULES_FOLDER = TYPE_FOLDERS[AtomType.GOVERNANCE]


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
    if atom.dialect != "cortex":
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
