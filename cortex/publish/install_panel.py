"""The install command, what it has a host run, and what each host would lose by it."""

import contextlib
import shlex
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from cortex.hosts.registry import DEFAULT_HOST, HOSTS, home_host
from cortex.install.compiler import compile_release
from cortex.model.atom import Atom
from cortex.model.conversion import is_manual
from cortex.model.host import Host
from cortex.model.terms import AtomType
from cortex.pins.instance import Provenance, is_plain_path
from cortex.powers.power import Kind
from cortex.problems import Refusal, Unreadable
from cortex.publish.site import Site
from cortex.secrets import redact
from cortex.sources.references import references, texts_of
from cortex.sources.source import Source
from cortex.sources.unreleased import Unreleased
from cortex.storage.tree import Mode

# The fields that only name or describe an atom, on which no limit and no command depends.
_WORDING = frozenset({"id", "name", "label", "description", "tags", "version", "argument-hint"})


class Remark(NamedTuple):
    atom: str | None
    """None for the atom that is being installed."""
    words: str


class Target(NamedTuple):
    host: Host
    lost_limits: list[Remark]
    commands: list[Remark]
    """What the host would run unasked."""

    @property
    def options(self) -> str:
        commands = " --allow-commands" * bool(self.commands)
        return f"--target {self.host.name}{commands}" + " --allow-loss" * bool(self.lost_limits)


def install_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is AtomType.TAXONOMY:
        return None
    version, notes = site.state.version(atom.id), []
    if version is None and site.releases:
        notes.append("It can be installed once it has a release.")
    elif version is None and not site.origin.source:
        notes.append("In this repository, release it first with cortex bump.")
    elif version and site.state.history.yanked(atom.id, version):
        version = None
        notes.append("This takes the highest release that is not yanked.")
    if not site.origin.source:
        notes.append("From another repository, add --from and this catalogue’s address.")
    # Cortex enforces rules itself, so they need no host.
    targets = [] if atom.type is AtomType.GOVERNANCE else _targets(site, atom, version)
    if not targets and atom.type is not AtomType.GOVERNANCE:
        notes = ["It has nothing on offer that Cortex can write for a host."]
        return {"command": None, "targets": [], "notes": notes}
    home = home_host(atom.dialect) or DEFAULT_HOST
    return {
        "command": f"cortex install {atom.id}" + (f"@{version}" if version else ""),
        "source": f"--from {shlex.quote(site.origin.source)}" if site.origin.source else "",
        "targets": targets,
        "chosen": min(targets, key=lambda target: target.host is not home, default=None),
        "notes": notes,
    }


def _targets(site: Site, atom: Atom, version: str | None) -> list[Target]:
    """The hosts that can take it. Compiling is dear, so atoms that are alike share one answer."""
    is_released = site.state.version(atom.id) is not None
    source = site.once(_releases if is_released else _working_files)
    is_as_offered = not is_released or (version and atom.id not in site.state.unreleased)
    likeness = _likeness(source, atom) if is_as_offered else None
    answers = site.once(_answers)
    found = answers.get(likeness) or list(_compiled(source, atom.id, version))
    if likeness is not None:
        answers[likeness] = found
    return found


def _releases(site: Site) -> Source:
    return Source(Provenance(), site.state)


def _working_files(site: Site) -> Source:
    return Unreleased(Provenance(), site.state)


def _answers(_: Site) -> dict[Hashable, list[Target]]:
    return {}


def _compiled(source: Source, identifier: str, version: str | None) -> Iterator[Target]:
    """As the installer does it, so that the command has every option that it will ask for."""

    def remark(atom: str, words: str) -> Remark:
        return Remark(None if atom == identifier else atom, redact(words))

    for host in HOSTS.values():
        with contextlib.suppress(Refusal, Unreadable):
            made = compile_release(source, source.choose(identifier, version), host)
            lost = [remark(loss.atom, loss.message) for loss in made.losses if loss.restriction]
            run = [remark(atom, line) for atom, lines in made.commands.items() for line in lines]
            if made.files:
                yield Target(host, lost, run)


def _likeness(source: Source, atom: Atom) -> Hashable | None:
    """All that its targets depend on. None if that takes in other atoms, or unusual files."""
    dialect, files, plugin = atom.dialect, atom.source.side_files, source.plugin_of(atom.path)
    if atom.uses or dialect.members or dialect.is_settings:
        return None
    if any(file.mode is Mode.SYMLINK or not is_plain_path(file.path) for file in files):
        return None
    texts = texts_of(atom, atom.source.read_side_file)
    named = (each.path for path, text in texts for each in references(text, path, atom, plugin))
    if any(source.skill_at(path) not in (None, atom.id) for path in named):
        return None
    fields = (*atom.values.items(), *atom.extras.items())
    return (
        dialect.name,
        repr([(key, value) for key, value in fields if key not in _WORDING]),
        tuple(power.subject for power in atom.powers if power.kind is Kind.PROGRAM),
        is_manual(atom),
        # A skill for people may keep the model from starting it with a side file of its own.
        tuple(files) if is_manual(atom) else bool(files),
        plugin is not None and tuple(atom.path.startswith(tuple(h.marks)) for h in HOSTS.values()),
    )
