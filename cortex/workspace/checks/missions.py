"""Replays each mission and the learning loop, and finds what the doors would have refused."""

import re
from collections.abc import Iterable

from cortex.catalogue.projects import PROJECTS
from cortex.problems import Finding
from cortex.versions.state import State

_OURS = re.compile(rf"{PROJECTS}/[^/]+/(?:missions/|events/(?:_learning/|[^_]))")


def findings(state: State) -> Iterable[Finding]:
    if not any(map(_OURS.match, state.tree.under(PROJECTS))):
        return ()
    from cortex.missions.audit import audit

    return audit(state.tree)
