"""An approval: someone's word that certain gains of power are meant."""

from dataclasses import dataclass
from datetime import UTC, datetime

from cortex.documents.records import read_record, write_record
from cortex.jsonable import jsonable
from cortex.problems import Finding, Unreadable
from cortex.releases.ledger import APPROVALS
from cortex.secrets import redact
from cortex.storage.tree import Tree


@dataclass(frozen=True, slots=True)
class Approved:
    """One gain, or one change that was not understood."""

    atom: str | None
    path: str
    kind: str | None
    subject: str
    key: str
    """A digest of all that it allows. This is what a later review is matched by."""


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    time: datetime
    reason: str
    powers: tuple[Approved, ...]

    @property
    def record_path(self) -> str:
        return f"{APPROVALS}/{self.id}.json"

    def to_bytes(self) -> bytes:
        return write_record(jsonable(self))


def load_approvals(tree: Tree) -> tuple[list[Approval], list[Finding]]:
    """With a finding for each record that cannot be read, which approves nothing."""
    paths = [path for path in tree.under(APPROVALS) if path.endswith(".json")]
    tree.prefetch(paths)
    approvals, faults = [], []
    for path in paths:
        try:
            approvals.append(_read(path, tree.read(path)))
        except Unreadable as fault:
            faults.append(fault.finding(path))
    return approvals, faults


def _read(path: str, data: bytes) -> Approval:
    record = read_record(data)
    try:
        powers = tuple(
            Approved(
                _text(p["atom"]), str(p["path"]), _text(p["kind"]), str(p["subject"]), str(p["key"])
            )
            for p in record["powers"]
        )
        time = datetime.fromisoformat(record["time"]).astimezone(UTC)
        approval = Approval(str(record["id"]), time, redact(str(record["reason"])), powers)
    except (KeyError, TypeError, ValueError, OverflowError) as fault:
        message = f"the record is not an approval as Cortex writes them ({fault})"
        raise Unreadable("record-altered", message, 1, "Restore it from git.") from None
    if approval.record_path != path:
        message = f"the record was written as {approval.record_path}"
        raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
    return approval


def _text(value: object) -> str | None:
    return None if value is None else str(value)
