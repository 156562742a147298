"""Finds the files of a tree that are atoms, and the side files that belong to each."""

import posixpath
import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from cortex.cache.facts import Job, Study
from cortex.catalogue.dialects import DIALECTS, claude_plugin
from cortex.catalogue.dialects.claude_settings import ClaudeSettings
from cortex.catalogue.dialects.mcp_config import McpConfig
from cortex.catalogue.examining import ATOM, SIDE
from cortex.catalogue.naming import relative_path
from cortex.catalogue.sketch import Sketch
from cortex.catalogue.terms import OWN_FOLDERS, nested_workspaces
from cortex.documents.settings import Settings
from cortex.problems import Finding, warning
from cortex.storage.tree import Tree

_README = re.compile(r"(?i)readme([._-][a-z]{2}([_-][a-z]{2,4})?)?\.mdc?")
# Capitals matter here: `commands/changelog.md` is a command.
_NOTICE = re.compile(r"(CHANGELOG|CONTRIBUTING|LICEN[CS]E|CODE_OF_CONDUCT)\.md")
_OWN, _PLUGIN = DIALECTS["cortex"], DIALECTS["claude-plugin"]
_JSON_PLACES = tuple(f"/{end}" for end in (*McpConfig.places, *ClaudeSettings.places))


class Found(NamedTuple):
    """A file that a dialect claims."""

    path: str
    sketch: Sketch
    folder: str | None
    plugin: str | None
    """The folder of the nearest plugin above it."""
    side_paths: list[str]
    is_whole: bool
    """Whether it could be parsed, and all its side files read."""

    @property
    def is_read(self) -> bool:
        return self.is_whole and bool(self.sketch.kind)


def discover(
    study: Study, tree: Tree, paths: Iterable[str], settings: Settings, released: Mapping[str, str]
) -> tuple[list[Found], list[Finding]]:
    """`released` has the dialects of released paths, which stay atoms whatever their header."""
    search = _Search(study, tree, paths, settings, released)
    return search.run(), search.findings


class _Nearest(dict[str, str | None]):
    """The closest of some folders at or above each folder. The top of the tree is ""."""

    def __init__(self, folders: Container[str | None]) -> None:
        self._folders = folders

    def __missing__(self, folder: str) -> str | None:
        above = self.above(folder) if folder and folder not in self._folders else None
        found = self[folder] = folder if folder in self._folders else above
        return found

    def above(self, path: str) -> str | None:
        return self[path.rpartition("/")[0]]


