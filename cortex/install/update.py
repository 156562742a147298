"""The operations that follow a catalogue: drift and update."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from cortex.install.compiler import COMMANDS, compile_atom
from cortex.install.drift import (
    InstanceDrift,
    Offer,
    ProjectDrift,
    full_drift,
    is_removed,
    local_drift,
    offers,
    warnings,
)
from cortex.install.installer import LeftOut, besides, select
from cortex.install.pinning import Destination, Sources, cautions, pin, refuse_restrictions
from cortex.install.placement import Copies, Placement
from cortex.install.scope import Scope
from cortex.install.vacancies import Vacancies
from cortex.learning.views import track_records
from cortex.model.host import Loss
from cortex.pins.instance import Instance, Provenance, read_instances
from cortex.problems import Refusal
from cortex.releases.levels import Level, Reason
from cortex.releases.release import Release
from cortex.storage.plan import Plan
from cortex.storage.tree import Tree


@dataclass(frozen=True, slots=True)
class Advance:
    """One pin's move to another release."""

    id: str
    target: str | None
    from_: str
    to: str
    level: Level
    reasons: tuple[Reason, ...]

    @classmethod
    def of(cls, instance: Instance, offer: Offer) -> "Advance":
        versions = instance.version, offer.release.version
        return cls(instance.id, instance.target, *versions, offer.level, offer.reasons)


@dataclass(frozen=True, slots=True)
class Update:
    updated: tuple[Advance, ...]
    held: tuple[Advance, ...]
    """The major releases that were not taken."""
    merged: tuple[str, ...]
    """Files whose local edits were merged into the new release."""
    losses: tuple[Loss, ...]
    """Those that the old releases did not have."""
    warnings: tuple[str, ...]
    plan: Plan
    left_out: tuple[LeftOut, ...] = ()
    """The pins whose newer release cannot be installed, or whose source cannot be read."""


def drift(scope: Scope, ids: Sequence[str], project: str | None, offline: bool) -> ProjectDrift:
    projects, tree = scope.projects(project), scope.tree()
    installed = [instance for name in projects for instance in read_instances(tree, name)]
    chosen, copies = select(installed, ids), Copies.on_disk(scope)

    def compared(instance: Instance) -> InstanceDrift:
        if offline:
            found = local_drift(instance, copies)
        else:
            rules = _rules(sources, instance, installed)
            found = full_drift(instance, copies, sources.of(instance.source), rules)
        return replace(found, warnings=(*found.warnings, *_failures(tree, instance)))

    with Sources(scope) as sources:
        try:
            return ProjectDrift(tuple(map(compared, chosen)))
        except Refusal as refusal:
            if refusal.code == "unreachable-source":
                refusal.hint += ' "cortex drift --offline" checks the files alone.'
            raise


