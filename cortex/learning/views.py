"""What the rest of Cortex reads from the loop, in one project or in all."""

from cortex.learning.experience import WorldPattern
from cortex.learning.facts import Feedback
from cortex.learning.records import load_records
from cortex.storage.tree import Tree


def world_patterns(tree: Tree, project: str | None = None) -> list[WorldPattern]:
    return load_records(tree, project).ledger.patterns()


def recent_failures(tree: Tree, project: str | None = None) -> list[Feedback]:
    """The ten newest, newest first."""
    return load_records(tree, project).ledger.recent_failures()
