"""The operations that make and remove pins: install, restore and uninstall."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cortex.context.context import Context
from cortex.context.projects import project_to_write, projects_to_write
from cortex.documents.spelling import did_you_mean
from cortex.hosts.registry import find_host
from cortex.install import drift
from cortex.install.pinning import Sources, cautions, pin, refuse_restrictions
from cortex.install.placement import Copies, Placement
from cortex.model.host import Host, Loss
from cortex.pins.instance import Instance, Provenance, read_instances
from cortex.problems import Refusal
from cortex.releases.levels import order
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

    @classmethod
    def of(cls, instance: Instance) -> "Pinned":
        paths = tuple(dict.fromkeys(file.path for file in instance.files))
        names = instance.id, instance.version, instance.project, instance.target
        return cls(*names, instance.source, paths, instance.losses)


@dataclass(frozen=True, slots=True)
class Installation:
    instances: tuple[Pinned, ...]
    merged: tuple[str, ...]
    """Files whose local edits were merged into another release."""
    kept: tuple[str, ...]
    """Files that were left alone because they have been edited."""
    warnings: tuple[str, ...]
    plan: Plan


def install(
    context: Context,
    references: Sequence[str],
    target: str | None,
    source: str | None,
    project: str | None,
    allow_loss: bool,
    discard_edits: bool,
    dry_run: bool,
) -> Installation:
    host = None if target is None else find_host(target)
    # An inactive project or a missing cortex.yml is found out before anything is cloned.
    with context.transaction(dry_run):
        project_to_write(context, project)
    with Sources(context) as sources:
        upstream = sources.named(source)
        with context.transaction(dry_run) as apply:
            name, creation = project_to_write(context, project)
            installed = read_instances(context.working_tree())
            key = (name, host and host.name, upstream.provenance.key)
            ours = {i.id: i for i in installed if (i.project, i.target, i.source.key) == key}
            new: dict[str, Instance] = {}
            warnings: list[str] = []
            for reference in references:
                identifier, at, version = reference.strip().partition("@")
                old = ours.get(identifier)
                if old and not at and old.source.ref == upstream.provenance.ref:
                    new[identifier] = old
                    warnings += _already_pinned(old, upstream)
                    continue
                release = upstream.choose(identifier, version if at else None)
                records = upstream.closure(release)
                rules = sources.governance(name, upstream, records, host, installed)
                made = pin(name, upstream, release, host, rules, context.clock())
                if not allow_loss:
                    refuse_restrictions(made.losses, old.losses if old else ())
                if identifier in new and new[identifier].version != made.version:
                    message = f'"{identifier}" is named twice, with different versions'
                    raise Refusal("pin-conflict", 409, message, "Name one of them.")
                new[identifier] = old if old and _is_same(old, made) else made
                warnings += cautions(made, upstream)
            placement = place(context, sources, discard_edits)
            replaced = [ours[identifier] for identifier in new if identifier in ours]
            steps = placement.change(besides(installed, replaced), replaced, [*new.values()])
            apply((*creation, *steps))
    return _result([*new.values()], placement, (*creation, *steps), warnings)


def restore(
    context: Context, project: str | None, discard_edits: bool, dry_run: bool
) -> Installation:
    with Sources(context) as sources:

        def planned() -> Installation:
            projects = projects_to_write(context, project)
            installed = read_instances(context.working_tree())
            ours = [instance for instance in installed if instance.project in projects]
            placement = place(context, sources, discard_edits)
            return _result(ours, placement, placement.change(besides(installed, ours), ours, ours))

        # Only a plan can tell which catalogues are needed, so a first one opens them unlocked.
        result = planned()
        with context.transaction(dry_run) as apply:
            if result.plan and not dry_run:
                result = planned()
                apply(result.plan)
    return result


def uninstall(
    context: Context,
    ids: Sequence[str],
    target: str | None,
    project: str | None,
    discard_edits: bool,
    dry_run: bool,
) -> Installation:
    host = None if target is None else find_host(target)
    with Sources(context) as sources, context.transaction(dry_run) as apply:
        name, _ = project_to_write(context, project)
        installed = read_instances(context.working_tree())
        gone = select([i for i in installed if i.project == name], ids, host) if ids else []
        placement = place(context, sources, discard_edits)
        plan = placement.change(besides(installed, gone), gone, [])
        apply(plan)
    return _result(gone, placement, plan)


def select(
    instances: Sequence[Instance], ids: Sequence[str], target: Host | None = None
) -> list[Instance]:
    """The pins of these ids, or all of them."""
    candidates = [each for each in instances if target is None or each.target == target.name]
    pinned = {instance.id for instance in candidates}
    for identifier in (identifier for identifier in ids if identifier not in pinned):
        holders = [each.id for each in candidates if each.pinned(identifier)]
        hint = did_you_mean(identifier, pinned, '"cortex drift --offline" lists the pins.')
        hint = f'It came with "{holders[0]}": name that.' if holders else hint
        message = f'"{identifier}" is not installed' + (f" for {target.name}" if target else "")
        raise Refusal("not-installed", 404, message, hint)
    return [instance for instance in candidates if not ids or instance.id in ids]


def besides(instances: Sequence[Instance], these: Sequence[Instance]) -> list[Instance]:
    paths = {instance.record_path for instance in these}
    return [instance for instance in instances if instance.record_path not in paths]


def place(context: Context, sources: Sources, discard_edits: bool) -> Placement:
    copies = Copies.on_disk(context.repository)
    return Placement(context.root, copies, sources.content, discard_edits)


def _is_same(old: Instance, new: Instance) -> bool:
    """A later commit of the catalogue is no reason to write the record again."""
    return old == replace(new, source=replace(new.source, commit=old.source.commit))


def _already_pinned(instance: Instance, upstream: Source) -> Iterator[str]:
    yield from drift.warnings(instance, upstream)
    latest = next(upstream.offered(instance.id), None)
    if latest is None or latest.version == instance.version:
        return
    advice = f'"cortex update {instance.id}" moves it, and the latest is {latest.version}'
    if order(latest.version) < order(instance.version):
        advice = f"to go back, install {instance.id}@{latest.version}"
    yield f"{instance.id} stays at {instance.version}, where it is pinned: {advice}"


def _result(
    instances: Sequence[Instance], placement: Placement, plan: Plan, warnings: Sequence[str] = ()
) -> Installation:
    merged, kept = (tuple(dict.fromkeys(paths)) for paths in (placement.merged, placement.kept))
    pins = tuple(map(Pinned.of, instances))
    return Installation(pins, merged, kept, tuple(dict.fromkeys(warnings)), plan)
