"""Finds the files that come into force with no edit: by a move, or through a link to a folder."""

from collections.abc import Iterator, Sequence

from cortex.documents.settings import Settings
from cortex.hosts.files import is_in_host_folder, project_of
from cortex.model.atom import Atom
from cortex.storage.tree import MemoryTree, Tree
from cortex.versions.change import Change
from cortex.versions.comparison import compare_states, paired_states
from cortex.versions.state import State


def changes_reach(old: Tree, was: str, new: Tree, now: str) -> bool:
    """Whether a move takes a file into a project, out of one, or to another.

    A project whose whole folder is renamed is the same project.
    """
    before, after = project_of(was), project_of(now)
    if before and after and not new.under(before) and not old.under(after):
        return False
    return before != after


def moved_atoms(old: State, new: State, paths: Sequence[str]) -> Iterator[tuple[Atom, Atom]]:
    """Before and after, for each whose move changes its reach. Settings are judged as files."""
    arrived = {path for path in paths if path not in old.tree.entries}
    for now in new.catalogue.outlines.values() if arrived else ():
        was = old.catalogue.outlines.get(now.id) if now.path in arrived else None
        if was and changes_reach(old.tree, was.path, new.tree, now.path):
            atom = new.catalogue.atoms[now.id]
            if not atom.dialect.is_settings:
                yield old.catalogue.atoms[now.id], atom


def aliases(tree: Tree) -> dict[str, str]:
    """Each path in a host's folder that a link to a place outside them gives, with its file."""
    found: dict[str, str] = {}
    for link in (link for link in sorted(tree.links) if is_in_host_folder(f"{link}/")):
        target = tree.follow(link)
        if target and not is_in_host_folder(f"{target}/") and not link.startswith(f"{target}/"):
            files = ((path, tree.follow(path) or "") for path in tree.under(target) or [target])
            found |= {link + p.removeprefix(target): f for p, f in files if f in tree.entries}
    return found


def linked_changes(old: State, new: State, paths: Sequence[str]) -> Sequence[Change]:
    """Of the atoms that a host finds through such a link, unless a change of their own tells it."""
    before, after = aliases(old.tree), aliases(new.tree)
    if before == after and set(paths).isdisjoint(after.values()):
        return ()
    listed = _catalogued(new) | (_catalogued(old) - after.keys())
    edited = set(paths) - listed
    before, after = ({p: f for p, f in each.items() if p not in listed} for each in (before, after))
    chosen = [p for p in before | after if before.get(p) != after.get(p) or after[p] in edited]
    was, now = (_seen_at(state.tree, chosen) for state in (old, new))
    return compare_states(*paired_states(was, now, None, Settings())).changes


def linked_atoms(state: State) -> list[Atom]:
    """Those that a host finds through such a link, and the catalogue does not list."""
    if not (found := aliases(state.tree)):
        return []
    listed = _catalogued(state)
    tree = _seen_at(
        state.tree, [path for path, file in found.items() if listed.isdisjoint((path, file))]
    )
    atoms = State(tree, None, Settings()).catalogue.atoms.values()
    return [atom for atom in atoms if not atom.dialect.is_settings]


def _catalogued(state: State) -> set[str]:
    """A plugin holds every file in some of its folders, but does not make an atom of each."""
    outlines = state.catalogue.outlines.values()
    skills = (each for each in outlines if each.path.lower().endswith("skill.md"))
    return {each.path for each in outlines} | {path for each in skills for path in each.paths}


def _seen_at(tree: Tree, paths: Sequence[str]) -> Tree:
    files = {path: file for path in paths if (file := tree.follow(path) or "") in tree.entries}
    contents = zip(files, tree.read_each(list(files.values())), strict=True)
    modes = {path: tree.entries[file].mode for path, file in files.items()}
    return MemoryTree({path: data for path, data in contents if isinstance(data, bytes)}, modes)
