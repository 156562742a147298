"""Records that a branch's gains of power are meant."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from cortex.authoring.release import fit_to_record
from cortex.context.context import Context
from cortex.documents.spelling import did_you_mean
from cortex.model.terms import slug
from cortex.powers.entries import Entry
from cortex.problems import Refusal
from cortex.releases.approvals import Approval, Approved
from cortex.review.diff import diff
from cortex.secrets import redact_command
from cortex.storage.plan import Plan, Write
from cortex.storage.repository import Branches, Repository


@dataclass(frozen=True, slots=True)
class NewApproval:
    path: str
    reason: str
    powers: tuple[Entry, ...]
    plan: Plan


def approve(
    context: Context, names: Sequence[str], reason: str, base: str | None, dry_run: bool
) -> NewApproval:
    """Each of the `names` is an atom's id, or the path of a file or a folder."""
    if not (reason := fit_to_record(reason)):
        raise Refusal("missing-field", 422, "an approval needs a reason", 'Give one: -m "Why."')
    context.repository.require()
    with context.transaction(dry_run, needs_settings=False) as apply:
        waiting = diff(context, _fork(context.repository, base), None).powers.unapproved
        if not waiting:
            message = "this branch has no gain or unread change that waits for an approval"
            hint = "If it is compared with the wrong branch, name the right one with --base."
            raise Refusal("nothing-to-approve", 409, message, hint)
        for name in (n for n in names if not any(_is_named(entry, n) for entry in waiting)):
            known = {entry.atom or entry.path for entry in waiting}
            hint = did_you_mean(name, known, "Name none to approve all that waits.")
            raise Refusal(
                "nothing-to-approve", 409, f'nothing of "{name}" waits for an approval', hint
            )
        chosen = tuple(e for e in waiting if not names or any(_is_named(e, n) for n in names))
        now, about = context.clock(), slug(chosen[0].atom or chosen[0].path)[:60].rstrip(".-")
        identifier = "_".join(filter(None, (f"{now:%Y%m%d}", about, os.urandom(5).hex())))
        approval = Approval(identifier, now, reason, tuple(dict.fromkeys(map(_approved, chosen))))
        plan = (Write(approval.record_path, approval.to_bytes()),)
        apply(plan)
    return NewApproval(approval.record_path, reason, chosen, plan)


def _fork(repository: Repository, base: str | None) -> str:
    if base is not None:
        return repository.merge_base(base, "HEAD")
    branches = Branches(repository)
    if branches.default is None:
        message = "git does not know which branch is the default"
        hint = "Name it with --base, or run: git remote set-head origin --auto"
        raise Refusal("unknown-ref", 404, message, hint)
    return next(iter(branches.bases()), "HEAD")


def _is_named(entry: Entry, name: str) -> bool:
    return name == entry.atom or f"{entry.path}/".startswith(f"{name.rstrip('/')}/")


def _approved(entry: Entry) -> Approved:
    subject = redact_command(entry.subject or entry.reason or "")
    return Approved(entry.atom, entry.path, entry.kind, subject, entry.key)
