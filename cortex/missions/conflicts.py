"""Where the histories of two branches truly disagree, and what settles that.

## Reconciling a mission

- If one branch signed a task, and the other amended it or filed a review or a check that fails it,
  the task goes to REWORK, and what was completed above it is reopened. `--keep TASK` lets the
  signature stand.
- If one completed an ODM and the other amended it, it is reopened.
- If one started a task and the other dropped or moved it, the amendment is followed.
- If one validated the contract and the other edited a document, the contract goes to AMENDED.
- If both moved one subject, git reports a conflict. Keep either file, and the later records that no
  longer follow are set aside.

After a squash or a rebase, git cannot tell that a merge brought an edit, so it is the error
`contract-changed`. `reconcile` settles that too.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from cortex.missions.documents import Terms
from cortex.missions.events import Action
from cortex.missions.lifecycle import CLOSED, Kind, Status
from cortex.missions.progress import Progress, children
from cortex.missions.proof import signature_gaps
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree


@dataclass(frozen=True, slots=True)
class Conflict:
    subject: str
    message: str
    reopens: bool = False
    """Whether it was signed or completed on grounds that no longer hold."""


def conflict(progress: Progress, terms: Mapping[str, Terms], name: str) -> Conflict | None:
    standing = progress[name]
    if found := _undermined(progress, terms, name):
        return found
    for event, cause in standing.set_aside:
        deed = f"move to {event.to}" if event.action is Action.MOVE else event.action
        return Conflict(name, f'{event.actor}\'s {deed} of "{name}" has no effect: {cause}')
    return None


def _undermined(progress: Progress, terms: Mapping[str, Terms], name: str) -> Conflict | None:
    standing = progress[name]
    # Work that was cancelled or has failed rests on no terms.
    has_stake = standing.is_accomplished or standing.status not in CLOSED
    if has_stake and progress.mismatch(terms, name) and progress.came_by_merge(terms, name):
        done = standing.status if standing.is_accomplished else "started"
        change = "amended" if name in terms else "dropped"
        message = f'"{name}" was {done} on one branch, and {change} on another'
        return Conflict(name, message, standing.is_accomplished and name in terms)
    if name not in terms:
        return None
    if standing.status is Status.SIGNED and standing.proofs > standing.proofs_seen:
        for cause, _ in signature_gaps(progress, terms, name):
            return Conflict(
                name, f'"{name}" was SIGNED on one branch, and on another {cause}', True
            )
    if standing.status is Status.COMPLETED:
        for child in (c for c in children(terms, name) if progress[c].status not in CLOSED):
            message = f'"{name}" was COMPLETED on one branch, and "{child}" is open on another'
            return Conflict(name, message, True)
    return None


def conflicts(progress: Progress, terms: Mapping[str, Terms]) -> list[Conflict]:
    return list(filter(None, (conflict(progress, terms, n) for n in sorted(progress.standings))))


def is_merged_in(git: Repository, tree: Tree, document: str, validation: str) -> bool:
    """Whether a document was edited by someone who could not see this record of a validation.

    The records cannot tell, so git is asked. A squash or a rebase leaves it nothing to tell by.
    """
    heads = [commit for ref in ("HEAD", "MERGE_HEAD") if (commit := git.find_commit(ref))]
    blobs = tree.blob_ids(path for path in (document, validation) if path in tree.entries)

    def has(commit: str, path: str) -> bool:
        return git.ask("rev-parse", "-q", "--verify", f"{commit}:./{path}") == blobs.get(path)

    for head in heads:
        last = git.ask("rev-list", "-1", head, "--", document)
        if last and has(last, document):
            is_merge = git.find_commit(f"{last}^2") is not None
            if is_merge or not has(last, validation):
                return True
    return False


def to_reopen(
    progress: Progress, terms: Mapping[str, Terms], found: Iterable[Conflict], kept: Collection[str]
) -> tuple[str, ...]:
    """With a task goes whatever was completed above it. In a cancelled ODM nothing reopens."""
    reopened: dict[str, None] = {}
    for name in (each.subject for each in found if each.reopens and each.subject not in kept):
        line = [n for n in dict.fromkeys((name, terms[name].parent, progress.mission)) if n]
        odms = (progress[n] for n in line if terms[n].kind is Kind.ODM)
        if all(odm.is_accomplished or odm.status not in CLOSED for odm in odms):
            reopened |= dict.fromkeys(n for n in line if progress[n].is_accomplished)
    return tuple(reopened)
