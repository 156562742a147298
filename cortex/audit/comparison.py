"""Compares a copy with its release: whether it was edited, and what it gained.

A copy for another host is compared with what Cortex itself would write for that host.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from cortex.audit.inventory import Found, grants
from cortex.audit.locks import STAMP
from cortex.audit.report import Grant
from cortex.audit.tracing import common_tools, words
from cortex.catalogue.linking import link, read_atom
from cortex.documents.document import parse_document
from cortex.documents.lists import comma_list
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import Choices, compile_atom, compile_release, form_of
from cortex.model.atom import Atom, Dialect, Form
from cortex.model.conversion import MANUAL, bloc_text, is_manual, tools_dialect
from cortex.model.hashing import canonical_fields
from cortex.model.host import Conversion, Loss, Written
from cortex.model.terms import AtomType, Relation
from cortex.pins.instance import Instance
from cortex.powers.entries import PowerDiff
from cortex.powers.power import Difference, Effect, Kind, Power, covers, diff
from cortex.powers.tools import covered
from cortex.problems import Refusal, Unreadable
from cortex.releases.history import History
from cortex.releases.ledger import Reference
from cortex.releases.levels import Level
from cortex.releases.release import Action, Release
from cortex.review.atom_powers import add_change, report_on
from cortex.sources.source import Source
from cortex.versions.change import Change
from cortex.versions.field_rules import (
    field_reasons,
    grant_content_reasons,
    side_file_reasons,
    use_reasons,
)
from cortex.versions.power_rules import ignored_list_reasons
from cortex.versions.state import State

_NAMING_KEYS = ("name", "id", "label")
_INVOKED = (Form.SKILL, Form.COMMAND)


class Verdict(NamedTuple):
    is_equal: bool
    gained: tuple[Grant, ...] = ()
    holds: tuple[Reference, ...] = ()
    """The other releases whose text is in it: a compiled profile's blocs and rules."""


class _Baseline(NamedTuple):
    atom: Atom
    losses: Sequence[Loss] = ()


class Comparer:
    def __init__(self, state: State, history: History | None = None) -> None:
        """`history` stands in for the state's own, where that has no releases."""
        self._state, self._history = state, history or state.history
        self._converted: dict[Any, list[_Baseline]] = {}

    def verdict(self, reference: Reference, found: Found, is_pinned: bool = False) -> Verdict:
        verdict = self._compared(reference, found, is_pinned)
        if found.atom and found.unread:
            return verdict._replace(is_equal=False, gained=(*verdict.gained, *found.unread))
        return verdict

    def _compared(self, reference: Reference, found: Found, is_pinned: bool) -> Verdict:
        release, copy = self._history.get(*reference[:2]), found.atom
        if copy is None and found.text is None:
            return Verdict(True, found.unread)
        if copy and _is_plainly_equal(release, copy):
            return Verdict(True)
        original = self._history.atom(release)
        text = copy.body if copy else found.text or ""
        is_compiled = copy is None or copy.dialect is not original.dialect
        holds = list(self._held_in(text, release)) if is_compiled else []
        rules = [self._history.atom(r) for r in holds if r.type == AtomType.GOVERNANCE]
        parts = tuple((each.id, each.version, each.hash) for each in holds)
        if copy is None and not found.is_block:
            return Verdict(False, found.unread, parts)
        if copy is None:
            blocks = (words(each.text) for each in _conversions(original, None, rules))
            return Verdict(words(text) in blocks, (), parts)
        verdicts = []
        for baseline in self._baselines(release, original, copy, rules):
            verdicts.append(_verdict(original, baseline, copy, is_pinned))
            if verdicts[-1].is_equal:
                break
        if is_pinned and found.instance and all(verdict.gained for verdict in verdicts):
            written = self._as_installed(release, found.instance, copy)
            verdicts += (_verdict(original, _Baseline(atom), copy, True) for atom in written)
        return min(verdicts, key=lambda v: (not v.is_equal, len(v.gained)))._replace(holds=parts)

    def _baselines(
        self, release: Release, original: Atom, copy: Atom, rules: Sequence[Atom]
    ) -> list[_Baseline]:
        if original.dialect is copy.dialect:
            return [_Baseline(original)]
        key = release.record_path, copy.dialect.name, *(rule.hash for rule in rules)
        if key not in self._converted:
            texts = {each.text: each.losses for each in _conversions(original, copy.dialect, rules)}
            atoms = ((_as_atom(text, original, copy), losses) for text, losses in texts.items())
            self._converted[key] = [_Baseline(atom, losses) for atom, losses in atoms if atom]
        return self._converted[key] or [_Baseline(original)]

    def _as_installed(self, release: Release, instance: Instance, copy: Atom) -> Iterator[Atom]:
        """An install moves the scripts that hooks run. Its record cannot vouch for the result."""
        source, choices = Source(instance.source, self._state), Choices(instance.name)
        with suppress(Refusal):
            if host := instance.host:
                files = compile_release(source, release, host, (), True, choices).files
                texts = (f.text for f in files[:1] if f.text)
                original = self._history.atom(release)
                yield from filter(None, (_as_atom(text, original, copy) for text in texts))

    def _held_in(self, text: str, release: Release) -> Iterator[Release]:
        if release.type != AtomType.PROFILE:
            return
        history, whole = self._history, words(text)
        used = history.atom(release).used(Relation.EQUIPE_DE)
        blocs = [
            [history.get(u.id, release.uses[u.id].version)] for u in used if u.id in release.uses
        ]
        for versions in (*blocs, *self._rules):
            for each in versions:
                atom = history.atom(each)
                if words(f"## {atom.label} {bloc_text(atom)}") in whole:
                    yield each
                    break

    @cached_property
    def _rules(self) -> list[list[Release]]:
        """Each rule's releases, from the latest."""
        history = self._history
        ids = sorted(i for i, each in history.standings.items() if each.type == "governance")
        return [[r for r in reversed(history.releases[i]) if not r.is_tombstone] for i in ids]


