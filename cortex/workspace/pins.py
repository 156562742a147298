"""What the projects have installed, read offline from the instances' own records."""

from cortex.catalogue.atom import Atom
from cortex.instances.instance import Instance, load_instances, read_instances
from cortex.storage.tree import Tree

__all__ = ["installed_atoms", "instances_pinning", "read_instances"]


def installed_atoms(tree: Tree, project: str | None = None) -> list[Atom]:
    """Every atom that one project, or any, has installed: linked, and each release once.

    Governance that a compiled profile merely quotes is left out. An altered record is refused.
    """
    atoms = (atom for instance in read_instances(tree, project) for atom in instance.atoms)
    return list({(a.id, a.hash, *(use.id for use in a.uses)): a for a in atoms}.values())


def instances_pinning(tree: Tree, identifier: str) -> list[Instance]:
    """The readable instances, of any project, that hold an atom. `pinned` gives its version."""
    return [instance for instance in load_instances(tree)[0] if instance.pinned(identifier)]
