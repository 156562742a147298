"""Finds the commit that two sides last had in common, even across two repositories."""

from cortex.divergence.side import Side
from cortex.storage.repository import Repository


def common_commit(first: Side, second: Side) -> tuple[str, Side] | None:
    """The commit, and a side whose repository has it. Nothing is fetched into either."""
    if not (first.commit and second.commit):
        return None
    for side in (first, second):
        repository = side.state.repository
        if (
            repository
            and repository.find_commit(first.commit)
            and repository.find_commit(second.commit)
        ):
            base = repository.ask("merge-base", first.commit, second.commit)
            return (base, side) if base else None
    ours = set(_history(first.state.repository, first.commit))
    shared = (c for c in _history(second.state.repository, second.commit) if c in ours)
    commit = next(shared, None)
    return (commit, second) if commit else None


def _history(repository: Repository | None, commit: str) -> list[str]:
    """Each commit before its parents."""
    if repository is None or not repository.find_commit(commit):
        return []
    return repository.run("rev-list", "--topo-order", commit).decode().split()
