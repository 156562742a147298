"""Judges how much a change to one atom matters."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import ne
from typing import Any

from cortex.documents.text import composed
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.terms import RELATION_FIELDS, Relation
from cortex.releases.levels import Level, Reason, Rule, highest
from cortex.versions.field_rules import (
    differences,
    enforced_reasons,
    field_reasons,
    glob_reasons,
    grant_content_reasons,
    side_file_reasons,
    side_texts,
    use_reasons,
)
from cortex.versions.power_rules import power_reasons
from cortex.versions.script_rules import compared_files, script_reasons
from cortex.versions.text_rules import body_reasons


@dataclass(frozen=True, slots=True)
class Classification:
    level: Level | None
    """None when nothing changed."""
    reasons: tuple[Reason, ...]

    @classmethod
    def of(cls, reasons: Iterable[Reason]) -> "Classification":
        """The gravest reason comes first, and sets the level."""
        gained = Rule.PRIVILEGE_GAINED
        ordered = sorted(dict.fromkeys(reasons), key=lambda r: (-r.level.rank, r.rule != gained))
        return cls(highest(r.level for r in ordered) if ordered else None, tuple(ordered))


@dataclass(frozen=True, slots=True)
class FieldChange:
    field: str
    old: Any
    new: Any


def detect_change_type(
    old: Atom | None, new: Atom | None, elsewhere: Sequence[str] = ()
) -> Classification:
    """The level of a change with every reason for it. None stands for an atom that is not there.

    Text that is `elsewhere` counts as if it were in a side file.
    """
    if old and new:
        return Classification.of(_reasons(old, new, elsewhere))
    if new:
        return Classification.of([Rule.ATOM_ADDED.because(None, f"a new {_noun(new)}")])
    if old:
        gone = Rule.ATOM_REMOVED.because(None, "its file is gone")
        return Classification.of([gone, *enforced_reasons(old, None)])
    return Classification.of([])


def field_changes(old: Atom | None, new: Atom | None) -> tuple[FieldChange, ...]:
    """Each header field that differs; the body as `body`; side files as `files/PATH`, by hash."""
    before, after = map(_comparable, (old, new), compared_files(old, new))
    changes = [FieldChange(*difference) for difference in differences(before[0], after[0])]
    return (
        *changes,
        *(
            FieldChange(name, before[1].get(name), after[1].get(name))
            for name in before[1] | after[1]
            if before[1].get(name) != after[1].get(name)
        ),
    )


def _reasons(old: Atom, new: Atom, elsewhere: Sequence[str]) -> list[Reason]:
    reasons = [*power_reasons(old, new), *grant_content_reasons(old, new), *use_reasons(old, new)]
    # With an equal hash, any other difference is inherited, and is reported on the parent.
    if old.hash != new.hash or old.kind != new.kind:
        reasons += _name_reasons(old, new)
        reasons += enforced_reasons(old, new)
        reasons += field_reasons(old, new)
        reasons += glob_reasons(old, new)
        reasons += body_reasons(old.body, new.body, lambda: chain(side_texts(new), elsewhere))
        reasons += _credential_reasons(old, new)
    reasons += side_file_reasons(old, new)
    reasons += script_reasons(old, new)
    is_relinked = None not in (linked := (old.source.linked, new.source.linked)) and ne(*linked)
    if (old.hash != new.hash or is_relinked) and not reasons:
        reasons.append(Rule.METADATA_CHANGED.because(None, "says the same in another way"))
    if new.source.document.header.valid and not old.source.document.header.valid:
        reasons.append(Rule.SOURCE_REPAIRED.because(None, "the header is now valid YAML"))
    return reasons


def _credential_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    """The other rules see every credential as the same mark."""
    before, after = (atom.source.document for atom in (old, new))
    if not (before.original and after.original):
        return
    written = differences(before.original.fields, after.original.fields)
    for field in (name for name, *_ in written if name in after.fields):
        if before.fields.get(field) == after.fields[field]:
            is_grant = re.search("(?i)server|hook|tools|permission", field)
            rule = Rule.PRIVILEGE_GAINED if is_grant else Rule.FIELD_CHANGED
            yield rule.because(field, "changed a credential")
    if before.body == after.body and before.original.body != after.original.body:
        yield Rule.CONTENT_CHANGED.because("body", "changed a credential")


def _name_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.values.get("name") != new.values.get("name"):
        names = [a.values.get("name") or a.dialect.stem(a.path) for a in (old, new)]
        if names[0] != names[1]:
            yield Rule.NAME_CHANGED.because("name", " → ".join(names))


def _comparable(
    atom: Atom | None, files: Mapping[str, SideFile]
) -> tuple[dict[str, Any], dict[str, Any]]:
    if atom is None:
        return {}, {}
    dialect = atom.dialect
    rest: dict[str, Any] = {"body": composed(atom.source.document.body) or None}
    if dialect.uses_field == RELATION_FIELDS[Relation.COMPOSES]:
        rest["composes"] = sorted(use.id for use in atom.uses)
    for path, file in files.items():
        rest[f"files/{path.lstrip('/')}"] = {"sha256": file.sha256, "mode": file.mode.value}
    return dialect.shown_fields(atom.source), rest


def _noun(atom: Atom) -> str:
    return f"{atom.bloc_type} bloc" if atom.bloc_type else str(atom.type)
