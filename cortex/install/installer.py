"""The operations that make and remove pins: install, restore and uninstall."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cortex.documents.spelling import did_you_mean, listed
from cortex.hosts.registry import DIALECTS, HOSTS, OPEN_HOST, find_host
from cortex.install import drift
from cortex.install.compiler import COMMANDS
from cortex.install.gains import arrival
from cortex.install.pinning import Destination, Sources, cautions, pin, refuse_restrictions
from cortex.install.placement import Placement
from cortex.install.programs import Programs
from cortex.install.scope import Scope
from cortex.install.vacancies import Vacancies
from cortex.model.conversion import is_host_name, summary
from cortex.model.host import Loss
from cortex.model.terms import AtomType, is_reserved
from cortex.pins.instance import Instance, Provenance, is_plain_path
from cortex.powers.entries import Entry
from cortex.problems import Refusal
from cortex.releases.levels import order
from cortex.releases.release import Release
from cortex.sources.references import is_within
from cortex.sources.source import Source
from cortex.storage.plan import Plan


@dataclass(frozen=True, slots=True)
class Pinned:
    """An instance, without the records that it holds."""

    id: str
    version: str
    project: str
    target: str | None
    source: Provenance
    files: tuple[str, ...]
    losses: tuple[Loss, ...]
    name: str | None = None
    """What it was installed as, in place of its own name."""
    into: str | None = None

    @classmethod
    def of(cls, instance: Instance) -> "Pinned":
        paths = tuple(dict.fromkeys(file.path for file in instance.files))
        names = instance.id, instance.version, instance.project, instance.target
        return cls(*names, instance.source, paths, instance.losses, instance.name, instance.into)


@dataclass(frozen=True, slots=True)
class LeftOut:
    id: str
    target: str | None
    code: str
    message: str
    hint: str


@dataclass(frozen=True, slots=True)
class Offered:
    id: str
    kind: str
    version: str | None
    description: str
    path: str
    fault: str | None = None
    """Why it cannot be installed."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """What an install is about to let agents do."""

    powers: tuple[Entry, ...]
    commands: tuple[str, ...]
    """What a host would run unasked, each after the id of its atom."""


@dataclass(frozen=True, slots=True)
class Installation:
    instances: tuple[Pinned, ...] = ()
    merged: tuple[str, ...] = ()
    """Files whose local edits were merged into another release."""
    kept: tuple[str, ...] = ()
    """Files that were left alone because they have been edited."""
    warnings: tuple[str, ...] = ()
    plan: Plan = ()
    left_out: tuple[LeftOut, ...] = ()
    powers: tuple[Entry, ...] = ()
    """What the atoms that arrive may do, and what of them is unread."""
    offered: tuple[Offered, ...] = ()
    """What the source has, when no atom was asked for."""


@dataclass(frozen=True, slots=True)
class Wish:
    """What is asked of an install."""

    references: Sequence[str] = ()
    takes_all: bool = False
    targets: Sequence[str] = ()
    name: str | None = None
    into: str | Path | None = None
    allow_loss: bool = False
    allow_commands: bool = False
    confirm: Callable[[Arrival], bool] | None = None


def offer(scope: Scope, source: str) -> Installation:
    with Sources(scope) as sources:
        upstream, within = sources.named(source)
        releases = _on_offer(upstream, within)
        atoms = ((release, upstream.history.atom(release)) for release in releases)
        sound = [Offered(r.id, _kind(r), r.version, summary(atom), r.path) for r, atom in atoms]
        faults = (each for each in upstream.faults.values() if is_within(each.path, within))
        faulty = [Offered(f.id, "", None, "", f.path, f.message) for f in faults]
    return Installation(offered=tuple(sorted([*sound, *faulty], key=lambda each: each.id)))


def install(
    scope: Scope,
    wish: Wish,
    source: str | None,
    project: str | None,
    discard_edits: bool,
    dry_run: bool,
) -> Installation:
    # An inactive project, or a slip in an option, is found out before anything is fetched.
    name, _ = scope.project(project)
    destinations = _destinations(scope, wish)
    with Sources(scope) as sources:
        upstream, within = sources.named(source)
        upstream = upstream.narrowed([each.partition("@")[0] for each in wish.references])

        def chosen(allow_commands: bool) -> _Selection:
            asked = replace(wish, allow_commands=allow_commands)
            selection = _Selection(scope, sources, upstream, name, asked, scope.instances())
            selection.choose(destinations, within)
            return selection

        selection = chosen(True)
        commands = tuple(dict.fromkeys(selection.commands))
        powers = arrival(upstream, [r for each in selection.fresh for r in each.records])
        is_confirmed = wish.confirm is not None and wish.confirm(Arrival(powers, commands))
        if commands and not (wish.allow_commands or is_confirmed):
            selection = chosen(False)
        if selection.refusals and not selection.new:
            raise selection.refusal()
        with scope.transaction(dry_run) as apply:
            _, creation = scope.project(project)
            installed, new = scope.instances(), list(selection.new.values())
            replaced = [each for each in installed if each.record_path in selection.new]
            placement = Placement(scope, sources.content, discard_edits)
            plan = (*creation, *placement.change(besides(installed, replaced), replaced, new))
            apply(plan)
    result = _result(new, placement, plan, selection.warnings)
    return replace(result, left_out=tuple(selection.left_out), powers=powers)


@dataclass
class _Selection:
    """The pins that an install makes. A fault in one atom stops that atom alone."""

    scope: Scope
    sources: Sources
    upstream: Source
    project: str
    wish: Wish
    installed: Sequence[Instance]
    new: dict[str, Instance] = field(default_factory=dict)
    fresh: list[Instance] = field(default_factory=list)
    """Those of the `new` that were not there before."""
    refusals: list[tuple[str, str | None, Refusal]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)

    @property
    def left_out(self) -> Iterator[LeftOut]:
        return (LeftOut(i, target, r.code, r.message, r.hint) for i, target, r in self.refusals)

    def refusal(self) -> Refusal:
        first, *others = self.left_out
        if not (further := [each for each in others if each.message != first.message]):
            return self.refusals[0][2]
        lines = ["nothing was installed", *(f"  {e.id}: {e.message}" for e in (first, *further))]
        return Refusal(first.code, self.refusals[0][2].status, "\n".join(lines), first.hint)

    def choose(self, destinations: Sequence[Destination], within: str) -> None:
        references = list(dict.fromkeys(each.strip() for each in self.wish.references))
        if self.wish.takes_all:
            references += self._everything(within)
        identifiers = [reference.partition("@")[0] for reference in references]
        for identifier in (each for each in identifiers if identifiers.count(each) > 1):
            message = f'"{identifier}" is named twice, with different versions'
            raise Refusal("pin-conflict", 409, message, "Name one of them.")
        paths = {
            d.record_path(self.project, i, self.upstream) for d in destinations for i in identifiers
        }
        olds = {each.record_path: each for each in self.installed if each.record_path in paths}
        vacancies = Vacancies(self.scope, self.installed, list(olds.values()))
        for destination in destinations:
            brought: set[str] = set()
            for reference, identifier in zip(references, identifiers, strict=True):
                old = olds.get(destination.record_path(self.project, identifier, self.upstream))
                if self.wish.takes_all and identifier in brought and not old:
                    continue
                try:
                    made = self._pin(reference, destination, old, vacancies)
                except Refusal as refusal:
                    self.refusals.append((identifier, destination.target, refusal))
                    continue
                self.new[made.record_path] = made
                if DIALECTS[made.release.dialect].members:
                    brought.update(made.release.uses)

    def _everything(self, within: str) -> list[str]:
        """A plugin comes for its hooks and servers. Without any, its members are all that it is."""
        upstream, plugins, others = self.upstream, [], []
        for release in _on_offer(upstream, within):
            if DIALECTS[release.dialect].members:
                plugins += [release.id] if _has_programs(upstream, release) else []
            elif release.type != AtomType.TAXONOMY:
                others.append(release.id)
        faults = (each for each in upstream.faults.values() if is_within(each.path, within))
        if not (found := [*plugins, *others, *(each.id for each in faults)]):
            message = f"{upstream.name} has no skill, agent, command, rule, hook or server"
            raise Refusal("nothing-to-install", 422, message, "Check the address.")
        return found

    def _pin(
        self, reference: str, destination: Destination, old: Instance | None, vacancies: Vacancies
    ) -> Instance:
        upstream, wish = self.upstream, self.wish
        identifier, at, version = reference.partition("@")
        is_wider = wish.allow_commands and old and any(x.field == COMMANDS for x in old.losses)
        is_as_asked = (
            old and old.source.ref == upstream.provenance.ref and wish.name in (None, old.name)
        )
        if old and is_as_asked and not at and not is_wider:
            self.warnings += _already_pinned(old, upstream)
            return vacancies.take(old)
        if old and is_as_asked and not at:
            # Commands are allowed for what was pinned, and not for whatever has come since.
            upstream, at, version = self.sources.holding(old.source), "@", old.version
        release = upstream.choose(identifier, version if at else None)
        records = upstream.needed(release)
        destination = replace(destination, name=wish.name or (old and old.name) or None)
        if not wish.targets and not wish.into and is_pack(records):
            destination = replace(destination, target=None)
        elif destination.target is None:
            message = f'"{identifier}" is installed for a host, and no host is in use here yet'
            raise Refusal("target-required", 422, message, f"Add --target {'|'.join(HOSTS)}.")
        rules = self.sources.governance(
            self.project, upstream, records, destination.host, self.installed
        )
        made, commands = pin(
            self.scope,
            self.project,
            upstream,
            release,
            destination,
            rules,
            lambda _: wish.allow_commands,
        )
        if commands and not wish.allow_commands and not made.files:
            lines = (line for each in commands.values() for line in each)
            message = f"the host would run this unasked: {listed(lines)}"
            raise Refusal(
                "commands-not-allowed", 403, message, "Read it, then add --allow-commands."
            )
        if not wish.allow_loss:
            refuse_restrictions(made.losses, old.losses if old else ())
        made = vacancies.take(
            replace(made, source=old.source) if old and upstream is not self.upstream else made
        )
        self.warnings += cautions(made, upstream)
        if old and _is_same(old, made):
            return old
        self.commands += (f"{atom}: {line}" for atom, lines in commands.items() for line in lines)
        self.fresh.append(made)
        return made


def is_pack(records: Sequence[Release]) -> bool:
    return {record.type for record in records} - {AtomType.ATOM} == {AtomType.GOVERNANCE}


def _on_offer(upstream: Source, within: str) -> list[Release]:
    """`within` is a folder, or a file of an atom's."""
    history = upstream.history
    living = [each for each in history.standings.values() if not each.is_tombstone]
    chosen = [each.id for each in living if is_within(each.path, within)]
    chosen = chosen or list(filter(None, [upstream.skill_at(within)]))
    return list(filter(None, (next(upstream.offered(each), None) for each in sorted(chosen))))


