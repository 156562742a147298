"""The rules for a header's fields, for what an atom uses, and for its side files."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.documents.lists import canonical_value
from cortex.documents.spelling import listed, quoted
from cortex.model.atom import Atom, Form, Use
from cortex.model.hashing import SideFile, canonical_fields
from cortex.model.terms import RELATION_FIELDS, BlocType, Relation, Status
from cortex.powers.fields import FIELDS
from cortex.powers.globs import glob_covers
from cortex.powers.power import Kind
from cortex.releases.levels import Level, Reason, Rule
from cortex.storage.tree import Mode
from cortex.versions.power_rules import power_reasons
from cortex.versions.script_rules import compared_files
from cortex.versions.text_rules import prose_field_reasons
from cortex.versions.wording import (
    FUNCTION_WORDS,
    MODAL_WORDS,
    is_cosmetic,
    is_outright,
    share_in,
    words_of,
)

_GLOB_FIELDS = frozenset({"globs"})
_MAX_ALTERNATIVES = 256

_RULE_FIELDS = frozenset({"rule"})

_USE_FIELDS = frozenset(RELATION_FIELDS.values())

FieldRule = Callable[[str, Any, Any], list[Reason]]

_REWORDED = 0.75
_JOINED = re.compile(r" (?:and|or|et|ou|&) ")
_LISTED = re.compile(rf"[,;]|{_JOINED.pattern}")
_FILLERS = (FUNCTION_WORDS | MODAL_WORDS) - {"from"}
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ment|ing|ed|er|ez|e)?s?$")
_ELSEWHERE = {"type", "blocType", "name", "status"}.union(
    _RULE_FIELDS, _GLOB_FIELDS, FIELDS, _USE_FIELDS
)


_METADATA = ("id", "label", "tags", "examples", "famille", "sousFamille", "category", "contributor")
_ROUTING = ("description", "keywords", "whenToUse", "alwaysApply")


def glob_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = (atom.values.get("globs", []) for atom in (old, new))
    if before == after:
        return
    field = new.dialect.key_for("globs")
    everywhere = new.values.get("alwaysApply") or (not after and new.dialect.form is not Form.RULE)
    wider = [glob for each in after for glob in _alternatives(each)]
    lost = [
        glob
        for glob in before
        if not all(any(glob_covers(w, narrow) for w in wider) for narrow in _alternatives(glob))
    ]
    added = [glob for glob in after if glob not in before]
    if lost and not everywhere:
        yield Rule.CAPABILITY_REMOVED.because(field, f"no longer applies to {', '.join(lost)}")
    if added or (lost and everywhere):
        yield Rule.ROUTING_CHANGED.because(
            field, f"now applies to {', '.join(added) or 'every file'}"
        )
    elif not lost:
        yield Rule.METADATA_CHANGED.because(field, "lists the same files in another way")


def _alternatives(glob: str) -> list[str]:
    """`*.{ts,js}` as `*.ts` and `*.js`."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) + len(waiting) < _MAX_ALTERNATIVES:
        current = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", current):
            start, end = current[: braces.start()], current[braces.end() :]
            waiting += [start + option.strip() + end for option in braces[1].split(",")]
        else:
            done.append(current)
    return done + waiting


def enforced_reasons(old: Atom, new: Atom | None) -> Iterator[Reason]:
    before, after = old.values.get("rule"), new.values.get("rule") if new else None
    if before and after:
        for key in ("event", "deny", "message"):
            if canonical_value(before.get(key)) != canonical_value(after.get(key)):
                yield Rule.RULE_CHANGED.because(
                    "rule", f"{key} is now {quoted(after.get(key, ''))}"
                )
        if canonical_value(before.get("examples")) != canonical_value(after.get("examples")):
            yield Rule.METADATA_CHANGED.because("rule", "its examples changed")
        if new and old.status is Status.ACTIVE and new.status is not Status.ACTIVE:
            yield Rule.RULE_CHANGED.because("status", f"a {new.status} rule is not enforced")
    elif before:
        yield Rule.RULE_CHANGED.because("rule", f"no longer judges {before['event']}")
    elif after:
        yield Rule.RULE_CHANGED.because("rule", f"was advice, and now judges {after['event']}")
    kept = {use.id for use in new.uses} if new else set()
    for use in old.used(Relation.COMPOSES) if new else ():
        if use.id not in kept and use.target and _holds_a_rule(use.target):
            yield Rule.RULE_CHANGED.because("composes", f"no longer enforces {use.id}")


def _holds_a_rule(atom: Atom) -> bool:
    seen, waiting = {atom.id}, [atom]
    while waiting:
        if "rule" in (current := waiting.pop()).values:
            return True
        members = [u.target for u in current.uses if u.target and u.id not in seen]
        seen.update(member.id for member in members)
        waiting += members
    return False


def use_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.values.get("derivedFrom") != new.values.get("derivedFrom"):
        parents = (atom.values.get("derivedFrom", "none") for atom in (old, new))
        yield Rule.FIELD_CHANGED.because("derivedFrom", " → ".join(parents))
    for relation in (Relation.EQUIPE_DE, Relation.COMPOSES):
        field = new.dialect.key_for(RELATION_FIELDS[relation])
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
            elif use.target and runs_programs(use.target):
                message = f"added {use.id}, which runs a command unasked"
                yield Rule.PRIVILEGE_GAINED.because(field, message)
            else:
                yield Rule.CONTENT_ADDED.because(field, f"added {use.id}")


