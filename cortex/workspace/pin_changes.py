"""What a change of pins lets agents do. Installed files are no atoms, so no comparison has them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cortex.catalogue.atom import Atom
from cortex.instances.instance import HERE, load_instances
from cortex.storage.tree import Tree
from cortex.versions.change import Change, ProjectPin, describe
from cortex.versions.classifier import detect_change_type


class _Held(NamedTuple):
    atom: Atom
    pin: ProjectPin
    path: str


def pin_changes(old: Tree, new: Tree) -> Iterator[Change]:
    """The workspace's own releases are left out: they were reviewed here when they were made."""
    before, after = _held(old), _held(new)
    for key, held in (before | after).items():
        was, now = before.get(key), after.get(key)
        atoms = was.atom if was else None, now.atom if now else None
        reasons = detect_change_type(*atoms).reasons
        if change := describe(*atoms, reasons, was.pin.version if was else None):
            to = now.pin.version if now else None
            yield replace(change, path=held.path, to=to, projects=(held.pin,))


def _held(tree: Tree) -> dict[tuple[str | None, ...], _Held]:
    found: dict[tuple[str | None, ...], _Held] = {}
    for instance in (each for each in load_instances(tree)[0] if each.source.url != HERE):
        paths = {file.atom: file.path for file in instance.files if not file.side_file}
        for release, atom in zip(instance.records, instance.atoms, strict=True):
            key = instance.project, instance.source.key, instance.target, atom.id
            pin = ProjectPin(instance.project, release.version)
            found[key] = _Held(atom, pin, paths.get(atom.id, instance.record_path))
    return found
