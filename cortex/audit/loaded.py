"""Tells from paths alone which files a host may load, so that no other need be fetched."""

import re
from collections.abc import Iterable, Iterator

from cortex.audit.locks import LOCK_NAMES
from cortex.hosts.files import INSTRUCTION_FILES, is_in_host_folder, settings_file
from cortex.hosts.registry import DIALECTS
from cortex.model.terms import CONTAINERS, OWN_FOLDERS, SKILL_FILE
from cortex.storage.tree import Tree

PIN = re.compile(r"(?s)(.*/|)projects/[^/]+/instances/[^/]+\.json")
"""An instance record, with the folder of its workspace."""
SUBMODULES = ".gitmodules"

_PLUGINS = [dialect for dialect in DIALECTS.values() if dialect.members]
_SUFFIXES = {suffix for dialect in DIALECTS.values() for suffix in dialect.suffixes}
# As ".agent.md" and ".mdc" do, and ".md" does not.
_TELLING_SUFFIXES = tuple(s for s in _SUFFIXES if s.count(".") > 1 or s == ".mdc")
_NAMES = frozenset({*INSTRUCTION_FILES, *LOCK_NAMES, SUBMODULES, "marketplace.json", "BLOC.md"})


def loaded_paths(tree: Tree) -> set[str]:
    """What these draw in, such as a hook's script, is only known once they are read."""
    found = {path for path in tree.paths if _is_loaded(path)}
    for path in tree.paths:
        folder, _, name = path.rpartition("/")
        if name.lower() == SKILL_FILE.lower() or name == "BLOC.md":
            found.update(tree.under(folder))
        elif name.endswith(("plugin.json", "extension.json")):
            found.update(_of_a_plugin(tree, path))
    return found


def linked_paths(tree: Tree, loaded: Iterable[str]) -> set[str]:
    """What the symlinks among those paths, and those that are a host's folder, lead to."""
    links = tree.links.intersection(loaded) | {p for p in tree.links if is_in_host_folder(f"{p}/")}
    targets = filter(None, map(tree.follow, links))
    return {p for target in targets for p in (target, *tree.under(target)) if p in tree.entries}


def _is_loaded(path: str) -> bool:
    *folders, name = path.split("/")
    if name in _NAMES or name.lower().endswith(_TELLING_SUFFIXES) or is_in_host_folder(path):
        return True
    if name.lower().endswith(".md"):
        return path.startswith(OWN_FOLDERS) or not CONTAINERS.isdisjoint(map(str.lower, folders))
    return bool(settings_file(path) or (name.endswith(".json") and PIN.fullmatch(path)))


def _of_a_plugin(tree: Tree, manifest: str) -> Iterator[str]:
    for dialect in (each for each in _PLUGINS if each.is_main_file(manifest)):
        folder = dialect.folder(manifest) or ""
        if dialect.stands_alone(manifest, tree):
            yield manifest
            start, members = len(folder) + bool(folder), tuple(f"{m}/" for m in dialect.members)
            for path in tree.under(folder):
                if path.startswith(members, start) or dialect.holds(path[start:], folder, ()):
                    yield path
