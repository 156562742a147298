"""Finds the files of a tree that are atoms, each one's side files, and each plugin's members."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cortex.cache.facts import FileCache, Request, Vouch
from cortex.catalogue.file_facts import ATOM, README, SIDE, FileSummary
from cortex.catalogue.identity import Claimant
from cortex.documents.document import Syntax
from cortex.documents.settings import Settings
from cortex.hosts.files import is_in_host_folder
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Dialect, Form, Listed
from cortex.model.native import NATIVE
from cortex.model.terms import (
    OWN_FOLDERS,
    SKILL_FILE,
    NearestFolder,
    nested_workspaces,
    relative_path,
    shared_start,
    slug,
)
from cortex.problems import Finding, remark, warning
from cortex.storage.tree import Tree

# Capitals matter here: `commands/changelog.md` is a command.
_NOTICE = re.compile(r"(CHANGELOG|CONTRIBUTING|LICEN[CS]E|CODE_OF_CONDUCT)\.md")


_PLUGINS = [dialect for dialect in DIALECTS.values() if dialect.members]
_TEXT_SUFFIXES = (".mdc", ".markdown", ".txt")
_SUFFIXES = tuple({*_TEXT_SUFFIXES, *(s.lower() for d in DIALECTS.values() for s in d.suffixes)})
_NOT_MARKDOWN = [d for d in DIALECTS.values() if d.syntax is not Syntax.MARKDOWN]
_OTHER_SUFFIXES = tuple({suffix for d in _NOT_MARKDOWN for suffix in d.suffixes} - {".md"})

_PLUGIN_PART = re.compile(
    r"hooks/|\.[^/]+-plugin/|\.github/plugin/|(hooks|\.?mcp|\.?lsp|plugin|\w+-extension)\.json$"
)


class Found(NamedTuple):
    """A file that a dialect claims."""

    path: str
    summary: FileSummary
    folder: str | None
    plugin: str | None
    """The folder of the nearest plugin above it."""
    side_paths: list[str]
    is_whole: bool
    """Whether it could be parsed, and all its side files read."""

    @property
    def is_read(self) -> bool:
        return self.is_whole and bool(self.summary.kind)


def discover(
    cache: FileCache,
    tree: Tree,
    paths: Iterable[str],
    settings: Settings,
    released: Mapping[str, str],
    screened: Vouch,
) -> tuple[list[Found], list[Finding]]:
    """`released` has the dialects of released paths, which stay atoms whatever their header."""
    search = _Search(cache, tree, paths, settings, released, screened)
    return search.run(), search.findings


class _Manifest(NamedTuple):
    path: str
    dialect: Dialect


def _manifests(paths: Sequence[str], tree: Tree) -> dict[str, _Manifest]:
    """The one that stands for each plugin's folder, where several hosts may each have theirs."""
    named = [path for path in paths if path.endswith(("plugin.json", "extension.json"))]
    first, *others = _PLUGINS
    found = {f: _Manifest(p, first) for p in named if (f := first.folder(p)) is not None}
    # What is in the folder of a skill, or of the first host's plugin, is part of that one's hash.
    skills = {p.rpartition("/")[0] for p in paths if p.endswith(SKILL_FILE)} if named else set()
    taken = NearestFolder((found.keys() - {""}) | skills)
    reserved = (*first.members, "hooks", "scripts", "bin") if "" in found else ()
    for path in named:
        dialect = next((each for each in others if each.is_main_file(path)), None)
        if dialect is None or first.is_main_file(path):
            continue
        folder = dialect.folder(path) or ""
        is_inside = (folder and taken.above(folder) is not None) or folder.split("/")[0] in reserved
        rival = found.get(folder)
        is_preferred = rival is None or dialect.precedence < rival.dialect.precedence
        if is_preferred and not is_inside and dialect.stands_alone(path, tree):
            found[folder] = _Manifest(path, dialect)
    return found


