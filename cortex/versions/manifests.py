"""The other places that repeat a plugin's version: sibling manifests and marketplace entries."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cortex.catalogue.catalogue import Outline
from cortex.documents.document import Syntax, read_document
from cortex.documents.header import KeyPath
from cortex.documents.lists import scalar_text
from cortex.documents.writing import splice
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Atom
from cortex.problems import Finding, Unreadable, warning
from cortex.releases.levels import order, parse_version, spelt_like
from cortex.storage.plan import Write
from cortex.versions.change import declared_version
from cortex.versions.marketplaces import PLUGINS, Entry, read_entries
from cortex.versions.state import State

_SIBLING = re.compile(r"(?:(.*)/)?\.[^/]+-plugin/plugin\.json")


@dataclass(frozen=True, slots=True)
class Copy:
    path: str
    place: KeyPath
    text: str
    version: str

    @property
    def is_an_entry(self) -> bool:
        return len(self.place) > 1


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
        found = (*self._beside(folder), *filter(None, map(entry_copy, self._entries[folder])))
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
    def _files(self) -> Mapping[str, list[str]]:
        """The manifests that are no atoms, by the folder that they are for."""
        tree, catalogue = self._state.tree, self._state.catalogue
        own = {atom.path for atom in catalogue.outlines.values()} | {*catalogue.unread.values()}
        named = [p for p in tree.paths if p.endswith(("plugin.json", "extension.json"))]
        files = {
            target: folder
            for path in named
            if path not in own and path not in self._held and not catalogue.settings.excludes(path)
            if (folder := _folder_of(path)) is not None
            if (target := tree.follow(path)) in tree.entries and target and target not in own
        }
        tree.prefetch(files)
        grouped = defaultdict(list)
        for path, folder in files.items():
            grouped[folder].append(path)
        return dict(grouped)

    @cached_property
    def _held(self) -> set[str]:
        """Writing a version into a side file would make a new change."""
        return {p for each in self._state.catalogue.outlines.values() for p in each.side_paths}

    def _beside(self, folder: str) -> list[Copy]:
        if folder not in self._siblings:
            paths = self._files.get(folder, ())
            self._siblings[folder] = [c for p in paths if (c := _copy(p, (), self._fields(p)))]
        return self._siblings[folder]

    @cached_property
    def _entries(self) -> Mapping[str, list[Entry]]:
        """By the folder that each stands for. A name alone could be anyone's plugin."""
        entries, faults = read_entries(self._state)
        for each in faults:
            self._warn(each.path, Unreadable(each.code, each.message, each.line, each.hint))
        found: dict[str, list[Entry]] = defaultdict(list)
        for entry in (each for each in entries if each.path not in self._held):
            # A repository that is one plugin may list itself by its own URL.
            plugin = self._state.catalogue.atoms.get(self._plugins.get(entry.top, ""))
            if entry.folder is not None:
                found[entry.folder].append(entry)
            elif (
                plugin
                and not entry.source
                and plugin.source.text("name") == entry.fields.get("name")
            ):
                found[entry.top].append(entry)
        return found

    def _fields(self, path: str) -> Mapping[str, Any]:
        try:
            return read_document(self._state.tree.read(path), Syntax.JSON).fields
        except Unreadable as fault:
            self._warn(path, fault)
            return {}

    @cached_property
    def _plugins(self) -> Mapping[str | None, str]:
        """Each plugin's id, by its folder."""
        outlines = self._state.catalogue.outlines.values()
        return {each.folder: each.id for each in outlines if DIALECTS[each.dialect].members}

    def _warn(self, path: str, fault: Unreadable) -> None:
        message = f"its versions are not kept in step: {fault.message}"
        self.problems.append(warning(fault.code, message, path, fault.line, fault.hint))


def entry_copy(entry: Entry) -> Copy | None:
    return _copy(entry.path, ("plugins", entry.position), entry.fields)


def _folder_of(manifest: str) -> str | None:
    if match := _SIBLING.fullmatch(manifest):
        return match[1] or ""
    return next((f for dialect in PLUGINS if (f := dialect.folder(manifest)) is not None), None)


def _copy(path: str, place: KeyPath, entry: Mapping[str, Any]) -> Copy | None:
    text = scalar_text(entry.get("version")).strip()
    version = parse_version(text)
    return Copy(path, (*place, "version"), text, version) if version else None
