"""Screens the projects' documents, which agents read too and which people may edit by hand."""

from functools import partial

from cortex.catalogue.screening import screen
from cortex.catalogue.terms import is_reserved
from cortex.documents.text import as_text
from cortex.problems import Finding
from cortex.storage.memo import Paths, each_examined, remembered
from cortex.storage.tree import Tree
from cortex.versions.state import State


def findings(state: State) -> list[Finding]:
    if not (paths := [path for path in state.tree.under("projects") if path.endswith(".md")]):
        return []
    _, found = remembered(state.tree, "text-findings", paths, partial(_screen_all, state.tree))
    # The check that parses a file says why it cannot be read.
    return [finding for finding in found if finding.code != "unreadable-file"]


def _screen_all(tree: Tree, paths: Paths) -> tuple[None, list[Finding]]:
    results = each_examined(tree, "texts", list(filter(is_reserved, paths)), _screen)
    return None, [finding for _, found in results for finding in found]


def _screen(path: str, data: bytes) -> tuple[None, list[Finding]]:
    return None, list(screen(path, as_text(data) or ""))