class _Search:
    def __init__(
        self,
        study: Study,
        tree: Tree,
        paths: Iterable[str],
        settings: Settings,
        released: Mapping[str, str],
    ) -> None:
        self.study = study
        self.tree = tree
        self.settings = settings
        self.released = released
        workspaces = nested_workspaces(tree)
        self.paths = [p for p in paths if not (p.startswith(workspaces) or settings.excludes(p))]
        manifests = filter(claude_plugin.is_manifest, self.paths)
        self.plugins = _Nearest({_PLUGIN.folder(path) or "" for path in manifests})
        self.listed: dict[str, str] = {}
        self.findings: list[Finding] = []

    def run(self) -> list[Found]:
        sketches = self.sketch_all([path for path in self.paths if self.may_be_atom(path)])
        self.drop_links(sketches)
        folders = {path: DIALECTS[each.dialect].folder(path) for path, each in sketches.items()}
        holdings = self.assign_side_files(sketches, folders)
        entries = self.tree.entries
        jobs = {p: (p, entries[p].mode.value) for held in holdings.values() for p in held}
        is_readable = self.study.examine(SIDE, jobs)
        found = []
        for path, sketch in sorted(sketches.items()):
            held = holdings.get(path, [])
            is_whole = sketch.is_parsed and all(map(is_readable.get, held))
            plugin = self.plugins.above(path)
            found.append(Found(path, sketch, folders[path], plugin, held, is_whole))
        return found

    def may_be_atom(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not (path.startswith(OWN_FOLDERS) or self.settings.includes(path)):
            return False
        if _README.fullmatch(name):
            return False
        if forced := self.settings.dialect_for(path):
            return name.lower().endswith((".mdc", ".markdown", ".txt", *DIALECTS[forced].suffixes))
        if name.lower().endswith((".md", ".mdc")):
            return not _NOTICE.fullmatch(name)
        return claude_plugin.is_manifest(path) or f"/{path}".endswith(_JSON_PLACES)

    def sketch_all(self, candidates: list[str]) -> dict[str, Sketch]:
        """Manifests go first, since they name others' dialects. Then the files that own a folder,
        since what is in their folder is not looked at.
        """
        manifests = self.sketch(filter(claude_plugin.is_manifest, candidates))
        for manifest in manifests.values():
            for key, member in manifest.listed:
                if key in ("agents", "commands"):
                    self.listed[member] = claude_plugin.MEMBER_DIALECTS[key]
        may_own = {p for p in candidates if p.rpartition("/")[2].lower() == "skill.md"}
        may_own.update(p for p in candidates if p.startswith(OWN_FOLDERS) and _OWN.folder(p))
        sketches = self.sketch(sorted(may_own))
        owned = _Nearest({DIALECTS[each.dialect].folder(p) for p, each in sketches.items()})
        free = [
            path
            for path in candidates
            if (owner := owned.above(path)) is None
            or (path.startswith(OWN_FOLDERS) and owner in ("", "catalogue"))
            or self.settings.dialect_for(path)
        ]
        sketches |= {path: manifests[path] for path in free if path in manifests}
        return sketches | self.sketch(p for p in free if p not in may_own and p not in manifests)

    def sketch(self, paths: Iterable[str]) -> dict[str, Sketch]:
        found = self.study.examine(ATOM, {path: self.job(path) for path in paths})
        return {path: Sketch._make(sketch) for path, sketch in found.items() if sketch}

    def job(self, path: str) -> Job:
        target = self.tree.follow(path) if path in self.tree.links else path
        is_unsafe = target not in self.tree.entries
        listed = self.listed.get(path) or self.listed.get(posixpath.dirname(path))
        released = self.released.get(path)
        setting = (
            self.plugins.above(path),
            self.settings.dialect_for(path),
            listed or released,
            released is not None,
            is_unsafe,
        )
        return path if is_unsafe or target is None else target, setting

    def drop_links(self, sketches: dict[str, Sketch]) -> None:
        """A symlink to an atom is another way to reach that atom, not a second one."""
        for path in sorted(self.tree.links & sketches.keys()):
            target = self.tree.follow(path)
            if target in sketches:
                # Linking CLAUDE.md to AGENTS.md is the usual way to give two hosts one text.
                if sketches.pop(path).dialect == "agents-md":
                    continue
                message = f"this is a symlink to {target}, which is the atom"
                self.findings.append(warning("linked-file", message, path, 1, "Edit that file."))

    def assign_side_files(
        self, sketches: Mapping[str, Sketch], folders: Mapping[str, str | None]
    ) -> dict[str, list[str]]:
        owners: dict[str, str] = {}
        plugins: dict[str, str] = {}
        for path, folder in folders.items():
            if folder is not None:
                (plugins if sketches[path].dialect == _PLUGIN.name else owners)[folder] = path
        nearest_owner, nearest_plugin = _Nearest(owners), _Nearest(plugins)
        holdings: dict[str, list[str]] = {}
        for path in (path for path in self.paths if path not in sketches):
            if (folder := nearest_owner.above(path)) is not None:
                if folder or not path.startswith(OWN_FOLDERS):
                    holdings.setdefault(owners[folder], []).append(path)
            elif (folder := nearest_plugin.above(path)) is not None:
                listed = sketches[plugins[folder]].listed
                if claude_plugin.is_plugin_content(relative_path(path, folder), folder, listed):
                    holdings.setdefault(plugins[folder], []).append(path)
        return {path: held for path, held in holdings.items() if sketches[path].is_parsed}
