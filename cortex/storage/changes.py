"""Which files differ between two trees."""

from cortex.storage.git_trees import CommitTree
from cortex.storage.tree import Tree
from cortex.storage.working_tree import WorkingTree


def changed_paths(old: Tree, new: Tree) -> list[str]:
    """The old tree must know its blobs, as those that git holds do."""
    if old is new:
        return []
    before, after = old.entries, new.entries
    if isinstance(old, CommitTree) and isinstance(new, WorkingTree):
        # Git's index spares reading every file on the disk.
        options = ("--name-only", "--relative", "--no-renames", "-z")
        touched = old.repository.paths("diff-index", *options, old.commit, "--")
        suspects = [path for path in touched if path in before and path in after]
    else:
        suspects = [path for path, entry in after.items() if before.get(path, entry) != entry]
    blobs = new.blob_ids(suspects)
    edited = (p for p in suspects if (blobs[p], after[p].mode) != (before[p].blob, before[p].mode))
    return sorted({*edited, *(before.keys() ^ after.keys())})