def _has_programs(upstream: Source, release: Release) -> bool:
    try:
        found = Programs.of(
            upstream.history.atom(release), lambda _, f: upstream.side_file(release, f.path, f.mode)
        )
    except Refusal:
        return True
    return bool(found.hooks or found.servers)


def _kind(release: Release) -> str:
    dialect = DIALECTS[release.dialect]
    otherwise = "settings" if dialect.is_settings else release.type.removeprefix("bloc/")
    return "plugin" if dialect.members else dialect.form or otherwise


def _destinations(scope: Scope, wish: Wish) -> list[Destination]:
    if wish.name is not None and (len(wish.references) != 1 or not is_host_name(wish.name)):
        message = "--as gives one atom a name of lower-case letters, digits and single hyphens"
        raise Refusal("invalid-value", 422, message, "Name one ID, and a name such as team-ui.")
    names = [find_host(name).name for name in wish.targets]
    found = [Destination(name, is_users=scope.is_users) for name in dict.fromkeys(names)]
    if wish.into is not None:
        found.append(Destination(OPEN_HOST.name, folder_in(scope, wish.into), scope.is_users))
    in_use: Sequence[str | None] = () if found else hosts_in_use(scope)
    return found or [Destination(name, is_users=scope.is_users) for name in in_use or [None]]


