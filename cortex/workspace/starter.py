"""Fits the starter catalogue beside the atoms that a workspace has already."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.loading import load_catalogue
from cortex.catalogue.terms import RELATION_FIELDS, TYPE_FOLDERS
from cortex.documents.header import KeyPath
from cortex.documents.settings import Settings
from cortex.documents.splice import splice
from cortex.shipped import shipped
from cortex.storage.plan import Write
from cortex.storage.tree import MemoryTree

_PREFIX = "starter."


@dataclass(frozen=True, slots=True)
class Starter:
    writes: tuple[Write, ...] = ()
    kept: tuple[str, ...] = ()
    """The files of the workspace that stand for a starter atom."""
    renamed: tuple[tuple[str, str], ...] = ()


def fit_starter(present: Catalogue) -> Starter:
    """An atom whose id is another thing's here takes a new one, which its users follow."""
    files = _shipped_files()
    atoms = load_catalogue(MemoryTree(files), Settings()).atoms.values()
    ids = {atom.id: _id_here(atom, present) for atom in atoms}
    writes, kept, renamed = [], [], []
    for atom in atoms:
        identifier = ids[atom.id]
        if holder := _holder(identifier, present):
            kept.append(holder)
            continue
        if identifier != atom.id:
            renamed.append((atom.id, identifier))
        for path in (atom.path, *map(atom.source.side_path, atom.source.side_files)):
            data = _with_ids(files[path], atom, ids) if path == atom.path else files[path]
            folder = f"{TYPE_FOLDERS[atom.type]}/"
            writes.append(Write(path.replace(folder + atom.id, folder + identifier, 1), data))
    return Starter(tuple(writes), tuple(kept), tuple(renamed))


def _shipped_files() -> dict[str, bytes]:
    top = shipped("")
    found = (file for folder in TYPE_FOLDERS.values() for file in (top / folder).rglob("*"))
    return {file.relative_to(top).as_posix(): file.read_bytes() for file in found if file.is_file()}


def _holder(identifier: str, present: Catalogue) -> str | None:
    atom = present.atoms.get(identifier)
    return atom.path if atom else present.unread.get(identifier)


def _id_here(atom: Atom, present: Catalogue) -> str:
    if _holder(_PREFIX + atom.id, present):
        return _PREFIX + atom.id
    if namesake := present.atoms.get(atom.id):
        is_same = (namesake.dialect, namesake.kind) == (atom.dialect, atom.kind)
    elif atom.id in present.unread:
        is_same = present.unread[atom.id] == atom.path
    else:
        is_same = atom.path not in present.tree.entries
    return atom.id if is_same else _PREFIX + atom.id


def _with_ids(data: bytes, atom: Atom, ids: Mapping[str, str]) -> bytes:
    for field in ("id", *RELATION_FIELDS.values()):
        for place, written in _ids_in(atom.fields.get(field), (field,)):
            if ids[written] != written:
                data = splice(data, place, ids[written])
    return data


def _ids_in(value: object, place: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict):
        yield from _ids_in(value["bloc"], (*place, "bloc"))
    elif isinstance(value, list):
        for position, entry in enumerate(value):
            yield from _ids_in(entry, (*place, position))
