"""Checks notes and their events. Files can be edited by hand, past every door's refusals."""

import re
from collections.abc import Iterator

from cortex.problems import Finding
from cortex.versions.state import State

_OWNED = re.compile(r"projects/[^/]+/(?:notes|events/_notes)/")


def findings(state: State) -> Iterator[Finding]:
    if any(map(_OWNED.match, state.tree.under("projects"))):
        from cortex.workspace.memory.checking import note_findings

        yield from note_findings(state.tree)
