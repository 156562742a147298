"""What a change lets agents do, and whether a check passes."""

from collections.abc import Iterator
from dataclasses import replace

from cortex.model.atom import Atom
from cortex.model.terms import AtomType, BlocType
from cortex.powers.tools import ToolLists
from cortex.releases.levels import Level, Reason, Rule
from cortex.versions import power_rules
from cortex.versions.change import Change, Diff, sides
from cortex.versions.field_rules import grant_content_reasons, side_file_reasons, use_reasons


def privilege_changes(change: Change) -> tuple[Reason, ...]:
    """The reasons that concern what an agent may do. All that a new atom grants is a gain."""
    old, new = sides(change)
    if old and new:
        keys = {new.dialect.key_for(power.field) for power in (*old.powers, *new.powers)}
        return tuple(
            reason
            for reason in change.reasons
            if reason.rule == Rule.PRIVILEGE_GAINED or reason.field in keys
        )
    reasons = _granted(new) if new else _lifted(old) if old else ()
    return tuple(dict.fromkeys(r for r in reasons if r.rule == Rule.PRIVILEGE_GAINED))


def gains_privilege(change: Change) -> bool:
    return any(reason.rule == Rule.PRIVILEGE_GAINED for reason in privilege_changes(change))


def _granted(atom: Atom) -> Iterator[Reason]:
    tools, denied = atom.tool_lists.tools, atom.tool_lists.denied
    if tools is None and atom.type is AtomType.PROFILE:
        but = f" but {', '.join(sorted(denied))}" if denied else ""
        message = f"unrestricted: it has no allowlist, so it may use every tool{but}"
        yield Rule.PRIVILEGE_GAINED.because("tools", message)
    nothing = replace(
        atom,
        source=replace(atom.source, side_files=()),
        values={"type": atom.type},
        extras={},
        uses=(),
        tool_lists=ToolLists(None if tools is None else frozenset()),
    )
    for rules in (power_rules.power_reasons, grant_content_reasons, use_reasons, side_file_reasons):
        yield from rules(nothing, atom)


def _lifted(atom: Atom) -> Iterator[Reason]:
    if atom.type is AtomType.GOVERNANCE or atom.bloc_type is BlocType.SCOPE:
        yield Rule.PRIVILEGE_GAINED.because(None, "it is removed, with any limit that it set")


def failure(diff: Diff, fail_on: str | None) -> str | None:
    """Why the check fails. `fail_on` is a level, or `privilege`."""
    if fail_on == "privilege":
        return "an atom gains a privilege" if any(map(gains_privilege, diff.changes)) else None
    return f"a change reaches {fail_on}" if fail_on and diff.reaches(Level(fail_on)) else None