def _is_plainly_equal(release: Release, copy: Atom) -> bool:
    """The hash leaves out the scripts that an atom runs from elsewhere, and the atoms it uses."""
    draws_in = copy.source.linked or release.linked or copy.uses or release.uses
    return (copy.hash, copy.dialect.name) == (release.hash, release.dialect) and not draws_in


def _conversions(atom: Atom, dialect: Dialect | None, rules: Sequence[Atom]) -> Iterator[Written]:
    slots = ((host, *each) for host in HOSTS.values() for each in host.slots.items())
    writers = {slot.write: (h, form, slot) for h, form, slot in slots if slot.dialect is dialect}
    for host, form, slot in writers.values():
        try:
            if form is form_of(atom, host) and atom.uses:
                compiled = compile_atom(atom, host, rules)
                losses = [loss for loss in compiled.losses if loss.atom == atom.id]
                yield Written(compiled.files[0].text or "", losses)
            else:
                yield slot.write(Conversion(atom, host, governance=rules))
        except Refusal:
            continue


def _as_atom(text: str, original: Atom, copy: Atom) -> Atom | None:
    """The text in the copy's dialect, with the side files of the original."""
    source = original.source
    try:
        document = parse_document(text, copy.dialect.syntax)
        written = replace(source, path=copy.path, content=document, known_hash="")
        return link(read_atom(original.id, copy.dialect, written), lambda _: None)
    except Unreadable:
        return None


def _verdict(original: Atom, baseline: _Baseline, copy: Atom, is_pinned: bool) -> Verdict:
    old, found = baseline.atom, PowerDiff()
    is_converted = original.dialect is not copy.dialect
    rules = (ignored_list_reasons, grant_content_reasons, field_reasons, side_file_reasons)
    reasons = [reason for rule in rules for reason in rule(old, copy)]
    # What an agent has through its skills is theirs to answer for, unless it has taken more.
    is_equipped = copy.dialect.is_native or (
        not is_converted and bool(_skills(copy) - _skills(old))
    )
    if is_equipped:
        reasons += use_reasons(old, copy)
    # Copying moves files and changes their modes, and neither lets them do more.
    known = {file.sha256 for file in old.source.files.values()}
    same = {path.lstrip("/") for path, f in copy.source.files.items() if f.sha256 in known}
    told = tuple(reason for reason in reasons if reason.field not in same)
    about = copy.id, copy.path, Action.UPDATE, Level.MINOR, None, None, told, ()
    sides = (old, copy) if is_equipped else (_alone(old), _alone(copy))
    add_change(found, Change(*about, _old=sides[0], _new=sides[1]), [copy.path] * is_converted)
    if is_converted:
        _add_translated(found, original, *sides)
    is_equal = not (found.gained or found.unread) and _says_the_same(original, old, copy)
    if is_converted and not is_pinned and _has_the_same_role(original, copy):
        _add_losses(found, baseline.losses, *sides)
    return Verdict(is_equal, grants([*found.gained, *found.unread]))