def hosts_in_use(scope: Scope) -> list[str]:
    pinned = {each.target for each in scope.instances() if not each.into}
    found = []
    for host in HOSTS.values():
        homes = (place for place in host.user_paths.values() if place not in OPEN_HOST.user_paths)
        marks = (
            host.marks if host is OPEN_HOST or not scope.is_users else map(os.path.dirname, homes)
        )
        if host.name in pinned or any(mark and (scope.root / mark).exists() for mark in marks):
            found.append(host.name)
    # Several hosts read the open formats, so those show no further one.
    others = [name for name in found if name != OPEN_HOST.name or name in pinned]
    return others or found


def folder_in(scope: Scope, into: str | Path) -> str:
    place = Path(os.path.normpath(scope.start / os.path.expanduser(into)))
    path = place.relative_to(scope.root).as_posix() if place.is_relative_to(scope.root) else ".."
    if not is_plain_path(path) or is_reserved(f"{path}/a") or path.startswith("catalogue"):
        hint = f"Name a folder in {scope.root}. For one in your home folder, add --user."
        raise Refusal("unsafe-path", 403, f"nothing can be installed into {into}", hint)
    return path


def restore(scope: Scope, project: str | None, discard_edits: bool, dry_run: bool) -> Installation:
    with Sources(scope) as sources:

        def planned() -> Installation:
            projects, installed = scope.projects(project, to_write=True), scope.instances()
            ours = [instance for instance in installed if instance.project in projects]
            placement = Placement(scope, sources.content, discard_edits)
            return _result(ours, placement, placement.change(besides(installed, ours), ours, ours))

        # Only a plan can tell which catalogues are needed, so a first one opens them unlocked.
        if (result := planned()).plan and not dry_run:
            with scope.transaction(dry_run) as apply:
                apply((result := planned()).plan)
    return result


