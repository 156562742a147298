"""Chooses the governance whose text goes into a project's compiled profiles."""

from collections.abc import Sequence

from cortex.catalogue.terms import AtomType
from cortex.instances.instance import Instance
from cortex.instances.supplier import Supplier
from cortex.problems import Refusal
from cortex.versions.release import Release


def governance_for(
    suppliers: Sequence[Supplier], packs: Sequence[str], installed: Sequence[Instance]
) -> tuple[Release, ...]:
    """The rules of the named packs, or with none named every active rule, by id.

    A pack is looked for in each supplier in turn, and then among what the project has installed.
    """
    if packs:
        found = [release for pack in packs for release in _pack(pack, suppliers, installed)]
    else:
        found = [release for supplier in suppliers for release in supplier.active_governance()]
    rules = {each.id: each for each in reversed(found) if each.type == AtomType.GOVERNANCE}
    return tuple(rules[identifier] for identifier in sorted(rules))


def _pack(
    identifier: str, suppliers: Sequence[Supplier], installed: Sequence[Instance]
) -> Sequence[Release]:
    for supplier in suppliers:
        if supplier.history.current(identifier):
            return supplier.closure(supplier.choose(identifier, None))
    for instance in installed:
        if instance.id == identifier:
            return instance.records
    message = f'the project names the pack "{identifier}", and no release of it is at hand'
    hint = f'Release it, run "cortex install {identifier} --from URL", or correct project.md.'
    raise Refusal("unknown-atom", 404, message, hint)
