"""What a change to an atom does to powers: in its header, its text and its scripts."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from cortex.documents.lists import canonical_value
from cortex.hosts.files import is_shell
from cortex.model.atom import Atom
from cortex.model.terms import AtomType, BlocType
from cortex.powers.entries import PowerDiff
from cortex.powers.power import EVERYTHING, Difference, Effect, Kind, Power, diff
from cortex.powers.tools import ToolLists
from cortex.releases.levels import Reason, Rule
from cortex.review.report import Report
from cortex.versions.change import Change, sides
from cortex.versions.classifier import detect_change_type
from cortex.versions.field_rules import (
    grant_changed,
    grant_content_reasons,
    side_file_reasons,
    use_reasons,
)
from cortex.versions.power_rules import ignored_list_reasons, power_reasons
from cortex.versions.script_rules import script_changes, script_reasons


def report_on(atom: Atom, found: PowerDiff, path: str | None = None) -> Report:
    def line(power: Power) -> int:
        if power.field == "body":
            return atom.source.document.line_of(power.line - 1)
        return power.line or atom.source.line(*atom.dialect.key_for(power.field).split("."))

    return Report(found, path or atom.path, atom.id, atom.id, line=line)


def granted(atom: Atom) -> list[Power]:
    """What it states. Of what it has by default, only an agent's every tool is worth telling."""
    defaults = {power for power in _blank(atom).powers if power.field != "body"}
    if atom.type is AtomType.PROFILE:
        defaults = {p for p in defaults if (p.kind, p.subject) != (Kind.TOOL, EVERYTHING)}
    beyond = diff(defaults, atom.powers).gained
    grants = (p for p in atom.powers if p.effect is Effect.ALLOW and p.kind is not Kind.UNREAD)
    usual = (Kind.MODE, Kind.SUBAGENT)
    return [p for p in grants if p not in defaults and (p.kind not in usual or p in beyond)]


def has_a_shell_by_default(atom: Atom) -> bool:
    """Whether it is an agent with no list of tools, and none of its denials takes the shell."""
    denials = (p for p in atom.powers if p.effect is Effect.DENY)
    is_denied = any(
        (p.kind, p.subject) == (Kind.RULE, EVERYTHING)
        or (is_shell(p) and (p.whole or re.fullmatch(r"\w+(\(\*\))?", p.subject)))
        for p in denials
    )
    return atom.is_unrestricted and not is_denied


def add_change(
    found: PowerDiff, change: Change, judged: Container[str], renamed: Atom | None = None
) -> None:
    """The files that are `judged` have been read as settings, or as programs that a host runs.

    A new atom is compared with the one that it is `renamed` from.
    """
    old, new = sides(change)
    if new is None:
        if old and change.path not in judged:
            _add_removal(found, change, old)
        return
    old, reasons = old or renamed, change.reasons
    if renamed:
        reasons = detect_change_type(renamed, new).reasons
    report = report_on(new, found, change.path)
    if change.path not in judged and old:
        report.compare(old.powers, new.powers)
    elif change.path not in judged:
        report.compare((), [power for power in new.powers if power.kind is Kind.UNREAD])
        report.difference(_arrival(new), new.powers)
    # The files of a record or a pin are not the workspace's own.
    judged = judged if change.path == new.path else ()
    for file, program, difference in script_changes(old, new):
        if (path := new.source.side_path(file)) not in judged:
            Report(found, path, new.id, path).script(program, difference)
    files = {path.lstrip("/"): file for path, file in new.source.files.items()}
    for reason in _other_gains(reasons, old, new):
        field, subject = reason.field or "", f"{reason.field}: {reason.message}"
        if field in files and (path := new.source.side_path(files[field])) not in judged:
            inner, code = replace(report, path=path), files[field].code
            inner.gain(Kind.PROGRAM, subject, "{0} may do more: {1}.", code or subject)
        elif field not in files and change.path not in judged:
            key = new.dialect.key_for(field)
            content = f"{subject} {canonical_value(new.source.document.as_written.fields.get(key))}"
            report.gain(
                Kind.SETTING, subject, "{0} may do more: {1}.", content, new.source.line(key)
            )


def _arrival(atom: Atom) -> Difference:
    denials = (p for p in atom.powers if p.kind in (Kind.TOOL, Kind.RULE))
    return Difference(tuple(granted(atom)), tuple(p for p in denials if p.effect is Effect.DENY))


def _add_removal(found: PowerDiff, change: Change, atom: Atom) -> None:
    report = report_on(atom, found, change.path)
    if atom.type is AtomType.GOVERNANCE or atom.bloc_type is BlocType.SCOPE:
        report.gain(Kind.LIMIT, atom.id, "{0} is removed, with any limit that it set.", atom.id)
    elif atom.dialect.is_settings:
        report.compare(atom.powers, _blank(atom).powers)
    else:
        report.difference(Difference((), tuple(granted(atom))))


def _other_gains(found: Sequence[Reason], old: Atom | None, new: Atom) -> Iterator[Reason]:
    """Those that the rules find beyond the powers, such as a bloc that no longer binds."""
    if old:
        stated = set(power_reasons(old, new)) - set(ignored_list_reasons(old, new))
        stated.update(script_reasons(old, new))
        reasons = [reason for reason in found if reason not in stated]
    else:
        rules = grant_content_reasons, use_reasons, side_file_reasons
        reasons = [reason for rule in rules for reason in rule(_blank(new), new)]
    # A member that a plugin takes in is reported where it is.
    is_told = new.dialect.members and new.dialect.uses_field
    gains = [r for r in reasons if r.rule == Rule.PRIVILEGE_GAINED and r.field != is_told]
    # So is a power that comes through a bloc, among the atom's own.
    told = set(_through_blocs(old, new)) if old else ()
    return (reason for reason in gains if reason not in told)


def _through_blocs(old: Atom, new: Atom) -> Iterator[Reason]:
    """The reasons that only say that a bloc's tools changed."""
    before = {use.id: use.target for use in old.uses}
    for use in new.uses if diff(old.powers, new.powers).gained else ():
        was, now = before.get(use.id), use.target
        if not (was and now) or any(grant_content_reasons(was, now)):
            continue
        if all(power.kind is Kind.TOOL for power in diff(was.powers, now.powers).gained):
            yield from (r for r in use_reasons(old, new) if r.message == grant_changed(use.id))


def _blank(atom: Atom) -> Atom:
    return replace(
        atom,
        source=replace(atom.source, side_files=(), find_linked=tuple),
        values={"type": atom.type},
        extras={},
        uses=(),
        tool_lists=ToolLists(None if atom.tool_lists.tools is None else frozenset()),
    )
