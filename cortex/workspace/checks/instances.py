"""Checks the instances' records. Whether their files were edited is for `drift` to say."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cortex.catalogue.projects import installed_paths, instance_paths, is_host_path
from cortex.catalogue.screening import screen
from cortex.documents.text import as_text
from cortex.problems import Finding, Unreadable, error
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.instances.instance import Instance


def findings(state: State) -> list[Finding]:
    if not instance_paths(state.tree):
        return []
    from cortex.instances.claims import clashes
    from cortex.instances.instance import load_instances

    instances, found = load_instances(state.tree)
    # Two branches can each add a pin, and merge without a conflict.
    pairs = {(c.first[0].record_path, c.second[0].record_path): c for c in clashes(instances)}
    found += [error("pin-conflict", c.message, p, 1, c.hint) for (_, p), c in pairs.items()]
    return found + _screen_edits(state, instances)


def _screen_edits(state: State, instances: Sequence["Instance"]) -> list[Finding]:
    """Installed files are no atoms, but agents read whatever is written into them here."""
    from cortex.instances.files import file_hash

    tree, files = state.tree, [file for instance in instances for file in instance.files]
    pinned = {tree.follow(file.path) or file.path for file in files}
    paths = sorted(pinned.union(filter(is_host_path, installed_paths(tree))) & tree.entries.keys())
    tree.prefetch(paths)
    as_released = {file.hash for file in files}
    findings: list[Finding] = []
    for path in paths:
        with contextlib.suppress(Unreadable):
            if file_hash(data := tree.read(path)) not in as_released:
                findings += screen(path, as_text(data) or "")
    reported = set(state.catalogue.findings)
    return [finding for finding in findings if finding not in reported]
