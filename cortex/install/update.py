"""The operations that follow a catalogue: drift and update."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cortex.catalogue.projects import PROJECTS
from cortex.context.context import Context
from cortex.context.projects import project_to_write, projects_to_read
from cortex.hosts.registry import HOSTS, find_host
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
from cortex.install.installer import besides, place, select
from cortex.install.pinning import Sources, cautions, pin, refuse_restrictions
from cortex.install.placement import Copies
from cortex.learning.views import track_records
from cortex.model.host import Loss
from cortex.pins.instance import Instance, read_instances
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


def drift(context: Context, ids: Sequence[str], project: str | None, offline: bool) -> ProjectDrift:
    projects, tree = projects_to_read(context, project), context.working_tree(PROJECTS)
    installed = [instance for name in projects for instance in read_instances(tree, name)]
    chosen, copies = select(installed, ids), Copies.on_disk(context.repository)

    def compared(instance: Instance) -> InstanceDrift:
        if offline:
            found = local_drift(instance, copies)
        else:
            rules = _rules(sources, instance, installed)
            found = full_drift(instance, copies, sources.of(instance.source), rules)
        return replace(found, warnings=(*found.warnings, *_failures(tree, instance)))

    with Sources(context) as sources:
        try:
            return ProjectDrift(tuple(map(compared, chosen)))
        except Refusal as refusal:
            if refusal.code == "unreachable-source":
                refusal.hint += ' "cortex drift --offline" checks the files alone.'
            raise


def update(
    context: Context,
    ids: Sequence[str],
    target: str | None,
    project: str | None,
    major: bool,
    allow_loss: bool,
    discard_edits: bool,
    dry_run: bool,
) -> Update:
    host = None if target is None else find_host(target)

    def pins() -> tuple[list[Instance], list[Instance]]:
        name, _ = project_to_write(context, project)
        installed = read_instances(context.working_tree())
        return installed, select([i for i in installed if i.project == name], ids, host)

    with Sources(context) as sources:
        for instance in pins()[1]:
            sources.of(instance.source)
        with context.transaction(dry_run) as apply:
            installed, chosen = pins()
            moves: list[tuple[Instance, Offer, Instance]] = []
            held, notes = [], []
            for old in chosen:
                taken, refused = _choose(sources, old, installed, major)
                source = sources.of(old.source)
                held += [Advance.of(old, refused)] if refused else []
                if is_removed(old, source):
                    notes.append(f"{old.id} has been removed from {source.name}")
                if taken is None:
                    notes += warnings(old, source)
                    continue
                form = HOSTS.get(old.target or "")
                new = pin(
                    old.project, source, taken.release, form, taken.governance, context.clock()
                )
                if not allow_loss:
                    refuse_restrictions(new.losses, old.losses)
                moves.append((old, taken, new))
                notes += cautions(new, source)
            placement = place(context, sources, discard_edits)
            before, after = [move[0] for move in moves], [move[2] for move in moves]
            plan = placement.change(besides(installed, before), before, after, restores=False)
            apply(plan)
    return Update(
        updated=tuple(Advance.of(old, offer) for old, offer, _ in moves),
        held=tuple(held),
        merged=tuple(dict.fromkeys(placement.merged)),
        losses=tuple(
            loss for old, _, new in moves for loss in new.losses if loss not in old.losses
        ),
        warnings=tuple(dict.fromkeys(notes)),
        plan=plan,
    )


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
    if is_removed(instance, source):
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
    latest = next(source.offered(instance.id), None)
    records = (*instance.records, *(source.closure(latest) if latest else ()))
    target = HOSTS.get(instance.target or "")
    return sources.governance(instance.project, source, records, target, installed)
