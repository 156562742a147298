"""The rules for the header's fields, other than grants, uses and globs."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.hashing import canonical_fields, canonical_value
from cortex.catalogue.terms import Status
from cortex.documents.spelling import listed
from cortex.versions.reasons import Reason, Rule, quoted
from cortex.versions.rules import enforced, globs, grants, uses
from cortex.versions.rules.modality import MODAL_WORDS, is_outright
from cortex.versions.rules.text import prose_field_reasons
from cortex.versions.rules.words import FUNCTION_WORDS, is_cosmetic, share_in, words_of

FieldRule = Callable[[str, Any, Any], list[Reason]]

_REWORDED = 0.75
_JOINED = re.compile(r" (?:and|or|et|ou|&) ")
_LISTED = re.compile(rf"[,;]|{_JOINED.pattern}")
_FILLERS = (FUNCTION_WORDS | MODAL_WORDS) - {"from"}
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ment|ing|ed|er|ez|e)?s?$")
_ELSEWHERE = {"type", "blocType", "name", "status"}.union(
    enforced.FIELDS, globs.FIELDS, grants.FIELDS, uses.FIELDS
)


def field_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.kind != new.kind:
        yield Rule.TYPE_CHANGED.because("type", f"{old.kind} → {new.kind}")
    if old.status is not new.status:
        rule = Rule.DEPRECATED if new.status is Status.DEPRECATED else Rule.FIELD_CHANGED
        yield rule.because("status", f"{old.status} → {new.status}")
    for field, before, after in differences(old.values, new.values):
        if field not in _ELSEWHERE and not (
            field in ("content", "contentRef") and uses.is_grant(new)
        ):
            yield from _RULES.get(field, _always(Rule.FIELD_CHANGED))(field, before, after)
    for field, before, after in differences(old.extras, new.extras):
        rule = Rule.METADATA_CHANGED if field == "id" else Rule.FIELD_CHANGED
        yield rule.because(field, _summary(before, after))


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """The fields that the hash tells apart, each with its two values. None stands for absent."""
    before, after = canonical_fields(old), canonical_fields(new)
    for field in before | after:
        if before.get(field) != after.get(field):
            yield field, old.get(field), new.get(field)


def _always(rule: Rule) -> FieldRule:
    return lambda field, old, new: [rule.because(field, _summary(old, new))]


def _routing(field: str, old: Any, new: Any) -> list[Reason]:
    if isinstance(old, str) and isinstance(new, str) and old.split() == new.split():
        return [Rule.WORDING_FIXED.because(field, "spacing or wrapping")]
    return [Rule.ROUTING_CHANGED.because(field, _summary(old, new))]


def _prose(field: str, old: Any, new: Any) -> list[Reason]:
    texts = ("\n\n".join(v) if isinstance(v, list) else v or "" for v in (old, new))
    return prose_field_reasons(field, next(texts), next(texts), _summary(old, new))


def _entries(when_gone: Rule, may_grow: bool) -> FieldRule:
    """`may_grow`: whether an entry that gains words still holds all that it did."""

    def rule(field: str, old: Any, new: Any) -> list[Reason]:
        removed = [entry for entry in old or () if entry not in (new or ())]
        added = [entry for entry in new or () if entry not in (old or ())]
        reasons, twins = [], set()
        for entry in removed:
            twin = next((other for other in added if _stays(entry, other, may_grow)), None)
            if twin is not None:
                twins.add(twin)
                reasons += prose_field_reasons(field, entry, twin, _summary(entry, twin))
            elif not _is_split(entry, added):
                reasons.append(when_gone.because(field, f"removed {quoted(entry)}"))
        fresh = (entry for entry in added if entry not in twins)
        reasons += [Rule.FIELD_CHANGED.because(field, f"added {quoted(entry)}") for entry in fresh]
        return reasons or [Rule.WORDING_FIXED.because(field, "the same entries in another order")]

    return rule


def _stays(old: str, new: str, may_grow: bool) -> bool:
    before, after = words_of(old), words_of(new)
    if is_cosmetic(before, after):
        return True
    if not (subject := _subject(old)):
        return False
    if may_grow:
        said = _subject(new)
        return share_in(subject, said) >= _REWORDED and len(said) >= len(subject)
    # "Deploying on Fridays" rules out less than "Deploying"; "Deploying or merging", more.
    parts = _JOINED.split(new) if is_outright(after) else []
    return subject in map(_subject, (new, *parts))


def _is_split(entry: str, added: list[str]) -> bool:
    parts = [_subject(part) for part in _LISTED.split(entry) if _subject(part)]
    return len(parts) > 1 and all(part in map(_subject, added) for part in parts)


def _subject(entry: str) -> frozenset[str]:
    """Whole words less their endings: short stems would take "internal" for "internet"."""
    words = (word for word in words_of(entry) if word not in _FILLERS)
    return frozenset(_ENDING.sub("", word) for word in words)


def _data(field: str, old: Any, new: Any) -> list[Reason]:
    if gone := list(_missing_keys(old, new)):
        return [Rule.CAPABILITY_REMOVED.because(field, f"removed the key {listed(gone)}")]
    return [Rule.FIELD_CHANGED.because(field, _summary(old, new))]


def _missing_keys(old: Any, new: Any, prefix: str = "") -> Iterator[str]:
    for key, value in old.items() if isinstance(old, dict) else ():
        if isinstance(new, dict) and key in new:
            yield from _missing_keys(value, new[key], f"{prefix}{key}.")
        else:
            yield prefix + key


def _summary(old: Any, new: Any) -> str:
    before, after = (_shown(value) for value in (old, new))
    if old is None or new is None:
        return f"set to {after}" if old is None else f"removed (was {before})"
    return "rewritten" if "…" in before + after else f"{before} → {after}"


def _shown(value: Any) -> str:
    value = canonical_value(value)
    if isinstance(value, str):
        return quoted(value, 60) if " " in value or not 0 < len(value) < 60 else value
    return quoted(json.dumps(value, ensure_ascii=False).replace('"', ""), 60)[1:-1]


_METADATA = ("id", "label", "tags", "examples", "famille", "sousFamille", "category", "contributor")
_ROUTING = ("description", "keywords", "whenToUse", "alwaysApply", "disableModelInvocation")
_RULES: dict[str, FieldRule] = {
    **dict.fromkeys((*_METADATA, "sourceDocId"), _always(Rule.METADATA_CHANGED)),
    **dict.fromkeys(_ROUTING, _routing),
    **dict.fromkeys(("role", "mission", "mindset"), _prose),
    **dict.fromkeys(("data", "content"), _data),
    **dict.fromkeys(("responsibilities", "scopeIn"), _entries(Rule.CAPABILITY_REMOVED, True)),
    "scopeOut": _entries(Rule.PRIVILEGE_GAINED, False),
    "model": _always(Rule.MODEL_CHANGED),
}