def is_grant(atom: Atom) -> bool:
    return atom.bloc_type in (BlocType.TOOL, BlocType.SCOPE)


def runs_programs(atom: Atom) -> bool:
    return any(power.kind in (Kind.HOOK, Kind.SERVER, Kind.PROGRAM) for power in atom.powers)


def grant_content_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    """A tool or scope bloc's payload says what it gives access to."""
    for field in ("content", "contentRef") if is_grant(new) else ():
        if canonical_value(old.values.get(field)) != canonical_value(new.values.get(field)):
            yield Rule.PRIVILEGE_GAINED.because(
                field, f"changed what this {new.bloc_type} bloc grants"
            )


def grant_changed(bloc: str) -> str:
    return f"the grant of {bloc} changed"


def _kept(field: str, old: Use, new: Use) -> Iterator[Reason]:
    if old.weight is not new.weight:
        yield Rule.FIELD_CHANGED.because(field, f"{new.id}: {old.weight} → {new.weight}")
    if old.target and new.target and is_grant(new.target):
        changes = (
            *power_reasons(old.target, new.target),
            *grant_content_reasons(old.target, new.target),
        )
        for rule in dict.fromkeys(reason.rule for reason in changes if reason.level is Level.MAJOR):
            yield Rule(rule).because(field, grant_changed(new.id))


def field_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.kind != new.kind:
        yield Rule.TYPE_CHANGED.because("type", f"{old.kind} → {new.kind}")
    if old.status is not new.status:
        rule = Rule.DEPRECATED if new.status is Status.DEPRECATED else Rule.FIELD_CHANGED
        yield rule.because("status", f"{old.status} → {new.status}")
    for field, before, after in differences(old.values, new.values):
        if field not in _ELSEWHERE and not (field in ("content", "contentRef") and is_grant(new)):
            yield from _RULES.get(field, _always(Rule.FIELD_CHANGED))(field, before, after)
    judged = {power.field.partition(".")[0] for power in set(old.powers) ^ set(new.powers)}
    for field, before, after in differences(old.extras, new.extras):
        rule = Rule.METADATA_CHANGED if field == "id" else Rule.FIELD_CHANGED
        if field not in judged:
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


def _invocation(field: str, old: Any, new: Any) -> list[Reason]:
    if old and not new:
        return [Rule.PRIVILEGE_GAINED.because(field, "the model may now start it unasked")]
    return _routing(field, old, new)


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


_RULES: dict[str, FieldRule] = {
    **dict.fromkeys((*_METADATA, "sourceDocId"), _always(Rule.METADATA_CHANGED)),
    **dict.fromkeys(_ROUTING, _routing),
    **dict.fromkeys(("role", "mission", "mindset"), _prose),
    **dict.fromkeys(("data", "content"), _data),
    **dict.fromkeys(("responsibilities", "scopeIn"), _entries(Rule.CAPABILITY_REMOVED, True)),
    "scopeOut": _entries(Rule.PRIVILEGE_GAINED, False),
    "disableModelInvocation": _invocation,
    "model": _always(Rule.MODEL_CHANGED),
}


def side_file_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = compared_files(old, new)
    arrived = {f.sha256: path for path, f in after.items() if before.get(path) != f}
    for path, file in before.items():
        if path in after:
            continue
        if file.sha256 in arrived and not file.code:
            yield Rule.CONTENT_CHANGED.because(
                _shown_path(path), f"moved to {arrived[file.sha256]}"
            )
        elif path.startswith("/"):
            yield Rule.CAPABILITY_REMOVED.because(_shown_path(path), "no longer uses this file")
        else:
            yield Rule.CAPABILITY_REMOVED.because(path, "removed this file")
    moved = {(f.sha256, f.mode) for path, f in before.items() if path not in after}
    for path, file in after.items():
        was, field = before.get(path), _shown_path(path)
        if was == file:
            continue
        if was and file.code and was.code == file.code:
            yield Rule.WORDING_FIXED.because(field, "what it runs is the same")
        elif file.code:
            verb = "changed" if was else "added"
            yield Rule.PRIVILEGE_GAINED.because(field, f"{verb} what a host runs unasked")
        elif was or (file.sha256, file.mode) not in moved:
            yield _written(field, was, file)


def _shown_path(path: str) -> str:
    return path.lstrip("/")


def side_texts(atom: Atom) -> Iterator[str]:
    for file in atom.source.side_files:
        if (text := atom.source.side_text(file)) and len(text) < 1_000_000:
            yield text


def _written(path: str, old: SideFile | None, new: SideFile) -> Reason:
    if new.mode is Mode.EXECUTABLE and (old is None or old.mode is not new.mode):
        return Rule.PRIVILEGE_GAINED.because(path, "a new executable")
    if old is None:
        return Rule.CONTENT_ADDED.because(path, "added this file")
    what = "this file's mode" if old.sha256 == new.sha256 else "this file"
    return Rule.CONTENT_CHANGED.because(path, f"changed {what}")
