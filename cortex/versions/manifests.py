"""The other places that repeat a plugin's version: sibling manifests and marketplace entries."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cortex.catalogue.catalogue import Outline
from cortex.documents.document import Syntax, read_document
from cortex.documents.header import KeyPath
from cortex.documents.lists import scalar_text
from cortex.documents.writing import splice
from cortex.hosts.agents.plugins import listed_paths
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Atom
from cortex.problems import Finding, Unreadable, warning
from cortex.releases.levels import order, parse_version, spelt_like
from cortex.storage.plan import Write
from cortex.versions.change import declared_version
from cortex.versions.state import State

_PLUGINS = [dialect for dialect in DIALECTS.values() if dialect.members]
_MARKETPLACE = re.compile(
    r"(?:(.*)/)?\.(?:[^/]+-plugin|github/plugin|agents/plugins)/marketplace\.json"
)
_SIBLING = re.compile(r"(?:(.*)/)?\.[^/]+-plugin/plugin\.json")
_ENDINGS = ("plugin.json", "marketplace.json", "extension.json")
_PARTS = ("skills", "agents", "commands")


@dataclass(frozen=True, slots=True)
class Copy:
    path: str
    place: KeyPath
    text: str
    version: str


@dataclass(frozen=True, slots=True)
class Entry:
    """A marketplace's entry for a folder of this workspace."""

    path: str
    place: KeyPath
    fields: Mapping[str, Any]
    folder: str

    @property
    def copy(self) -> Copy | None:
        return _copy(self.path, self.place, self.fields)

    def holds(self, path: str) -> bool:
        """Several entries may share a folder, and each list its own part of it."""
        values = (self.fields.get(key) for key in _PARTS)
        listed = [each for value in values for _, each in listed_paths(value, self.folder)]
        if listed or not self.folder:
            usual = ("hooks", ".mcp.json", *(() if listed else _PARTS))
            listed += [posixpath.join(self.folder, name) for name in usual]
        return any(
            f"{path}/".startswith(f"{each}/".lstrip("/")) for each in listed or [self.folder]
        )


