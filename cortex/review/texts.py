"""The classifier for callers who have two texts and no workspace."""

import re

from cortex.catalogue.catalogue import load_catalogue
from cortex.documents.settings import Settings
from cortex.model.atom import Atom
from cortex.problems import Refusal, refusal_for
from cortex.storage.tree import MemoryTree
from cortex.versions import classifier
from cortex.versions.classifier import Classification

_FILE = re.compile(r"(?<![\w./:-])[\w./-]+\.md\b")


def detect_change_type(
    old: str | bytes | None, new: str | bytes | None, path: str = ".claude/agents/agent.md"
) -> Classification:
    """The level of a change to one file, with every reason. None is a file that is not there.

    `path` tells the dialect. Side files and the atoms that the file uses are not looked at:
    `Workspace.diff` does that. So if the new text names a new Markdown file, what it has lost is
    taken to have moved there.
    """
    before, after = _atom(old, path), _atom(new, path)
    if before and after and set(_FILE.findall(after.body)) - set(_FILE.findall(before.body)):
        return classifier.detect_change_type(before, after, [before.body])
    return classifier.detect_change_type(before, after)


def _atom(content: str | bytes | None, path: str) -> Atom | None:
    if content is None:
        return None
    data = content.encode(errors="replace") if isinstance(content, str) else content
    catalogue = load_catalogue(MemoryTree({path: data}), Settings())
    for atom in catalogue.atoms.values():
        return atom
    for finding in catalogue.findings:
        raise refusal_for(finding)
    hint = "Give the path that a host would load it from."
    raise Refusal("invalid-value", 422, f"a file at {path} is in no dialect", hint)
