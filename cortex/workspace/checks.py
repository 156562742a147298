"""What `validate` checks besides the atoms and their releases.

Each check reads only through `state.tree`, so that it works on the index and on a commit too.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from cortex.cache import facts
from cortex.cache.facts import Paths, Work, cached_by_file, cached_together
from cortex.catalogue.file_facts import screen
from cortex.catalogue.projects import installed_paths, instance_paths, read_projects
from cortex.documents.marked_blocks import BEGIN, unmarked_lines
from cortex.documents.spelling import did_you_mean
from cortex.documents.text import as_text
from cortex.documents.vocabulary import choose
from cortex.hosts.registry import HOSTS, is_host_path
from cortex.layout import SETTINGS_PATH
from cortex.model.terms import is_reserved, nested_workspaces
from cortex.problems import Finding, Unreadable, error, warning
from cortex.releases.ledger import APPROVALS, CHANGES
from cortex.review.since import is_governed
from cortex.sources.checks import unportable_names
from cortex.storage.tree import Tree
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.governance.rulebook import Rule
    from cortex.pins.instance import Instance

T = TypeVar("T")
_NOTE_FILES = re.compile(r"projects/[^/]+/(?:notes/|events/_notes/|project\.md\Z)")

_MISSION_FILES = re.compile(r"projects/[^/]+/(?:missions/|events/(?:_learning/|[^_]))")


def further_findings(state: State) -> Iterator[Finding]:
    for check in (
        _check_approvals,
        _check_change_files,
        _check_governance,
        _check_instances,
        _check_marked_blocks,
        _check_marketplaces,
        _check_memory,
        _check_missions,
        _check_project_texts,
        _check_projects,
        _check_silence,
        _check_side_names,
    ):
        yield from check(state)


def denied_records(earlier: Sequence[State], state: State) -> Iterator[Finding]:
    """The moves and notes that are new since the last state, by the rules of the first."""
    old, new = earlier[-1].tree, state.tree
    paths = [p for p in new.under("projects") if _MISSION_FILES.match(p) or _NOTE_FILES.match(p)]
    if not (paths and is_governed(earlier[0])):
        return
    blobs = new.blob_ids(path for path in paths if path in old.entries)
    if not (paths := [p for p in paths if p not in blobs or blobs[p] != old.entries[p].blob]):
        return
    from cortex.context.rulebooks import read_rulebook
    from cortex.missions.past_moves import denied_moves
    from cortex.notes.survey import denied_notes

    rulebook = read_rulebook(earlier[0].catalogue)

    @cache
    def rules_of(project: str) -> list["Rule"]:
        # A fault in a rule is reported where it is.
        return [rule for rule in rulebook.in_force(project) if not rule.fault]

    yield from denied_moves(new, set(paths), rules_of)
    yield from denied_notes(new, set(paths), rules_of)


def untrusted_pins(before: State, state: State) -> Iterator[Finding]:
    if instance_paths(state.tree):
        from cortex.review.trust import untrusted_findings

        yield from untrusted_findings(before, state)


def _check_approvals(state: State) -> Iterable[Finding]:
    if not (paths := state.tree.under(APPROVALS)):
        return ()

    def check(_: object) -> tuple[None, Iterable[Finding]]:
        from cortex.releases.approvals import load_approvals

        return None, load_approvals(state.tree)[1]

    return cached_together(state.tree, "approval-findings", paths, check)[1]


def _check_change_files(state: State) -> Iterator[Finding]:
    if state.tree.under(CHANGES):
        from cortex.versions.change_files import change_file_findings, read_change_files

        yield from change_file_findings(state, read_change_files(state.tree))


def _check_governance(state: State) -> Iterator[Finding]:
    if not is_governed(state):
        return
    from cortex.context.rulebooks import own_packs, read_rulebook
    from cortex.governance.rule_atoms import check_packs, check_rules, invalid_rule
    from cortex.governance.rulebook import WORKSPACE
    from cortex.pins.instance import load_instances
    from cortex.review.catalogue_rules import atom_violations

    catalogue = state.catalogue
    yield from check_rules(catalogue)
    if choosers := [each for each in read_projects(state.tree)[0].values() if each.governance]:
        instances, _ = load_instances(state.tree)
        for project in choosers:
            yield from check_packs(catalogue, project, own_packs(catalogue, project, instances))
    rules = read_rulebook(catalogue).in_force(None)
    for rule in rules:
        if rule.fault and rule.source != WORKSPACE:
            yield invalid_rule(rule, f"Update or uninstall {rule.source}, which holds it.")
    sound = [rule for rule in rules if not rule.fault]
    for atom, violation in atom_violations(state, sound, catalogue.atoms):
        yield violation.finding(atom.path)


def _check_instances(state: State) -> list[Finding]:
    if not instance_paths(state.tree):
        return []
    from cortex.pins.instance import clashes, load_instances

    instances, found = load_instances(state.tree)
    # Two branches can each add a pin, and merge without a conflict.
    pairs = {(c.first[0].record_path, c.second[0].record_path): c for c in clashes(instances)}
    found += [error("pin-conflict", c.message, p, 1, c.hint) for (_, p), c in pairs.items()]
    return found + _screen_edits(state, instances)


def _screen_edits(state: State, instances: Sequence["Instance"]) -> list[Finding]:
    """Installed files are no atoms, but agents read whatever is written into them here."""
    from cortex.pins.instance import file_hash

    tree, files = state.tree, [file for instance in instances for file in instance.files]
    pinned = {tree.follow(file.path) or file.path for file in files}
    paths = sorted(pinned.union(filter(is_host_path, installed_paths(tree))) & tree.entries.keys())
    tree.prefetch(paths)
    as_released = {file.hash for file in files}
    findings: list[Finding] = []
    for path in paths:
        with contextlib.suppress(Unreadable):
            if file_hash(data := tree.read(path)) not in as_released:
                findings += screen(path, as_text(data) or "")
    reported = set(state.catalogue.findings)
    return [finding for finding in findings if finding not in reported]


def _check_marked_blocks(state: State) -> Iterator[Finding]:
    paths = _instruction_files(state)
    opened, _ = _kept(state, "blocks", paths, lambda _: (list(_openings(state.tree, paths)), ()))
    if not opened:
        return
    from cortex.pins.instance import load_instances

    tree = state.tree
    files = (file for instance in load_instances(tree)[0] for file in instance.files if file.block)
    pinned = {(tree.follow(file.path), file.block) for file in files}
    for path, line, name in opened:
        if (path, name) not in pinned:
            message = "no pin wrote this block, and its markers keep its text out of every review"
            yield warning("stray-marker", message, path, line, "Delete the two markers.")


def _instruction_files(state: State) -> list[str]:
    tree, settings = state.tree, state.settings
    names = sorted({name for host in HOSTS.values() for name in host.instruction_files})
    paths = [path for name in names for path in (name, *tree.named(name)) if path in tree.entries]
    nested = nested_workspaces(tree, settings)
    return [
        p
        for p in paths
        if not tree.is_link(p)
        and settings.includes(p)
        and not settings.excludes(p)
        and not p.startswith(nested)
    ]


def _openings(tree: Tree, paths: Paths) -> Iterator[tuple[str, int, str]]:
    tree.prefetch(paths)
    for path in paths:
        with contextlib.suppress(Unreadable):
            if BEGIN in (text := as_text(tree.read(path)) or ""):
                visible = {number for number, _ in unmarked_lines(text)}
                for number, line in enumerate(text.split("\n"), 1):
                    if line.startswith(BEGIN) and number not in visible:
                        yield path, number, "".join(line.removeprefix(BEGIN).split()[:1])


def _check_marketplaces(state: State) -> Iterable[Finding]:
    tree, contents = state.tree, state.catalogue.contents
    if not (named := tree.named("marketplace.json")):
        return ()

    def check(_: object) -> tuple[None, Iterable[Finding]]:
        from cortex.versions.marketplaces import marketplace_findings

        return None, marketplace_findings(state)

    paths = [
        path for path in map(tree.follow, [*named, ".gitmodules"]) if path and path in tree.entries
    ]
    versions = [each[:2] for each in contents.declared_versions() if each[0].endswith(".json")]
    return _kept(state, "marketplace-findings", paths, check, (contents.mark, versions))[1]


def _check_side_names(state: State) -> Iterable[Finding]:
    mark = state.catalogue.contents.mark
    return _kept(state, "names", (), lambda _: (None, unportable_names(state)), mark)[1]


def _kept(
    state: State, name: str, paths: Paths, work: Work[T], inputs: object = None
) -> tuple[T, Iterable[Finding]]:
    """A small catalogue is checked sooner than a cache is read."""
    if state.catalogue.contents.count < facts.WORTH_KEEPING:
        return work(paths)
    return cached_together(state.tree, name, paths, work, inputs)


def _check_memory(state: State) -> Iterable[Finding]:
    paths = list(filter(_NOTE_FILES.match, state.tree.under("projects")))
    if all(path.count("/") == 2 for path in paths):
        return ()

    def check(_: object) -> tuple[None, Iterable[Finding]]:
        from cortex.notes.survey import note_findings

        return None, note_findings(state.tree)

    return cached_together(state.tree, "memory-findings", paths, check)[1]


def _check_missions(state: State) -> Iterable[Finding]:
    if not (paths := list(filter(_MISSION_FILES.match, state.tree.under("projects")))):
        return ()

    def check(_: object) -> tuple[None, Iterable[Finding]]:
        from cortex.missions.overview import audit

        return None, audit(state.tree)

    return cached_together(state.tree, "mission-findings", paths, check)[1]


def _check_project_texts(state: State) -> list[Finding]:
    if not (paths := [path for path in state.tree.under("projects") if path.endswith(".md")]):
        return []
    _, found = cached_together(state.tree, "text-findings", paths, partial(_screen_all, state.tree))
    # The check that parses a file says why it cannot be read.
    return [finding for finding in found if finding.code != "unreadable-file"]


def _screen_all(tree: Tree, paths: Paths) -> tuple[None, list[Finding]]:
    results = cached_by_file(tree, "texts", list(filter(is_reserved, paths)), _screen)
    return None, [finding for _, found in results for finding in found]


def _screen(path: str, data: bytes) -> tuple[None, list[Finding]]:
    return None, list(screen(path, as_text(data) or ""))


def _check_projects(state: State) -> list[Finding]:
    return read_projects(state.tree)[1]


def _check_silence(state: State) -> Iterator[Finding]:
    if not (silence := state.settings.section("silence")):
        return
    from cortex.codes import explanations_by_area

    codes = [code for area in explanations_by_area().values() for code in area]
    for key, entries in silence.items():
        if choose(key, codes):
            continue
        unknown = [entry for entry in entries if not choose(entry, codes)]
        is_glob = len(unknown) < len(entries) or not set("*/.").isdisjoint(key)
        for name in unknown if is_glob else [key]:
            message = f'"{name}" is not a code, so this silences nothing'
            hint = did_you_mean(name, codes, "Use the code that the finding shows.")
            line = state.settings.header.line("silence", key)
            yield warning("invalid-value", message, SETTINGS_PATH, line, hint)
