"""What may be published of a workspace. Every page reads the catalogue through this."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from cortex.audit.report import Audit
from cortex.context.governance import RuleView, rule_views
from cortex.divergence.score import Divergence
from cortex.divergence.signals import Signal
from cortex.governance.rulebook import WORKSPACE
from cortex.layout import portable
from cortex.model.atom import Atom
from cortex.model.terms import AtomType, Relation, short_digest, slug
from cortex.powers.tools import ToolLists
from cortex.problems import Finding
from cortex.releases.levels import Level
from cortex.sources.remotes import Address
from cortex.storage.repository import Branches
from cortex.versions.bump import LeftOut
from cortex.versions.state import State

_URL = re.compile(r"(https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(:[0-9]+)?/([^?#\s]+)(?:[?#].*)?")
_SCP = re.compile(r"[\w.-]+@([\w.-]+):/?([^?#\s]+)")
_SSH_ALIAS = re.compile(r"\w[\w.-]+:[\w~][\w./~-]*")
_EDIT_ROUTES = {"gitlab": "-/edit", "bitbucket": "src", "codeberg": "_edit", "gitea": "_edit"}

T = TypeVar("T")

AXES = {
    "SAFETY_BASELINE": ("Safety baseline", "What must never happen."),
    "META_COGNITION": ("Metacognition", "How an agent checks its own thinking."),
    "ERROR_RECOVERY": ("Error recovery", "What to do once something has gone wrong."),
    "UNCERTAINTY_MANAGEMENT": ("Uncertainty management", "What to do when the answer is unclear."),
    "SCOPE_CONTROL": ("Scope control", "Keeping to the work that was given."),
    "CONSISTENCY_CONTROL": ("Consistency control", "Keeping the parts in agreement."),
    "GOAL_ALIGNMENT": ("Goal alignment", "Serving the purpose of the work."),
    "DISAGREEMENT_HANDLING": ("Disagreement handling", "What to do when agents differ."),
    "NAVIGATION_STRATEGY": ("Navigation strategy", "Finding a way through a large task."),
    "": ("No axis", "These name none of the nine."),
}


class Kind(NamedTuple):
    key: str
    name: str
    plural: str
    icon: str
    about: str


KINDS = {
    row[0]: Kind(*row)
    for row in (
        ("profile", "Profile", "Profiles", "person", "An agent: its role, its limits, its blocs."),
        ("skill", "Skill", "Skills", "zap", "Something that an agent knows how to do."),
        ("expertise", "Expertise", "Expertise", "book", "What an agent knows of a subject."),
        ("methode", "Methode (method)", "Methodes (methods)", "tasklist", "Steps, or a command."),
        ("tool", "Tool", "Tools", "tools", "Grants tools or MCP servers to a profile."),
        ("scope", "Scope", "Scopes", "lock", "Sets what a profile may not do."),
        ("governance", "Governance", "Governance", "law", "A rule of conduct, or a pack of them."),
        ("atom", "Atom", "Plugins and other atoms", "package", "Composites, and free-form text."),
        ("taxonomy", "Taxonomy", "Taxonomies", "tag", "Declares the familles (families)."),
    )
}


def kind_of(atom: Atom) -> Kind:
    kind = KINDS[atom.bloc_type or atom.type]
    return kind._replace(name="Plugin") if atom.dialect.members else kind


@dataclass(frozen=True, slots=True)
class Origin:
    url: str = ""
    """The repository's web address, which never holds credentials."""
    edit_pattern: str = ""
    folder: str = ""
    """Where the workspace is in the repository, with its final slash."""
    remote: str = ""
    """The address as it was given, less credentials. A server may offer git on no other."""

    @property
    def source(self) -> str:
        """As `cortex install --from` takes it."""
        is_inside = self.remote and self.folder
        return f"{self.remote}#:{self.folder.rstrip('/')}" if is_inside else self.remote

    def edit_link(self, path: str) -> str:
        return self.edit_pattern.replace("{path}", quote(path, errors="replace"))


def find_origin(state: State, otherwise: str | None = None) -> Origin:
    """From cortex.yml, or else the given address, or else the remote called `origin`."""
    settings = state.settings.section("site")
    git = state.repository if state.repository and state.repository.exists else None
    given = settings.get("repository") or otherwise
    address = Address((given or (git and git.ask("config", "remote.origin.url")) or "").strip())
    url = web_address(address.location)
    remote = address.url if url or _SSH_ALIAS.fullmatch(address.location) else ""
    folder = git.prefix if git else ""
    if "editUrl" in settings or not url:
        return Origin(url, settings.get("editUrl", ""), folder, remote)
    host = url.split("/")[2]
    route = next((route for name, route in _EDIT_ROUTES.items() if name in host), "edit")
    branch = settings.get("branch") or (Branches(git).for_links() if git else "HEAD")
    return Origin(url, f"{url}/{route}/{quote(branch)}/{quote(folder)}{{path}}", folder, remote)


