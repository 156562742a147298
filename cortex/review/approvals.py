"""Which approvals cover a change, and which ones a release spends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cortex.documents.spelling import listed
from cortex.powers.entries import Consent, Entry, PowerDiff
from cortex.releases.approvals import Approval, Approved, load_approvals
from cortex.releases.history import History
from cortex.releases.ledger import APPROVALS
from cortex.releases.levels import Level, Reason, Rule
from cortex.review.atom_powers import add_change
from cortex.secrets import redact_command
from cortex.storage.git_trees import CommitTree
from cortex.versions.change import Change, FileChange
from cortex.versions.state import State


def with_approvals(
    powers: PowerDiff, old: State, new: State, is_since_releases: bool = False
) -> PowerDiff:
    """Since the releases, `old` is HEAD, and an atom's gain stands until it is released."""
    if not (new.tree.under(APPROVALS) and (powers.gained or powers.unread)):
        return powers
    wanted = {entry.key for entry in (*powers.gained, *powers.unread)}
    history = (new if is_since_releases else old).history
    merged = set(load_approvals(old.tree)[0])
    open_: dict[str, Consent] = {}
    for approval in load_approvals(new.tree)[0]:
        is_own = approval not in merged
        for each in (power for power in approval.powers if power.key in wanted):
            is_waiting = (
                is_own or (is_since_releases and each.atom) or _precedes(old, approval, each)
            )
            if is_waiting and not is_spent(history, approval, each.atom):
                open_[each.key] = Consent(approval.reason, approval.record_path, is_own)

    def marked(entries: Iterable[Entry]) -> list[Entry]:
        return [replace(entry, approval=open_.get(entry.key)) for entry in entries]

    return replace(powers, gained=marked(powers.gained), unread=marked(powers.unread))


def unused_approvals(powers: PowerDiff, new: State, paths: Sequence[str]) -> Iterator[FileChange]:
    """One that comes ahead of its gain lets a later change through, so it is a change itself."""
    changed = {path for path in paths if path.startswith(APPROVALS)}
    used = {entry.key for entries in powers.approved.values() for entry in entries}
    for approval in load_approvals(new.tree)[0] if changed else ():
        waiting = [f"{p.subject} in {p.path}" for p in approval.powers if p.key not in used]
        if waiting and approval.record_path in changed:
            message = f"it approves what this change does not hold: {listed(waiting, 10)}"
            yield FileChange(approval.record_path, Level.MAJOR, redact_command(message))


def is_spent(history: History, approval: Approval, atom: str | None) -> bool:
    reasons = (r for release in history.releases.get(atom or "", ()) for r in release.reasons)
    return any((r.rule, r.field) == (Rule.APPROVED, approval.record_path) for r in reasons)


def _precedes(base: State, approval: Approval, power: Approved) -> bool:
    """Whether an approval in the base came before its gain, whose file has not changed since.

    Otherwise the gain has been merged already, and taken back. A release would say so too, but
    some files never get one.
    """
    if not isinstance(base.tree, CommitTree):
        return False
    last = base.tree.repository.last_changed(base.tree.commit, approval.record_path, power.path)
    return last == [approval.record_path]


def spending(state: State) -> Callable[[Change, History], Sequence[Reason]]:
    """Gives the approvals that a release would carry, and that no final release has spent."""
    approvals, _ = load_approvals(state.tree)

    def reasons(change: Change, final: History) -> Iterator[Reason]:
        found = PowerDiff()
        named = [a for a in approvals if any(power.atom == change.id for power in a.powers)]
        if named:
            add_change(found, change, ())
        carried = {(change.id, entry.kind) for entry in (*found.gained, *found.unread)}
        for approval in named:
            is_carried = any((power.atom, power.kind) in carried for power in approval.powers)
            if is_carried and not is_spent(final, approval, change.id):
                yield Rule.APPROVED.because(approval.record_path, approval.reason, Level.PATCH)

    return lambda change, final: list(reasons(change, final))