class _Search:
    def __init__(
        self,
        cache: FileCache,
        tree: Tree,
        paths: Iterable[str],
        settings: Settings,
        released: Mapping[str, str],
        screened: Vouch,
    ) -> None:
        self.screened = screened
        self.cache = cache
        self.tree = tree
        self.settings = settings
        self.released = released
        workspaces = nested_workspaces(tree, settings)
        self.paths = [p for p in paths if not (p.startswith(workspaces) or settings.excludes(p))]
        self.manifests = _manifests(self.paths, tree)
        self.plugins = NearestFolder(self.manifests)
        self.listed: dict[str, str] = {}
        self.listed_by: dict[str, list[Listed]] = {}
        self.findings: list[Finding] = []

    def run(self) -> list[Found]:
        documents = (path for path in self.paths if path.lower().endswith(_SUFFIXES))
        summaries = self.summarise_all([path for path in documents if not self.dangles(path)])
        self.drop_links(summaries)
        folders = {path: DIALECTS[each.dialect].folder(path) for path, each in summaries.items()}
        holdings = self.assign_side_files(summaries, folders)
        entries = self.tree.entries
        requests = {p: (p, entries[p].mode.value) for held in holdings.values() for p in held}
        is_readable = self.cache.summaries(SIDE, requests, self.screened)
        found = []
        for path, summary in sorted(summaries.items()):
            held = holdings.get(path, [])
            is_whole = summary.is_parsed and all(map(is_readable.get, held))
            plugin = self.plugins.above(path)
            found.append(Found(path, summary, folders[path], plugin, held, is_whole))
        return found

    def may_be_atom(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not (path.startswith(OWN_FOLDERS) or self.settings.includes(path)):
            return False
        if README.fullmatch(name):
            # A host loads any file there that has an agent's header.
            return "/agents/" in path and is_in_host_folder(path) and not self.is_held(path)
        if forced := self.settings.dialect_for(path) or self.settings.last_resort_for(path):
            return name.lower().endswith((*_TEXT_SUFFIXES, *DIALECTS[forced].suffixes))
        if name.lower().endswith((".md", ".mdc")):
            return not _NOTICE.fullmatch(name)
        if not name.endswith(_OTHER_SUFFIXES):
            return False
        others = (d for d in _NOT_MARKDOWN if not d.members)
        return self.is_manifest(path) or any(dialect.is_main_file(path) for dialect in others)

    def dangles(self, path: str) -> bool:
        """A released atom is not left out like this, or it would be taken for a deleted one."""
        if path not in self.tree.links or path in self.released or self.tree.exists(path):
            return False
        if not self.may_be_atom(path):
            return False
        if (target := self.tree.follow(path)) is not None:
            message = f"the target of this symlink, {target}, is gone, so no host loads it"
            hint = "Delete the link, or restore its target."
            self.findings.append(warning("dead-link", message, path, 1, hint))
        return target is not None

    def is_manifest(self, path: str) -> bool:
        folder = self.plugins.above(path)
        return folder is not None and self.manifests[folder].path == path

    def is_held(self, path: str) -> bool:
        """Whether it is a plugin's side file, unless it is an atom."""
        if (folder := self.plugins.above(path)) is None:
            return False
        dialect, listed = self.manifests[folder].dialect, self.listed_by.get(folder, ())
        return dialect.holds(relative_path(path, folder), folder, listed)

    def member_dialect(self, path: str) -> str | None:
        """The dialect that a plugin gives to the files in one of its usual folders."""
        if (folder := self.plugins.above(path)) is None:
            return None
        top, _, rest = relative_path(path, folder).partition("/")
        member = self.manifests[folder].dialect.members.get(top) if rest else None
        is_fit = member and member.form is not Form.SKILL and path.lower().endswith(member.suffixes)
        return member.name if member and is_fit else None

    def summarise_all(self, candidates: list[str]) -> dict[str, FileSummary]:
        """Manifests go first, since they name others' dialects. Then the files that own a folder,
        since what is in their folder is not looked at.
        """
        own = {manifest.path for manifest in self.manifests.values()}
        manifests = self.summarise(path for path in candidates if path in own)
        for path, manifest in manifests.items():
            self.listed_by[self.plugins.above(path) or ""] = manifest.listed_paths
            for each in manifest.listed_paths:
                member = DIALECTS[manifest.dialect].members.get(each.key)
                # A skill is known by its name, wherever it is.
                if member and member.form is not Form.SKILL:
                    self.listed[each.path] = member.name
        may_own = {p for p in candidates if p.rpartition("/")[2].lower() == SKILL_FILE.lower()}
        may_own.update(p for p in candidates if p.startswith(OWN_FOLDERS) and NATIVE.folder(p))
        summaries = self.summarise(sorted(may_own))
        owned = NearestFolder({DIALECTS[each.dialect].folder(p) for p, each in summaries.items()})
        free = [
            path
            for path in candidates
            if (owner := owned.above(path)) is None
            or (path.startswith(OWN_FOLDERS) and owner in ("", "catalogue"))
            or self.settings.dialect_for(path)
            or (owner == self.plugins.above(path) and self.is_the_plugins(path))
        ]
        summaries |= {path: manifests[path] for path in free if path in manifests}
        return summaries | self.summarise(
            p for p in free if p not in may_own and p not in manifests
        )

    def is_the_plugins(self, path: str) -> bool:
        """Whether a file is a plugin's, and not that of the skill which is at the plugin's top."""
        folder = self.plugins.above(path) or ""
        relative = relative_path(path, folder)
        listed = (each.path for each in self.listed_by.get(folder, ()) if each.path != folder)
        return (
            bool(_PLUGIN_PART.match(relative) or self.member_dialect(path))
            or path in listed
            or posixpath.dirname(path) in self.listed
        )

    def summarise(self, paths: Iterable[str]) -> dict[str, FileSummary]:
        requests = {path: self.request(path) for path in paths if self.may_be_atom(path)}
        found = self.cache.summaries(ATOM, requests, self.screened)
        return {path: summary for path, summary in found.items() if summary}

    def request(self, path: str) -> Request:
        target = self.tree.follow(path) if path in self.tree.links else path
        is_unsafe = target not in self.tree.entries
        listed = self.listed.get(path) or self.listed.get(posixpath.dirname(path))
        released = self.released.get(path)
        # A listed folder may hold files of other kinds.
        if listed and not path.lower().endswith((".md", ".mdc", *DIALECTS[listed].suffixes)):
            listed = None
        surroundings = (
            self.plugins.above(path),
            self.settings.dialect_for(path),
            listed or self.member_dialect(path) or released,
            self.settings.last_resort_for(path),
            released is not None,
            self.is_held(path),
            is_unsafe,
        )
        return path if is_unsafe or target is None else target, surroundings

    def drop_links(self, summaries: dict[str, FileSummary]) -> None:
        """A symlink to an atom is another way to reach that atom, not a second one."""
        for path in sorted(self.tree.links & summaries.keys()):
            target = self.tree.follow(path)
            if target in summaries:
                # A link from one such file to another is the usual way to give two hosts one text.
                dialect = DIALECTS[summaries.pop(path).dialect]
                if dialect.is_always_read or dialect.is_settings:
                    continue
                message = f"this is a symlink to {target}, which is the atom"
                self.findings.append(remark("linked-file", message, path, 1, "Edit that file."))

    def assign_side_files(
        self, summaries: Mapping[str, FileSummary], folders: Mapping[str, str | None]
    ) -> dict[str, list[str]]:
        owners: dict[str, str] = {}
        plugins: dict[str, str] = {}
        for path, folder in folders.items():
            if folder is not None:
                (plugins if DIALECTS[summaries[path].dialect].members else owners)[folder] = path
        nearest_owner, nearest_plugin = NearestFolder(owners), NearestFolder(plugins)
        holdings: dict[str, list[str]] = {}
        for path in (path for path in self.paths if path not in summaries):
            folder = nearest_owner.above(path)
            if folder is not None and not (folder in plugins and self.is_the_plugins(path)):
                if folder or not path.startswith(OWN_FOLDERS):
                    holdings.setdefault(owners[folder], []).append(path)
            elif (folder := nearest_plugin.above(path)) is not None:
                plugin, relative = summaries[plugins[folder]], relative_path(path, folder)
                if DIALECTS[plugin.dialect].holds(relative, folder, plugin.listed_paths):
                    holdings.setdefault(plugins[folder], []).append(path)
        return {path: held for path, held in holdings.items() if summaries[path].is_parsed}


class Membership:
    def __init__(
        self,
        tree: Tree,
        found: Mapping[str, Found],
        claimants: Mapping[str, Claimant],
        ids: Mapping[str, str],
    ) -> None:
        """The three mappings are by path. Unreadable files count: they are still members."""
        self.tree = tree
        self.ids = ids
        self.found = found
        self.skills: dict[str, list[str]] = defaultdict(list)
        self.held: dict[str | None, list[str]] = defaultdict(list)
        self.plugin_names: dict[str | None, str] = {}
        for path in ids:
            claimant, plugin = claimants[path], found[path].plugin
            dialect = DIALECTS[claimant.dialect]
            if dialect.form is Form.SKILL:
                for name in {claimant.name, slug(claimant.stem)}:
                    self.skills[name].append(path)
            if dialect.members:
                self.plugin_names[plugin] = claimant.name
            elif plugin is not None:
                self.held[plugin].append(path)

    def resolve(self, file: Found) -> dict[str, list[str]]:
        """The field whose ids come from the files round it, if the atom has one."""
        summary, dialect = file.summary, DIALECTS[file.summary.dialect]
        if dialect.members:
            return {"composes": self._members(file)}
        if dialect.uses_field == "equipeDe" and "equipeDe" in summary.values:
            return {"equipeDe": [self._skill(n, file.path) for n in summary.values["equipeDe"]]}
        return {}

    def _skill(self, reference: str, agent: str) -> str:
        """The skill of that name nearest to the agent. Any other name is taken for an id."""
        plugin, _, name = reference.rpartition(":")
        paths = self.skills.get(slug(name), [])
        if plugin:
            wanted = f"plugin.{slug(plugin)}"
            paths = [p for p in paths if self.plugin_names.get(self.found[p].plugin) == wanted]
        if not paths:
            return reference
        shared = [shared_start(p.split("/"), agent.split("/")) for p in paths]
        return self.ids[paths[shared.index(max(shared))]]

    def _is_member(self, path: str, dialects: Iterable[Dialect]) -> bool:
        return DIALECTS[self.found[path].summary.dialect] in dialects

    def _members(self, plugin: Found) -> list[str]:
        folder, keys = plugin.folder or "", DIALECTS[plugin.summary.dialect].members
        own = tuple(f"{key}/" for key in keys)
        # At the top of a workspace, a plugin's own folders stand beside others, such as a host's.
        held = (p for p in self.held[folder] if self._is_member(p, keys.values()))
        paths = {p for p in held if folder or p.startswith((*own, SKILL_FILE))}
        for key, listed in plugin.summary.listed:
            target = self.tree.follow(listed) if key in keys else None
            if target is not None:
                paths.update(p for p in (target, *self.tree.under(target)) if p in self.ids)
        return sorted(self.ids[path] for path in paths if path != plugin.path)
