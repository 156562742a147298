"""Reads the marketplaces that list a workspace's plugins, and checks their entries."""

import posixpath
import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, Protocol, TypeVar

from cortex.cache.facts import Paths, cached_together
from cortex.documents.document import Syntax, read_document
from cortex.documents.json_text import json_object
from cortex.documents.lists import scalar_text
from cortex.documents.text import decode_document
from cortex.hosts.agents.plugins import listed_paths
from cortex.hosts.registry import DIALECTS
from cortex.model.terms import nested_workspaces
from cortex.problems import Finding, Unreadable, error, warning
from cortex.releases.levels import order, parse_version
from cortex.storage.tree import Tree
from cortex.versions.state import State

_MARKETPLACE = re.compile(
    r"(?:(.*)/)?\.(?:[^/]+-plugin|github/plugin|agents/plugins)/marketplace\.json"
)
_PARTS = ("skills", "agents", "commands")
_KEPT = ("name", "version", "hooks", "mcpServers", "lspServers", *_PARTS)
PLUGINS = [dialect for dialect in DIALECTS.values() if dialect.members]


class _Placed(Protocol):
    @property
    def path(self) -> str: ...


T = TypeVar("T", bound=_Placed)


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    position: int
    fields: Mapping[str, Any]
    """Its name, its version, and the paths that it lists."""
    top: str
    """The folder that its marketplace is for."""
    source: str | None
    """None if it is in another repository."""
    folder: str | None
    """None unless its source is a folder of this workspace."""

    @property
    def places(self) -> list[str]:
        """The files and folders that it holds.

        Several entries may share a folder, and each list its own part of it.
        """
        folder, values = self.folder or "", map(self.fields.get, _PARTS)
        listed = [each for value in values for _, each in listed_paths(value, folder)]
        if listed or not folder:
            usual = ("hooks", ".mcp.json", *(() if listed else _PARTS))
            listed += [posixpath.join(folder, name) for name in usual]
        return listed or [folder]


class ByPlace(Generic[T]):
    """Things that have a path, so that each entry finds its own without going through them all."""

    def __init__(self, things: Iterable[T]) -> None:
        self._things = sorted(things, key=_as_folder)

    def held_by(self, entry: Entry) -> Iterator[T]:
        for place in (f"{each}/".lstrip("/") for each in entry.places):
            start = bisect_left(self._things, place, key=_as_folder)
            end = bisect_left(self._things, place + chr(sys.maxunicode), key=_as_folder)
            yield from self._things[start:end]


def _as_folder(thing: _Placed) -> str:
    return f"{thing.path}/"


def read_entries(state: State) -> tuple[list[Entry], list[Finding]]:
    """With a finding for each marketplace that cannot be read."""
    tree, settings = state.tree, state.settings
    nested = nested_workspaces(tree, settings)
    tops = {
        target: match[1] or ""
        for match in map(_MARKETPLACE.fullmatch, tree.named("marketplace.json"))
        if match and not (settings.excludes(match[0]) or match[0].startswith(nested))
        if (target := tree.follow(match[0])) and target in tree.entries
    }
    rows, faults = cached_together(tree, "marketplaces", sorted(tops), partial(_read, tree))
    entries = []
    for path, position, fields, source, root in rows:
        places = (posixpath.join(tops[path], base, source or "") for base in (root, ""))
        folders = (f for f in map(tree.follow, places) if f is not None and tree.exists(f))
        folder = None if source is None else next(folders, None)
        entries.append(Entry(path, position, fields, tops[path], source, folder))
    return entries, faults


def _read(tree: Tree, paths: Paths) -> tuple[list[Any], Iterable[Finding]]:
    rows, faults = [], []
    tree.prefetch(paths)
    for path in paths:
        try:
            fields = json_object(decode_document(tree.read(path)).text)
        except Unreadable as fault:
            faults.append(fault.finding(path))
            continue
        entries, metadata = fields.get("plugins"), fields.get("metadata")
        root = scalar_text(metadata.get("pluginRoot")) if isinstance(metadata, dict) else ""
        for position, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, dict):
                kept = {k: entry[k] for k in _KEPT if not isinstance(entry.get(k), dict | None)}
                rows.append((path, position, kept, _source(entry), root))
    return rows, faults


def _source(entry: Mapping[str, Any]) -> str | None:
    source = entry.get("source")
    if isinstance(source, dict) and source.get("source") == "local":
        source = source.get("path")
    return source.replace("\\", "/") if isinstance(source, str) and "://" not in source else None


def marketplace_findings(state: State) -> Iterator[Finding]:
    entries, faults = read_entries(state)
    yield from faults
    header = cache(lambda path: read_document(state.tree.read(path), Syntax.JSON).header)

    def line(entry: Entry) -> int:
        with suppress(Unreadable):
            return header(entry.path).line("plugins", entry.position)
        return 1

    declared = {
        folder: (path, version)
        for path, text, _ in state.catalogue.contents.declared_versions()
        if path.endswith(".json") and (version := parse_version(text))
        if (folder := next((f for d in PLUGINS if (f := d.folder(path)) is not None), None))
        is not None
    }
    for entry in (each for each in entries if each.source is not None):
        name, listed = (
            entry.fields.get("name"),
            parse_version(scalar_text(entry.fields.get("version"))),
        )
        if entry.folder is None and not _may_be_a_submodule(state.tree, entry):
            message = (
                f'the source of "{name}", {entry.source}, does not exist, so it cannot be installed'
            )
            hint = "Correct the path, or drop the entry."
            yield error("broken-reference", message, entry.path, line(entry), hint)
        elif entry.folder in declared and listed:
            path, version = declared[entry.folder or ""]
            if order(listed) < order(version):
                message = f'"{name}" is listed as {listed}, which is behind the {version} of {path}'
                yield warning(
                    "stale-version", message, entry.path, line(entry), 'Run "cortex bump".'
                )


def _may_be_a_submodule(tree: Tree, entry: Entry) -> bool:
    place = posixpath.normpath(posixpath.join(entry.top, entry.source or "")) + "/"
    modules = re.findall(rb"(?m)^\s*path *= *(.*\S)", tree.get(".gitmodules") or b"")
    return any(place.encode(errors="replace").startswith(module + b"/") for module in modules)