def update(
    scope: Scope,
    ids: Sequence[str],
    targets: Sequence[str],
    project: str | None,
    *,
    major: bool,
    allow_loss: bool,
    discard_edits: bool,
    dry_run: bool,
) -> Update:
    def pins() -> tuple[list[Instance], list[Instance]]:
        name, installed = scope.project(project)[0], scope.instances()
        return installed, select([i for i in installed if i.project == name], ids, targets)

    with Sources(scope) as sources:
        unread: dict[Provenance, Refusal] = {}
        for origin in dict.fromkeys(map(_followed, chosen := pins()[1])):
            sources.check_trust(origin)
            try:
                sources.of(origin)
            except Refusal as refusal:
                unread[origin] = refusal
        with scope.transaction(dry_run or not chosen) as apply:
            installed, chosen = pins()
            offered: list[tuple[Instance, Offer]] = []
            held, notes = [], list[str]()
            refusals = [(old, unread[_followed(old)]) for old in chosen if _followed(old) in unread]
            for old in (each for each in chosen if _followed(each) not in unread):
                taken, refused = _choose(sources, old, installed, major)
                source = sources.of(old.source)
                held += [Advance.of(old, refused)] if refused else []
                offered += [(old, taken)] if taken else []
                notes += () if taken else warnings(old, source)
                if old.id not in source.faults and is_removed(old, source):
                    notes.append(f"{old.id} has been removed from {source.name}")
            vacancies = Vacancies(scope, installed, [old for old, _ in offered])
            moves = []
            for old, offer in offered:
                source, place = sources.of(old.source), Destination.of(old)
                try:
                    new, _ = pin(
                        scope,
                        old.project,
                        source,
                        offer.release,
                        place,
                        offer.governance,
                        _consent(old, major),
                    )
                    if not allow_loss:
                        refuse_restrictions(new.losses, old.losses)
                    moves.append((old, offer, vacancies.take(new)))
                    notes += cautions(new, source)
                except Refusal as refusal:
                    refusals.append((old, refusal))
            if refusals and not moves:
                raise refusals[0][1]
            placement = Placement(scope, sources.content, discard_edits)
            before, after = [_as_entries(move[0]) for move in moves], [move[2] for move in moves]
            plan = placement.change(besides(installed, before), before, after, restores=False)
            apply(plan)
    return Update(
        updated=tuple(Advance.of(old, offer) for old, offer, _ in moves),
        held=tuple(held),
        merged=tuple(dict.fromkeys(placement.merged)),
        losses=tuple(
            loss for old, _, new in moves for loss in new.losses if loss not in old.losses
        ),
        warnings=tuple(dict.fromkeys((*notes, *placement.warnings))),
        plan=plan,
        left_out=tuple(LeftOut(i.id, i.target, r.code, r.message, r.hint) for i, r in refusals),
    )


def _followed(instance: Instance) -> Provenance:
    return replace(instance.source, commit=None)


def _consent(old: Instance, major: bool) -> Callable[[str], bool]:
    """Commands that were declined stay out. New ones are gains, and come only with `major`."""
    declined = {loss.atom for loss in old.losses if loss.field == COMMANDS}
    present = {file.atom for file in old.files}
    return lambda atom: atom not in declined and (major or atom in present)


def _as_entries(old: Instance) -> Instance:
    """A pin may hold a file of settings whole, and others' entries may have joined it since."""
    atoms = {atom.id: atom for atom in old.atoms if atom.dialect.fixed_path}
    whole = [
        f
        for f in old.files
        if f.atom in atoms and f.place == (atoms[f.atom].dialect.fixed_path, None)
    ]
    if not whole or not (host := old.host):
        return old
    entries = (
        e for file in whole for e in compile_atom(atoms[file.atom], host).files if e.is_entry
    )
    return replace(old, files=(*(file for file in old.files if file not in whole), *entries))


def _failures(tree: Tree, instance: Instance) -> Iterator[str]:
    for release in instance.records:
        for record in track_records(tree, instance.project).get(release.id, ()):
            if record.version == release.version and record.failures:
                yield f"{release.id}@{release.version} has failed here: {record}"


def _choose(
    sources: Sources, instance: Instance, installed: Sequence[Instance], major: bool
) -> tuple[Offer | None, Offer | None]:
    """The best offer that may be taken, and a better one that may not."""
    source, refused = sources.of(instance.source), None
    if instance.id in source.faults or is_removed(instance, source):
        return None, None
    rules = _rules(sources, instance, installed)
    # A major change of governance must not hold back the profile's own lesser releases.
    for governance in (rules, instance.governance):
        for offer in offers(instance, source, governance):
            if major or offer.level is not Level.MAJOR:
                return offer, refused
            refused = refused or offer
    return None, refused


def _rules(
    sources: Sources, instance: Instance, installed: Sequence[Instance]
) -> tuple[Release, ...]:
    source = sources.of(instance.source)
    latest = None if instance.id in source.faults else next(source.offered(instance.id), None)
    records = (*instance.records, *(source.closure(latest) if latest else ()))
    return sources.governance(instance.project, source, records, instance.host, installed)
