"""The rules for what an atom uses: its blocs, members and parent."""

from collections.abc import Iterator

from cortex.catalogue.atom import Atom, Use
from cortex.catalogue.hashing import canonical_value
from cortex.catalogue.terms import RELATION_FIELDS, BlocType, Relation
from cortex.versions.levels import Level
from cortex.versions.reasons import Reason, Rule
from cortex.versions.rules.grants import grant_reasons

FIELDS = frozenset(RELATION_FIELDS.values())


def use_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.values.get("derivedFrom") != new.values.get("derivedFrom"):
        parents = (atom.values.get("derivedFrom", "none") for atom in (old, new))
        yield Rule.FIELD_CHANGED.because("derivedFrom", " → ".join(parents))
    for relation in (Relation.EQUIPE_DE, Relation.COMPOSES):
        field = "skills" if new.dialect == "claude-agent" else RELATION_FIELDS[relation]
        before, after = ({use.id: use for use in atom.used(relation)} for atom in (old, new))
        for use in (use for use in before.values() if use.id not in after):
            yield Rule.CAPABILITY_REMOVED.because(field, f"removed {use.id}")
            if use.target and use.target.bloc_type is BlocType.SCOPE:
                yield Rule.PRIVILEGE_GAINED.because(field, f"is no longer bound by {use.id}")
        for use in after.values():
            if use.id in before:
                yield from _kept(field, before[use.id], use)
            elif use.target and is_grant(use.target):
                message = f"added the {use.target.bloc_type} bloc {use.id}"
                yield Rule.PRIVILEGE_GAINED.because(field, message)
            else:
                yield Rule.CONTENT_ADDED.because(field, f"added {use.id}")


def is_grant(atom: Atom) -> bool:
    return atom.bloc_type in (BlocType.TOOL, BlocType.SCOPE)


def grant_content_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    """A tool or scope bloc's payload says what it gives access to."""
    for field in ("content", "contentRef") if is_grant(new) else ():
        if canonical_value(old.values.get(field)) != canonical_value(new.values.get(field)):
            yield Rule.PRIVILEGE_GAINED.because(
                field, f"changed what this {new.bloc_type} bloc grants"
            )


def _kept(field: str, old: Use, new: Use) -> Iterator[Reason]:
    if old.weight is not new.weight:
        yield Rule.FIELD_CHANGED.because(field, f"{new.id}: {old.weight} → {new.weight}")
    if old.target and new.target and is_grant(new.target):
        changes = (
            *grant_reasons(old.target, new.target),
            *grant_content_reasons(old.target, new.target),
        )
        for rule in dict.fromkeys(reason.rule for reason in changes if reason.level is Level.MAJOR):
            yield Rule(rule).because(field, f"the grant of {new.id} changed")
