"""The exact text that an agent receives for an atom on a host. It reads a state, and no more."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from cortex.catalogue.catalogue import closure
from cortex.catalogue.projects import ProjectStatus, read_projects
from cortex.context.views import find_installed, resolve
from cortex.hosts.registry import find_host, settings_files
from cortex.install.compiler import compile_atom, compile_release
from cortex.install.pinning import governance_for
from cortex.model.atom import Atom
from cortex.model.host import Host, Loss
from cortex.model.terms import TYPE_FOLDERS, AtomType, Status
from cortex.pins.instance import InstalledFile, Instance, Provenance, load_instances, text_of
from cortex.releases.levels import parse_version
from cortex.secrets import redact
from cortex.sources.source import Source
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class DeliveredFile:
    path: str
    atom: str
    text: str | None
    """None for a side file."""


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    target: str
    text: str
    """Its own file. For an atom that only holds others, their files one after another."""
    files: tuple[DeliveredFile, ...]
    """Its own, then those of all that it uses."""
    losses: tuple[Loss, ...]


def deliver(state: State, reference: str, host: str, project: str | None = None) -> Delivery:
    """For `ID` as it is now, `ID@VERSION` as released, or else either as it is installed here."""
    target = find_host(host)
    identifier, at, version = reference.partition("@")
    installed = load_instances(state.tree, project)[0]
    if identifier not in state.history.releases and identifier not in state.catalogue.atoms:
        wanted = parse_version(version) if at else None
        name, shown = identifier, find_installed(state, identifier)
        if shown and not at:
            identifier = shown.release.id
            installed = [each for each in installed if each.source.url == shown.source]
            installed.sort(key=lambda each: (each.name or each.id) != name)
        held = [i for i in installed if (v := i.pinned(identifier)) and (not at or v == wanted)]
        held = [each for each in held if any(r.id == identifier for r in each.records)]
        if held:
            best = max(held, key=lambda each: (each.target == target.name, each.id == identifier))
            return _as_installed(best, identifier, target)
    atom, release = resolve(state, reference)
    if release is None:
        return deliver_atom(state, atom, host, project)
    source = Source(Provenance(), state)
    rules = governance_for([source], _packs(state, project), installed)
    compiled = compile_release(source, release, target, rules, redacted=True)
    return _delivery(identifier, target, compiled.files, compiled.losses)


def deliver_atom(
    state: State, atom: Atom, host: str, project: str | None = None, withheld: Container[str] = ()
) -> Delivery:
    """For an atom of this state, with the governance as it is now, released or not.

    `withheld` are the ids of rules and packs that must not be quoted.
    """
    target = find_host(host)
    needs_rules = atom.type is AtomType.PROFILE or atom.is_composite
    compiled = compile_atom(
        atom, target, _governance(state, project, withheld) if needs_rules else ()
    )
    unread = _unread_governance(state) if needs_rules else ()
    return _delivery(atom.id, target, compiled.files, (*compiled.losses, *unread))


def _unread_governance(state: State) -> Iterator[Loss]:
    for identifier, path in state.catalogue.unread.items():
        if path.startswith(f"{TYPE_FOLDERS[AtomType.GOVERNANCE]}/"):
            yield Loss(identifier, "governance", f"{path} cannot be read, so it is not quoted")


def _as_installed(instance: Instance, identifier: str, target: Host) -> Delivery:
    files = [file for file in instance.files if identifier in (instance.id, file.atom)]
    if instance.target == target.name and files:
        texts = [
            DeliveredFile(
                f.path, f.atom, None if f.side_file else redact(text_of(instance, f), f.path)
            )
            for f in files
        ]
        losses = [loss for loss in instance.losses if identifier in (instance.id, loss.atom)]
        return _delivery(identifier, target, texts, losses)
    atom = next(atom for atom in instance.atoms if atom.id == identifier)
    compiled = compile_atom(atom, target, instance.quoted)
    return _delivery(identifier, target, compiled.files, compiled.losses)


def _delivery(
    identifier: str,
    target: Host,
    files: Sequence[InstalledFile | DeliveredFile],
    losses: Sequence[Loss],
) -> Delivery:
    shown = tuple(DeliveredFile(file.path, file.atom, file.text) for file in files)
    entries = {f.path for f in files if f.path in settings_files()}
    texts = [file for file in shown if file.text is not None]
    texts = [file for file in texts if file.path not in entries] or texts
    own = [file for file in texts if file.atom == identifier] or texts
    text = "\n".join(file.text or "" for file in own)
    return Delivery(identifier, target.name, text, shown, tuple(losses))


def _packs(state: State, project: str | None) -> tuple[str, ...]:
    projects = read_projects(state.tree)[0]
    live = [each for each in projects.values() if each.status is not ProjectStatus.ARCHIVED]
    chosen = projects.get(project) if project else live[0] if len(live) == 1 else None
    return chosen.governance if chosen else ()


def _governance(state: State, project: str | None, withheld: Container[str]) -> list[Atom]:
    catalogue = state.catalogue
    if packs := _packs(state, project):
        reached = closure(packs, lambda i: () if i in withheld else catalogue.contents.uses(i))
        own = {i: catalogue.atoms[i] for i in reached if i in catalogue.atoms and i not in withheld}
        installed = (i for i in load_instances(state.tree, project)[0] if i.id in packs)
        found = {atom.id: atom for i in installed if i.id not in own for atom in i.atoms} | own
    else:
        active = (atom for atom in catalogue.governing() if atom.status is Status.ACTIVE)
        found = {atom.id: atom for atom in active if atom.id not in withheld}
    return [found[i] for i in sorted(found) if found[i].type is AtomType.GOVERNANCE]