def uninstall(
    scope: Scope,
    ids: Sequence[str],
    targets: Sequence[str],
    project: str | None,
    discard_edits: bool,
    dry_run: bool,
) -> Installation:
    def pins() -> tuple[list[Instance], list[Instance]]:
        name, installed = scope.project(project)[0], scope.instances()
        ours = [instance for instance in installed if instance.project == name]
        return installed, select(ours, ids, targets) if ids else []

    pins()
    with Sources(scope) as sources, scope.transaction(dry_run) as apply:
        installed, gone = pins()
        placement = Placement(scope, sources.content, discard_edits)
        plan = placement.change(besides(installed, gone), gone, [])
        apply(plan)
    return _result(gone, placement, plan)


def select(
    instances: Sequence[Instance], ids: Sequence[str], targets: Sequence[str] = ()
) -> list[Instance]:
    """The pins of these ids or names, or all of them."""
    hosts = [find_host(name).name for name in targets]
    candidates = [each for each in instances if not hosts or each.target in hosts]
    known = {name for each in candidates for name in (each.id, each.name) if name}
    for identifier in (identifier for identifier in ids if identifier not in known):
        holders = [each.id for each in candidates if each.pinned(identifier)]
        hint = did_you_mean(identifier, known, '"cortex drift --offline" lists the pins.')
        hint = f'It came with "{holders[0]}": name that.' if holders else hint
        message = f'"{identifier}" is not installed' + (f" for {listed(hosts)}" if hosts else "")
        raise Refusal("not-installed", 404, message, hint)
    # An id means a renamed pin only if no other goes by it.
    unnamed = set(ids) - {each.name or each.id for each in candidates}
    return [i for i in candidates if not ids or (i.name or i.id) in ids or i.id in unnamed]


def besides(instances: Sequence[Instance], these: Sequence[Instance]) -> list[Instance]:
    paths = {instance.record_path for instance in these}
    return [instance for instance in instances if instance.record_path not in paths]


def _is_same(old: Instance, new: Instance) -> bool:
    """A later commit of the catalogue is no reason to write the record again."""
    return old == replace(new, source=replace(new.source, commit=old.source.commit))


def _already_pinned(instance: Instance, upstream: Source) -> Iterator[str]:
    yield from drift.warnings(instance, upstream)
    latest = None if instance.id in upstream.faults else next(upstream.offered(instance.id), None)
    if latest is None or latest.version == instance.version:
        return
    advice = f'"cortex update {instance.id}" moves it, and the latest is {latest.version}'
    if instance.is_unreleased and not any(drift.offers(instance, upstream, instance.governance)):
        return
    if not instance.is_unreleased and order(latest.version) < order(instance.version):
        advice = f"to go back, install {instance.id}@{latest.version}"
    yield f"{instance.id} stays at {instance.version}, where it is pinned: {advice}"


def _result(
    instances: Sequence[Instance], placement: Placement, plan: Plan, warnings: Sequence[str] = ()
) -> Installation:
    merged, kept = (tuple(dict.fromkeys(paths)) for paths in (placement.merged, placement.kept))
    told = tuple(dict.fromkeys((*warnings, *placement.warnings)))
    return Installation(tuple(map(Pinned.of, instances)), merged, kept, told, plan)
