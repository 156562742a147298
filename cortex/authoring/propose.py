"""An edit to one atom's own text, made in the working tree for a person to review."""

import os
from dataclasses import dataclass

from cortex.context.context import Context
from cortex.documents.marked_blocks import BEGIN, END, unmarked_lines
from cortex.documents.spelling import did_you_mean, fold
from cortex.documents.text import decode, unix_lines
from cortex.model.atom import Atom
from cortex.model.terms import AtomType
from cortex.problems import Finding, Refusal, Unreadable, refusal_for
from cortex.review.diff import as_shown
from cortex.review.new_problems import new_problems
from cortex.review.since import earlier_states, rule_findings
from cortex.secrets import REDACTED
from cortex.storage import disk
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import AmendedTree
from cortex.versions.change import Change
from cortex.versions.comparison import compare_states
from cortex.versions.state import State

# The first three make a host run programs or stop asking. Rules know an agent by its name.
_GUARDED_KEYS = frozenset(map(fold, ("hooks", "mcpServers", "permissionMode", "name", "id")))


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    path: str
    content_hash: str
    changes: tuple[Change, ...]
    """What this edit alone does, to the atom and to those that use it."""
    problems: tuple[Finding, ...]
    """The warnings that it brings."""
    plan: Plan


def propose(
    context: Context,
    identifier: str,
    text: str,
    old: str | None,
    file: str | None,
    content_hash: str | None,
    dry_run: bool,
) -> Proposal:
    with context.transaction(dry_run) as apply:
        before = context.state()
        atom = before.catalogue.get(identifier)
        _check_kind(before, atom)
        if content_hash not in (None, atom.hash):
            message = f'"{identifier}" has changed since it was read'
            raise Refusal("edit-conflict", 409, message, "Read it again.")
        path = _own_path(context, before, atom, file)
        if REDACTED in text and REDACTED.encode() not in before.tree.read(path):
            raise _protected(f"the edit would write {REDACTED} in place of a credential")
        write = Write(path, _edited(path, before.tree.read(path), text, old))
        after = State(AmendedTree(before.tree, {path: write.data}), before.repository)
        problems = _new_warnings(before, after)
        edited = _same_atom(before, after, atom)
        _enforce_rules(context, before, after)
        changes = as_shown(compare_states(before, after).changes, after)
        plan = () if write.data == before.tree.read(path) else (write,)
        apply(plan)
    return Proposal(atom.id, path, edited.hash, changes, problems, plan)


def _own_path(context: Context, state: State, atom: Atom, file: str | None) -> str:
    """Side files other than Markdown may be scripts that a hook runs."""
    sides = {side.path: atom.source.side_path(side) for side in atom.source.side_files}
    if file is not None and file not in sides:
        hint = did_you_mean(file, sides, "Name one of its sideFiles.")
        raise Refusal("unknown-path", 404, f'"{atom.id}" has no side file "{file}"', hint)
    path = atom.path if file is None else sides[file]
    if file is not None and not file.lower().endswith(".md"):
        raise _protected(f"{path} is not Markdown")
    if any(each.path == path and each.id != atom.id for each in state.catalogue.outlines.values()):
        raise _protected(f"{path} is another atom's file")
    if os.path.islink(disk.inside(context.root, path)):
        raise _protected(f"{path} is a symlink")
    return path


def _edited(path: str, data: bytes, text: str, old: str | None) -> bytes:
    """The file keeps its encoding and its line ends."""
    try:
        saved = decode(data)
    except Unreadable as fault:
        raise fault.refusal(path) from None
    present, text = unix_lines(saved.text), unix_lines(text)
    if old is not None:
        if (count := present.count(unix_lines(old))) != 1:
            message = f"the passage occurs {count} times in {path}, and must occur once"
            raise Refusal("edit-conflict", 409, message, "Quote it exactly, with its neighbours.")
        text = present.replace(unix_lines(old), text)
    if _marked(present) != _marked(text):
        raise _protected(f"the edit changes a block that Cortex keeps in {path}")
    text = text.replace("\n", "\r\n") if "\r\n" in saved.text else text
    try:
        return saved.encode(text)
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _marked(text: str) -> list[str]:
    """A block is no part of the atom, so no diff would show a change to one."""
    free = {number for number, _ in unmarked_lines(text)}
    lines = enumerate(text.split("\n"), 1)
    return [t for n, t in lines if t.strip() and (n not in free or t.startswith((BEGIN, END)))]


def _new_warnings(before: State, after: State) -> tuple[Finding, ...]:
    """A new error is refused."""
    found = new_problems(before, before.catalogue.findings, after, after.catalogue.findings)
    for finding in (each for each in found if each.is_error):
        raise refusal_for(finding)
    return tuple(found)


def _enforce_rules(context: Context, before: State, after: State) -> None:
    """As at every door, HEAD's rules count as well as the working tree's."""
    broken = list(rule_findings([before], after))
    head, _ = (
        earlier_states(context.repository, "HEAD", before)
        if context.repository.exists
        else ([], before)
    )
    if head:
        known = {(each.path, each.message) for each in rule_findings(head, before)}
        broken += (f for f in rule_findings(head, after) if (f.path, f.message) not in known)
    for finding in (each for each in broken if each.is_error):
        raise Refusal(finding.code, 403, finding.message, finding.hint, path=finding.path)


def _same_atom(before: State, after: State, atom: Atom) -> Atom:
    edited = after.catalogue.atoms.get(atom.id)
    is_same = before.catalogue.atoms.keys() == after.catalogue.atoms.keys()
    if not (edited and is_same and (edited.dialect, edited.type) == (atom.dialect, atom.type)):
        raise _protected(f'after the edit, {atom.path} would no longer be "{atom.id}" as it is')
    _check_kind(after, edited)
    for key in sorted(atom.fields.keys() | edited.fields.keys()):
        if fold(key) in _GUARDED_KEYS and atom.fields.get(key) != edited.fields.get(key):
            raise _protected(f'the edit changes "{key}"')
    # A variant inherits these from whichever profile it names.
    for key in ("hooks", "mcpServers", "permissionMode"):
        if atom.values.get(key) != edited.values.get(key):
            raise _protected(f'the edit changes "{key}"')
    return edited


def _check_kind(state: State, atom: Atom) -> None:
    if atom.dialect.is_settings or atom.dialect.members:
        raise _protected(f'"{atom.id}" holds a host\'s settings or hooks')
    atoms = state.catalogue.atoms
    held = (atoms[each] for each in state.catalogue.dependencies([atom.id]) if each in atoms)
    if any(each.type is AtomType.GOVERNANCE for each in held):
        raise _protected(f'"{atom.id}" is or holds governance')


def _protected(message: str) -> Refusal:
    return Refusal("protected-edit", 403, message, "Ask a person to make this change by hand.")
