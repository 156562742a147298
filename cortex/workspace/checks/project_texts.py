"""Screens the projects' documents, which agents read too and which people may edit by hand."""

import contextlib

from cortex.catalogue.screening import Screening
from cortex.catalogue.terms import is_reserved
from cortex.documents.text import as_text
from cortex.problems import Finding, Unreadable
from cortex.versions.state import State


def findings(state: State) -> list[Finding]:
    paths = [p for p in state.tree.under("projects") if p.endswith(".md") and is_reserved(p)]
    state.tree.prefetch(paths)
    screening = Screening()
    for path in paths:
        # The check that parses the file says why it cannot be read.
        with contextlib.suppress(Unreadable):
            screening.add(path, as_text(state.tree.read(path)) or "")
    return screening.findings