def _skills(atom: Atom) -> set[str]:
    """As its header names them."""
    return set(comma_list(atom.fields.get(atom.dialect.key_for("equipeDe"))) or ())


def _alone(atom: Atom) -> Atom:
    return link(atom, lambda _: None) if atom.uses else atom


def _add_translated(found: PowerDiff, original: Atom, old: Atom, copy: Atom) -> None:
    """Whoever converted it by hand may have kept more than Cortex does, or chosen other names."""
    allowed = [common_tools(atom) for atom in (original, old)]
    tools = None if None in allowed else {tool for each in allowed for tool in each or ()}
    held = original.powers

    def is_held(power: Power) -> bool:
        if power.effect is not Effect.ALLOW:
            return False
        if power.kind is Kind.TOOL and power.subject != "*":
            translation = tools_dialect(copy).common_tools([power.subject])
            names = (translation and translation.tools) or [power.subject]
            return tools is None or all(covered(name, tools) for name in names)
        return any(covers(each, power) for each in held)

    report, gained = report_on(copy, found), diff(old.powers, copy.powers).gained
    if original.values.get("disableModelInvocation") and is_manual(old) and not is_manual(copy):
        report.gain(Kind.SETTING, MANUAL, "The model may now start {0} unasked.", MANUAL)
    known = {power.meaning for power in (*held, *old.powers)}
    report.compare((), [p for p in copy.powers if p.kind is Kind.UNREAD and p.meaning not in known])
    report.difference(Difference(tuple(p for p in gained if not is_held(p)), ()), copy.powers)


def _has_the_same_role(original: Atom, copy: Atom) -> bool:
    """A rule that has an agent's text grants nothing, so it has no limit to lose."""
    if original.type is AtomType.PROFILE:
        return copy.type is AtomType.PROFILE
    return original.dialect.form in _INVOKED and copy.dialect.form in _INVOKED


def _add_losses(found: PowerDiff, losses: Sequence[Loss], old: Atom, copy: Atom) -> None:
    """The limits that did not survive the change of host, unless the copy has kept them."""
    narrowed = diff(old.powers, copy.powers).narrowed
    kept = {name for p in narrowed for name in (p.field, copy.dialect.key_for(p.field))}
    for loss in (loss for loss in losses if loss.restriction and loss.field not in kept):
        words = "{0} has lost a limit: {1}."
        report_on(copy, found).gain(Kind.LIMIT, loss.message, words, loss.message)


def _says_the_same(original: Atom, old: Atom, copy: Atom) -> bool:
    if words(copy.body) not in (words(old.body), words(original.body)):
        return False
    if copy.source.folder is not None and _side_files(original) != _side_files(copy):
        return False
    if original.dialect is copy.dialect:
        is_unsaid = original.source.linked is None
        draws_alike = is_unsaid or _drawn_in(original) == _drawn_in(copy)
        return draws_alike and _header(original) == _header(copy)
    descriptions = ("", words(original.description), words(old.description))
    tools = (common_tools(original), common_tools(old))
    return words(copy.description) in descriptions and common_tools(copy) in tools


def _side_files(atom: Atom) -> dict[str, str]:
    return {file.path: file.sha256 for file in atom.source.side_files}


def _drawn_in(atom: Atom) -> set[str]:
    return {file.sha256 for file in atom.source.linked or ()}


def _header(atom: Atom) -> dict[str, Any]:
    """Less its name, and what an installer stamps on it."""
    fields = {key: value for key, value in atom.fields.items() if key not in _NAMING_KEYS}
    if isinstance(metadata := fields.get("metadata"), dict):
        fields["metadata"] = {k: v for k, v in metadata.items() if not str(k).startswith(STAMP)}
    if isinstance(description := fields.get("description"), str):
        fields["description"] = words(description)
    return canonical_fields(fields)
