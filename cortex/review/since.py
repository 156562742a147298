"""What `validate --since` adds and leaves out: new problems, final records, and earlier rules."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from cortex.catalogue.projects import instance_paths, read_projects
from cortex.documents.records import read_record
from cortex.documents.text import as_text
from cortex.model.terms import TYPE_FOLDERS, AtomType
from cortex.problems import Finding, Unreadable, error
from cortex.releases.ledger import APPROVALS, record_paths
from cortex.review.base_settings import review_settings
from cortex.storage.git_trees import CommitTree
from cortex.storage.repository import Branches, Repository
from cortex.storage.tree import Tree
from cortex.versions.state import State

# Line numbers and sizes drift with any edit. A number in a name or between quotes does not.
_EVENT = re.compile(r"(projects/[^/]+)/events/.+\.json")


def earlier_states(repository: Repository, ref: str, now: State) -> tuple[list[State], State]:
    """The state at `ref`, then the one where this branch left it, if that is another; and `now`.

    All are read with the settings of `ref`. Before the first commit there is no state for HEAD, and
    every problem is new.
    """
    repository.require()
    if repository.find_commit("HEAD"):
        commits = [repository.commit(ref), repository.merge_base(ref, "HEAD")]
    else:
        commits = [] if ref == "HEAD" else [repository.commit(ref)]
    trees = [CommitTree(repository, commit) for commit in dict.fromkeys(commits)]
    if (
        trees
        and (settings := review_settings(trees[0], now.tree, now.settings)) is not now.settings
    ):
        now = State(now.tree, repository, settings)
    states = [State(tree, repository, now.settings) for tree in trees]
    for state in states:
        state.like = now
    # A record that the branch brings could vouch for anything.
    now.voucher = states[-1] if states else None
    return states, now


def record_findings(before: State, now: State) -> Iterator[Finding]:
    if any(path not in before.tree.entries for path in now.history.records):
        from cortex.review.records import check_new_releases

        yield from check_new_releases(before, now)


def rule_findings(earlier: Sequence[State], now: State) -> Iterator[Finding]:
    if not any(map(is_governed, (*earlier, now))):
        return
    from cortex.review.catalogue_rules import findings_since, sound_rules

    tip, fork = earlier[0], earlier[-1]
    # Newer rules count too, but what the other branch did is not this one's change.
    rules = [rule for state in dict.fromkeys((fork, tip)) for rule in sound_rules(state)]
    yield from now.settings.audible(findings_since(fork, _paired(fork, now), rules))


def _paired(before: State, now: State) -> State:
    """`now`, with the ids of `before` for atoms that were renamed and never released."""
    old, new = before.catalogue.outlines, now.catalogue.outlines
    if old.keys() <= new.keys() or new.keys() <= old.keys():
        return now
    return State(now.tree, now.repository, now.settings, before.catalogue.known)


def changed_records(repository: Repository, since: Tree, tree: Tree) -> Iterator[Finding]:
    """A record that was final `since` counts too, or a change would pass once it was committed."""
    assert isinstance(since, CommitTree)
    bases, tip = Branches(repository).bases(), since.commit
    earlier = [base if tip == base else repository.ask("merge-base", base, tip) for base in bases]
    seen: set[str] = set()
    for commit in dict.fromkeys(filter(None, (*earlier, *bases))):
        final = CommitTree(repository, commit)
        paths = [path for path in _records(final, tree) if path not in seen]
        seen.update(paths)
        yield from _compare(final, tree, paths)


def _records(final: Tree, tree: Tree) -> Iterator[str]:
    yield from record_paths(final)
    yield from final.under(APPROVALS)
    is_kept = cache(lambda project: bool(tree.under(project)))
    for path in final.under("projects"):
        # A project that is deleted whole takes its events with it.
        if (event := _EVENT.fullmatch(path)) and is_kept(event[1]):
            yield path


def _compare(final: CommitTree, tree: Tree, paths: Iterable[str]) -> Iterator[Finding]:
    paths = list(paths)
    blobs = tree.blob_ids(path for path in paths if path in tree.entries)
    suspects = [path for path in paths if blobs.get(path) != final.blob(path)]
    final.prefetch(suspects)
    for path in suspects:
        try:
            # Mending a record that was damaged in the base is no offence.
            read_record(final.read(path))
            is_there = path in tree.entries
            if is_there and as_text(tree.read(path)) == as_text(final.read(path)):
                continue
        except Unreadable:
            continue
        code, verb = ("record-altered", "changed") if is_there else ("record-missing", "deleted")
        hint = f"Restore it: git checkout {final.commit[:12]} -- {path}"
        yield error(code, f"this record is final, and has been {verb}", path, 1, hint)


def is_governed(state: State) -> bool:
    """False if there can be no rule, which is known without the cost of importing the judge."""
    tree = state.tree
    return bool(
        tree.under(TYPE_FOLDERS[AtomType.GOVERNANCE])
        or state.catalogue.contents.governing
        or instance_paths(tree)
        or any(project.governance for project in read_projects(tree)[0].values())
    )
