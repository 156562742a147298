"""Checks the instances' records. Whether their files were edited is for `drift` to say."""

from cortex.catalogue.projects import instance_paths
from cortex.problems import Finding, error
from cortex.versions.state import State


def findings(state: State) -> list[Finding]:
    if not instance_paths(state.tree):
        return []
    from cortex.instances.claims import clashes
    from cortex.instances.instance import load_instances

    instances, found = load_instances(state.tree)
    # Two branches can each add a pin, and merge without a conflict.
    pairs = {(c.first[0].record_path, c.second[0].record_path): c for c in clashes(instances)}
    return found + [error("pin-conflict", c.message, p, 1, c.hint) for (_, p), c in pairs.items()]