@dataclass(frozen=True, slots=True)
class Comparison:
    name: str
    divergence: Divergence | None = None
    signals: tuple[Signal, ...] = ()
    lesson_kinds: frozenset[str] = frozenset()
    """They tell the differences in what each side has learned from those in atoms."""
    excuse: str = ""
    """Why there is no divergence, in words that name nothing of this machine."""
    problem: Finding | None = None
    """The same in full, for whoever builds the site."""


class Released(NamedTuple):
    """A release's place in the changelog. Its record is far larger: it holds the atom's text."""

    id: str
    version: str
    time: datetime
    is_breaking: bool


@dataclass(frozen=True)
class Site:
    state: State
    root: Path
    name: str
    now: datetime
    compare: Callable[[str], Comparison]
    """With one of `divergence.refs`. Whoever reads the site decides how far it may look."""
    origin: Origin = field(default_factory=Origin)
    mount: str = ""
    """The folder of a larger site that the catalogue is in, with its final slash."""
    manual: str = ""
    """The address of that site's own first page, from its root."""
    audit: Audit | None = None
    _computed: dict[object, Any] = field(default_factory=dict, repr=False)

    def once(self, compute: Callable[["Site"], T]) -> T:
        """For what many pages need, and a module works out over the whole site."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        result: T = self._computed[compute]
        return result

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.state.settings.section("site")

    def publishes(self, what: str) -> bool:
        return what in self.settings.get("publish", ())

    @cached_property
    def left_out(self) -> Mapping[str, LeftOut]:
        """The atoms with errors, and those that would repeat their text."""
        catalogue, found = self.state.catalogue, {}
        for identifier, path in catalogue.unread.items():
            code = next((f.code for f in catalogue.errors_by_path.get(path, ())), "unreadable-file")
            found[identifier] = LeftOut(identifier, path, code, "it cannot be read")
        for atom in catalogue.atoms.values():
            if errors := catalogue.errors(atom.id):
                found[atom.id] = LeftOut(atom.id, atom.path, errors[0].code, "it has an error")
            elif source := next((i for i in _inherits_from(atom) if i in found), None):
                message = f"it inherits from {source}, which is left out"
                found[atom.id] = LeftOut(atom.id, atom.path, "uses-left-out", message)
        return dict(sorted(found.items()))

    @cached_property
    def atoms(self) -> Mapping[str, Atom]:
        """The published atoms, by id, in the order of their labels."""
        sound = (a for a in self.state.catalogue.atoms.values() if a.id not in self.left_out)
        return {a.id: a for a in sorted(sound, key=lambda a: (a.label.casefold(), a.id))}

    @cached_property
    def by_kind(self) -> Mapping[Kind, list[Atom]]:
        groups = grouped(self.atoms.values(), lambda atom: kind_of(atom).key)
        return {kind: groups[key] for key, kind in KINDS.items() if key in groups}

    @cached_property
    def by_famille(self) -> Mapping[str, list[Atom]]:
        groups = grouped(self.atoms.values(), lambda atom: atom.famille or "")
        return {name: groups[name] for name in sorted(groups, key=str.casefold) if name}

    @cached_property
    def releases(self) -> list[Released]:
        """Newest first. Those of removed atoms are here; those of atoms left out are not."""
        history = self.state.history.releases
        shown = (
            Released(identifier, r.version, r.time, bool(r.previous) and r.level is Level.MAJOR)
            for identifier in sorted(history)
            if identifier not in self.left_out
            for r in reversed(history[identifier])
        )
        return sorted(shown, key=lambda release: release.time, reverse=True)

    def users(self, atom: Atom) -> list[Atom]:
        users = self.state.catalogue.users.get(atom.id, ())
        return [self.atoms[user] for user in users if user in self.atoms]


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def folder_name(name: str) -> str:
    """A folder for any name: safe on every disk and in a URL, and no other name's."""
    plain = slug(name).replace(".", "-")[:60].strip("-")
    return portable(plain) if plain == name else f"{plain}-{short_digest(name)}".lstrip("-")


def _inherits_from(atom: Atom) -> Iterable[str]:
    """A variante shows its parent's text, and a profile the tools that its blocs name."""
    for use in atom.uses:
        confers = use.target is not None and use.target.tool_lists != ToolLists()
        if use.relation is Relation.DERIVED_FROM or (
            confers and atom.type in (AtomType.PROFILE, AtomType.BLOC)
        ):
            yield use.id


def web_address(remote: str) -> str:
    """Empty for a remote that is a local path, which means nothing to a reader."""
    if found := _URL.fullmatch(remote.strip()):
        scheme, host, port, path = found.groups()
        start = f"{scheme}://{host}{port or ''}" if scheme[0] == "h" else f"https://{host}"
    elif found := _SCP.fullmatch(remote.strip()):
        start, path = f"https://{found[1]}", found[2]
    else:
        return ""
    return f"{start}/{path.rstrip('/').removesuffix('.git')}"


def all_rules(site: Site) -> list[RuleView]:
    return rule_views(site.state)


def is_own(rule: RuleView) -> bool:
    return rule.source == WORKSPACE


def is_published(site: Site, rule: RuleView) -> bool:
    if is_own(rule):
        return rule.id in site.atoms and site.atoms[rule.id].path == rule.path
    return rule.id not in site.left_out and not rule.fault
