"""Turns the names and places in hosts' files into ids: an agent's skills, a plugin's members."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import claude_plugin
from cortex.catalogue.discovery import Found
from cortex.catalogue.identity import Claimant
from cortex.catalogue.naming import shared_start, slug
from cortex.problems import Finding, error
from cortex.storage.tree import Tree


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
            claimant, plugin = claimants[path], found[path].candidate.plugin
            if claimant.dialect == "skill":
                for name in {claimant.name, slug(claimant.stem)}:
                    self.skills[name].append(path)
            if claimant.dialect == "claude-plugin":
                self.plugin_names[plugin] = claimant.name
            elif claimant.dialect in claude_plugin.MEMBER_DIALECTS.values():
                self.held[plugin].append(path)

    def resolve(self, atom: Atom) -> Atom:
        if atom.dialect == "claude-plugin":
            return replace(atom, values={**atom.values, "composes": self._members(atom)})
        if atom.dialect == "claude-agent" and "equipeDe" in atom.values:
            skills = [self._skill(name, atom.path) for name in atom.values["equipeDe"]]
            return replace(atom, values={**atom.values, "equipeDe": skills})
        return atom

    def check(self, atom: Atom) -> Iterator[Finding]:
        if atom.dialect != "claude-plugin":
            return
        for key in (*claude_plugin.MEMBER_DIALECTS, "hooks", "mcpServers"):
            for position, path in claude_plugin.listed_paths(
                atom.fields, key, atom.source.folder or ""
            ):
                if not self.tree.exists(path):
                    message = f'"{key}" lists {path}, which is not in the workspace'
                    line, hint = atom.source.line(key, position), "Correct the path, or drop it."
                    yield error("broken-reference", message, atom.path, line, hint)

    def _skill(self, reference: str, agent: str) -> str:
        """The skill of that name nearest to the agent. Any other name is taken for an id."""
        plugin, _, name = reference.rpartition(":")
        paths = self.skills.get(slug(name), [])
        if plugin:
            wanted = f"plugin.{slug(plugin)}"
            paths = [
                p for p in paths if self.plugin_names.get(self.found[p].candidate.plugin) == wanted
            ]
        if not paths:
            return reference
        shared = [shared_start(p.split("/"), agent.split("/")) for p in paths]
        return self.ids[paths[shared.index(max(shared))]]

    def _members(self, plugin: Atom) -> list[str]:
        folder = plugin.source.folder or ""
        paths = {p for p in self.held[folder] if folder or _is_loaded(self.found[p])}
        for key in claude_plugin.MEMBER_DIALECTS:
            for _, listed in claude_plugin.listed_paths(plugin.fields, key, folder):
                target = self.tree.follow(listed)
                if target is not None:
                    paths.update(p for p in (target, *self.tree.under(target)) if p in self.ids)
        return sorted(self.ids[path] for path in paths if path != plugin.path)


def _is_loaded(found: Found) -> bool:
    """At the top of a workspace, a plugin's own folders stand beside others, such as `.claude/`."""
    return any(found.candidate.is_in_plugin(folder) for folder in claude_plugin.MEMBER_DIALECTS)
