"""Reads a tree's rulebook: its own rules, its projects' packs, and what they have installed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from cortex.catalogue.catalogue import Catalogue, load_catalogue, load_settings
from cortex.catalogue.projects import (
    PROJECTS,
    Project,
    ProjectStatus,
    instance_paths,
    read_projects,
)
from cortex.governance.rule_atoms import (
    RULES_FOLDER,
    active_rules,
    pack_places,
    pack_rules,
    rules_of,
    unreadable,
)
from cortex.governance.rulebook import NO_RULES, TOOL_CALL, Rule, Rulebook
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.model.conversion import host_name
from cortex.model.terms import AtomType
from cortex.problems import Finding, Refusal, Unreadable
from cortex.storage.tree import Tree

if TYPE_CHECKING:
    from cortex.pins.instance import Instance


def read_rulebook(catalogue: Catalogue) -> Rulebook:
    projects, findings = read_projects(catalogue.tree)
    instances, faults = _instances(catalogue.tree)
    chosen = {
        project.id: pack_rules(catalogue, own_packs(catalogue, project, instances), project.path)
        for project in projects.values()
        if project.governance
    }
    # A project whose document is unreadable could have named any pack.
    for finding in (finding for finding in findings if finding.is_error):
        chosen.setdefault(finding.path.split("/")[1], [unreadable(finding, finding.path)])
    implied = _implied(list(projects.values()))
    return Rulebook(active_rules(catalogue), chosen, _installed(instances, faults), implied)


def own_packs(catalogue: Catalogue, project: Project, instances: Iterable["Instance"]) -> list[str]:
    """The packs that a project names, less those that it has only as an install."""
    installed: set[str] = set()
    for instance in (each for each in instances if each.project == project.id):
        if held := {each.id for each in instance.records if each.type == AtomType.GOVERNANCE}:
            installed |= {instance.id, *held}
    installed -= catalogue.atoms.keys() | catalogue.unread.keys()
    return [pack for pack in project.governance if pack not in installed]


def read_sparingly(
    part: Callable[[tuple[str, ...]], Tree], projects: Iterable[str]
) -> tuple[Rulebook, tuple[str, ...]]:
    """A rulebook from the few places that can bear on it, with those places.

    `part` gives the tree that has only the named files and folders.
    """
    own = (f"{PROJECTS}/{p}/{name}" for p in projects for name in ("project.md", "instances"))
    places = (SETTINGS_PATH, RULES_FOLDER, *own)
    while True:
        tree = part(places)
        try:
            catalogue = load_catalogue(tree, load_settings(tree))
        except Refusal as refusal:
            cause = refusal.message.removeprefix(SETTINGS_PATH).lstrip("0123456789: ")
            return NO_RULES._replace(active=[Rule("settings", SETTINGS_PATH, fault=cause)]), places
        if not (further := sorted(set(_leads(catalogue)) - set(places))):
            return _with_unlisted(read_rulebook(catalogue), tree), places
        places = (*places, *further)


def _leads(catalogue: Catalogue) -> Iterator[str]:
    """The places that what has been read so far points to."""
    tree = catalogue.tree
    named = [pack for project in read_projects(tree)[0].values() for pack in project.governance]
    for identifier in catalogue.dependencies(named) - catalogue.atoms.keys():
        yield from pack_places(identifier)
    for path in filter(tree.is_link, tree.paths):
        if (target := tree.follow(path)) and ".git" not in target.split("/"):
            yield target


def _with_unlisted(rulebook: Rulebook, tree: Tree) -> Rulebook:
    """A folder that cannot be listed stands in the tree as a file that cannot be read."""
    try:
        tree.get(RULES_FOLDER)
    except Unreadable as cause:
        fault = [unreadable(cause.finding(RULES_FOLDER), RULES_FOLDER)]
        return rulebook._replace(active=fault, chosen={})
    return rulebook


def _instances(tree: Tree) -> tuple[list["Instance"], list[Finding]]:
    """The hook pays for this import, so it waits until there is a record to read."""
    if not instance_paths(tree):
        return [], []
    from cortex.pins.instance import load_instances

    return load_instances(tree)


def _installed(instances: Iterable["Instance"], faults: Iterable[Finding]) -> dict[str, list[Rule]]:
    rules = defaultdict(list)
    for fault in faults:
        rules[fault.path.split("/")[1]].append(unreadable(fault, fault.path))
    for instance in instances:
        held, path = rules[instance.project], instance.record_path
        source = f"{instance.id}@{instance.version}"
        try:
            atoms, quoted = instance.atoms, instance.quoted
        except Refusal as refusal:
            held.append(Rule(instance.id, path, source=source, fault=refusal.message))
        else:
            rules_here = (*rules_of([*atoms, *quoted]), *_bounds(instance, atoms))
            held += (rule._replace(path=path, line=1, source=source) for rule in rules_here)
    return dict(rules)


def _bounds(instance: "Instance", atoms: Iterable[Atom]) -> Iterator[Rule]:
    """A rule for each agent whose list of tools has bounds that its host would ignore."""
    from cortex.pins.bounds import bounded_commands, denial

    for atom in atoms if instance.host and instance.host.bounds_hook else ():
        entries = bounded_commands(atom.tool_lists.tools or ())
        if entries and atom.type is AtomType.PROFILE:
            own = host_name(atom) if atom.dialect.is_native else atom.source.text("name")
            name = (atom.id == instance.id and instance.name) or own
            message = (
                f"{name} may run only {', '.join(entries)}, with no redirection or substitution"
            )
            rule = Rule(f"{atom.id}.tools", atom.path, label=f"The commands of {name}")
            yield rule._replace(event=TOOL_CALL, deny=denial(name, entries), message=message)


def _implied(projects: list[Project]) -> str | None:
    if len(projects) > 1:
        projects = [each for each in projects if each.status is not ProjectStatus.ARCHIVED]
    return projects[0].id if len(projects) == 1 else None