class Manifests:
    def __init__(self, state: State) -> None:
        self._state = state
        self._edited: dict[str, bytes] = {}
        self._siblings: dict[str, list[Copy]] = {}
        self.problems: list[Finding] = []

    def copies(self, atom: Atom | Outline | None) -> list[Copy]:
        if atom is None or not (dialect := DIALECTS[str(atom.dialect)]).members:
            return []
        own = self._state.tree.follow(atom.path)
        folder = dialect.folder(atom.path) or ""
        found = (*self._beside(folder), *filter(None, (e.copy for e in self._entries[folder])))
        return [copy for copy in found if copy.path != own]

    @property
    def bare_entries(self) -> list[Entry]:
        """Those whose folder has no manifest, so that the entry is all that defines the plugin."""
        return [e for f, each in self._entries.items() if f not in self._plugins for e in each]

    def declared(self, atom: Atom | None, is_first: bool) -> str | None:
        """The highest version that any file gives the atom, so that none ever has to go back.

        A first release rewrites nothing, and takes the atom's own if it has one.
        """
        own = declared_version(atom)
        copies = [] if own and is_first else [copy.version for copy in self.copies(atom)]
        return max(filter(None, (own, *copies)), key=order, default=None)

    def declare(self, copy: Copy, version: str) -> None:
        if copy.version == version:
            return
        try:
            data = self._edited.get(copy.path) or self._state.tree.read(copy.path)
            text = spelt_like(copy.text, version)
            self._edited[copy.path] = splice(data, copy.place, text, Syntax.JSON)
        except Unreadable as fault:
            self._warn(copy.path, fault)

    @property
    def writes(self) -> list[Write]:
        return [Write(path, data) for path, data in self._edited.items()]

    @cached_property
    def _files(self) -> Mapping[tuple[str, str], list[str]]:
        """The manifests that are no atoms, by their kind and the folder that they are for."""
        tree, catalogue = self._state.tree, self._state.catalogue
        own = {atom.path for atom in catalogue.outlines.values()} | {*catalogue.unread.values()}
        named = [p for p in tree.paths if p.endswith(_ENDINGS) and p not in own]
        # Writing in a side file would make a new change.
        held = {p for each in catalogue.outlines.values() for p in each.side_paths} if named else ()
        files = {
            target: kind
            for path in named
            if path not in held and (kind := _kind(path)) and not catalogue.settings.excludes(path)
            if (target := tree.follow(path)) in tree.entries and target and target not in own
        }
        tree.prefetch(files)
        grouped = defaultdict(list)
        for path, key in files.items():
            grouped[key].append(path)
        return dict(grouped)

    def _beside(self, folder: str) -> list[Copy]:
        if folder not in self._siblings:
            paths = self._files.get(("plugin", folder), ())
            self._siblings[folder] = [c for p in paths if (c := _copy(p, (), self._fields(p)))]
        return self._siblings[folder]

    @cached_property
    def _entries(self) -> Mapping[str, list[Entry]]:
        """By the folder that each stands for."""
        found: dict[str, list[Entry]] = defaultdict(list)
        for (kind, top), paths in self._files.items():
            for path in paths if kind == "marketplace" else ():
                for folder, place, entry in self._listed(top, self._fields(path)):
                    found[folder].append(Entry(path, place, entry, folder))
        return found

    def _fields(self, path: str) -> Mapping[str, Any]:
        try:
            return read_document(self._state.tree.read(path), Syntax.JSON).fields
        except Unreadable as fault:
            self._warn(path, fault)
            return {}

    def _listed(
        self, top: str, marketplace: Mapping[str, Any]
    ) -> Iterator[tuple[str, KeyPath, Mapping[str, Any]]]:
        """Each entry that stands for a folder here. A name alone could be anyone's plugin."""
        tree = self._state.tree
        entries, metadata = marketplace.get("plugins"), marketplace.get("metadata")
        root = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
        for position, entry in enumerate(entries if isinstance(entries, list) else ()):
            if not isinstance(entry, dict):
                continue
            source = entry.get("source")
            if isinstance(source, dict) and source.get("source") == "local":
                source = source.get("path")
            if isinstance(source, str):
                bases = ("", root) if isinstance(root, str) else ("",)
                places = (posixpath.join(top, base, source.replace("\\", "/")) for base in bases)
                folders = [f for f in map(tree.follow, places) if f is not None and tree.exists(f)]
                folder = max(folders, key=self._plugins.__contains__, default=None)
            else:
                # A repository that is one plugin may list itself by its own URL.
                plugin = self._state.catalogue.atoms.get(self._plugins.get(top, ""))
                folder = top if plugin and plugin.source.text("name") == entry.get("name") else None
            if folder is not None:
                yield folder, ("plugins", position), entry

    @cached_property
    def _plugins(self) -> Mapping[str | None, str]:
        """Each plugin's id, by its folder."""
        outlines = self._state.catalogue.outlines.values()
        return {each.folder: each.id for each in outlines if DIALECTS[each.dialect].members}

    def _warn(self, path: str, fault: Unreadable) -> None:
        message = f"its versions are not kept in step: {fault.message}"
        self.problems.append(warning(fault.code, message, path, fault.line, fault.hint))


def _kind(path: str) -> tuple[str, str] | None:
    if match := _MARKETPLACE.fullmatch(path):
        return "marketplace", match[1] or ""
    if match := _SIBLING.fullmatch(path):
        return "plugin", match[1] or ""
    folders = (dialect.folder(path) for dialect in _PLUGINS)
    return next((("plugin", folder) for folder in folders if folder is not None), None)


def _copy(path: str, place: KeyPath, entry: Mapping[str, Any]) -> Copy | None:
    text = scalar_text(entry.get("version")).strip()
    version = parse_version(text)
    return Copy(path, (*place, "version"), text, version) if version else None
