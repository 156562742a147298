"""Guards the records that are final: those that the base of a bump has."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from cortex.documents.records import read_record
from cortex.documents.text import as_text
from cortex.problems import Finding, Unreadable, error
from cortex.storage.branches import Branches
from cortex.storage.git_trees import CommitTree
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree
from cortex.versions.places import record_paths

_EVENT = re.compile(r"(projects/[^/]+)/events/.+\.json")


def changed_records(repository: Repository, ref: str, tree: Tree) -> Iterator[Finding]:
    """A record that was final at `ref` counts too, or a change would pass once it was committed."""
    bases, tip = Branches(repository).bases(), repository.find_commit(ref)
    earlier = [base if tip == base else repository.ask("merge-base", base, ref) for base in bases]
    seen: set[str] = set()
    for commit in dict.fromkeys(filter(None, (*earlier, *bases))):
        final = CommitTree(repository, commit)
        paths = [path for path in _records(final, tree) if path not in seen]
        seen.update(paths)
        yield from _compare(final, tree, paths)


def _records(final: Tree, tree: Tree) -> Iterator[str]:
    yield from record_paths(final)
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
