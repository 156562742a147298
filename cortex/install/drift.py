"""How an instance has come to differ from its catalogue, and from the files that it wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cortex.catalogue.projects import read_projects
from cortex.install.gains import content_reasons
from cortex.install.pinning import governance_for, yank_warnings
from cortex.install.placement import Copies
from cortex.pins.instance import HERE, UNRELEASED, Instance, Provenance, load_instances
from cortex.problems import Refusal
from cortex.releases.history import History
from cortex.releases.levels import Level, Reason, Rule, distance, highest, order
from cortex.releases.release import Release
from cortex.sources.source import Source, quotes_governance
from cortex.versions.classifier import Classification, FieldChange, field_changes
from cortex.versions.state import State


class DriftState(StrEnum):
    CURRENT = "current"
    OUTDATED = "outdated"
    EDITED = "edited"
    BOTH = "both"
    REMOVED = "removed"


@dataclass(frozen=True, slots=True)
class InstanceDrift:
    id: str
    project: str
    target: str | None
    source: str
    state: DriftState
    pinned: str
    latest: str | None = None
    """None if the catalogue was not asked, or no longer has the atom."""
    level: Level | None = None
    fields: tuple[FieldChange, ...] = ()
    """With `uses/ID` and `governance/ID` for the versions of what comes with it."""
    files: tuple[str, ...] = ()
    """The installed files that were edited or deleted."""
    missing: tuple[str, ...] = ()
    reasons: tuple[Reason, ...] = ()
    warnings: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """Those of the `files` that are programs which someone has put in a skill's folder."""


@dataclass(frozen=True, slots=True)
class ProjectDrift:
    instances: tuple[InstanceDrift, ...]

    @property
    def is_current(self) -> bool:
        return all(each.state is DriftState.CURRENT for each in self.instances)


@dataclass(frozen=True, slots=True)
class Offer:
    """A release that an instance could move to, and what that would mean."""

    release: Release
    governance: tuple[Release, ...]
    level: Level
    reasons: tuple[Reason, ...]


def local_drift(instance: Instance, copies: Copies) -> InstanceDrift:
    changed, missing = copies.differences(instance.files)
    changed += (added := list(copies.added(instance.files)))
    return InstanceDrift(
        id=instance.id,
        project=instance.project,
        target=instance.target,
        source=instance.source.url,
        state=DriftState.EDITED if changed else DriftState.CURRENT,
        pinned=instance.version,
        files=tuple(changed),
        missing=tuple(missing),
        added=tuple(added),
    )


def full_drift(
    instance: Instance, copies: Copies, upstream: Source, governance: Sequence[Release]
) -> InstanceDrift:
    """`governance` is what its profiles would quote if they were compiled now."""
    drift = replace(local_drift(instance, copies), warnings=tuple(warnings(instance, upstream)))
    if instance.id in upstream.faults:
        return drift
    if is_removed(instance, upstream):
        return replace(drift, state=DriftState.REMOVED, level=Level.MAJOR)
    offer = next(offers(instance, upstream, governance), None)
    if offer is None:
        return replace(drift, latest=instance.version)
    fields = (
        *field_changes(
            instance.history.atom(instance.release), upstream.history.atom(offer.release)
        ),
        *_versions("uses", instance.records[1:], upstream.needed(offer.release)[1:]),
        *_versions("governance", instance.governance, offer.governance),
    )
    return replace(
        drift,
        state=DriftState.BOTH if drift.files else DriftState.OUTDATED,
        latest=offer.release.version,
        level=offer.level,
        fields=fields,
        reasons=offer.reasons,
    )


def is_removed(instance: Instance, upstream: Source) -> bool:
    upstream.check_records(instance.id)
    return upstream.history.current(instance.id) is None


def warnings(instance: Instance, upstream: Source) -> Iterator[str]:
    yield from yank_warnings(instance, upstream)
    if fault := upstream.faults.get(instance.id):
        yield f"{instance.id} cannot be updated: {fault.path}, {fault.message}"
    if instance.is_unreleased:
        return
    there = upstream.history.find(instance.id, instance.version)
    if there is None and instance.id in upstream.history.releases:
        yield f"{upstream.name} has no record of {instance.id}@{instance.version}"
    elif there is not None and there.hash != instance.release.hash:
        yield f"{instance.id}@{instance.version} in {upstream.name} is not what was installed"


def offers(instance: Instance, upstream: Source, governance: Sequence[Release]) -> Iterator[Offer]:
    """Each way forward, from the highest release down. The pinned one counts if it has changed."""
    for release in upstream.offered(instance.id):
        if not instance.is_unreleased and order(release.version) < order(instance.version):
            return
        records = upstream.needed(release)
        reasons = [
            *_content_reasons(instance, upstream, records),
            *_governance_reasons(instance.governance, governance),
        ]
        is_unreleased = release.version.startswith(UNRELEASED)
        if reasons or (release.version != instance.version and not is_unreleased):
            found = Classification.of(reasons)
            step = (
                Level.PATCH
                if instance.is_unreleased
                else distance(instance.version, release.version)
            )
            level = highest((found.level or Level.PATCH, step))
            yield Offer(release, tuple(governance), level, found.reasons)


def _content_reasons(
    instance: Instance, upstream: Source, records: Sequence[Release]
) -> Iterator[Reason]:
    pinned, history = {r.id: r for r in instance.records}, upstream.with_content(instance.records)
    for new in records:
        old, is_derived = pinned.get(new.id), instance.is_unreleased
        is_same = old and _content(old) == _content(new)
        if old and is_same and (is_derived or old.version == new.version):
            continue
        found = content_reasons(history.atom(old) if old else None, upstream.history.atom(new))
        # The catalogue's word is not taken for it that a release grants nothing.
        reasons = [why for why in found if is_derived or why.rule == Rule.PRIVILEGE_GAINED]
        reasons += _released_reasons(old, new, upstream.history) if old and not is_derived else ()
        for reason in reasons:
            message = ": ".join(filter(None, (reason.field, reason.message)))
            of_part = replace(reason, field=f"uses/{new.id}", message=message)
            yield reason if new.id == instance.id else of_part


def _content(release: Release) -> object:
    linked = [file.side_file for file in release.linked]
    return release.hash, linked, set(release.uses)


def _released_reasons(old: Release, new: Release, history: History) -> list[Reason]:
    if old.version == new.version:
        message = f"{new.version} was released again, with other content"
        return [Rule.CONTENT_CHANGED.because(None, message, Level.MAJOR)] * (old.hash != new.hash)
    span = order(old.version), order(new.version)
    taken = (r for r in history.releases[new.id] if span[0] < order(r.version) <= span[1])
    return [why for release in taken for why in history.reasons(release)]


def _governance_reasons(old: Sequence[Release], new: Sequence[Release]) -> Iterator[Reason]:
    for change in _versions("governance", old, new):
        if change.old and change.new and change.old.startswith(UNRELEASED):
            message, level = "changed, with no release to say how much", Level.MAJOR
        elif change.old and change.new:
            message, level = f"{change.old} → {change.new}", distance(change.old, change.new)
        else:
            message, level = ("added", Level.MINOR) if change.new else ("dropped", Level.MAJOR)
        yield Rule.DEPENDENCY_CHANGED.because(change.field, message, level)


def _versions(group: str, old: Sequence[Release], new: Sequence[Release]) -> Iterator[FieldChange]:
    before, after = ({release.id: release.version for release in side} for side in (old, new))
    hashes = {release.id: release.hash for release in old}
    # Every commit of an unreleased source gives all its atoms a new version.
    same = (r for r in new if r.version.startswith(UNRELEASED) and r.hash == hashes.get(r.id))
    after |= {release.id: before[release.id] for release in same}
    for identifier in sorted(before | after):
        if before.get(identifier) != after.get(identifier):
            yield FieldChange(
                f"{group}/{identifier}", before.get(identifier), after.get(identifier)
            )


def offline_drift(state: State) -> list[InstanceDrift]:
    """Every readable pin of every project, with no network.

    A pin from this workspace's own catalogue is compared with it. For any other, only the files
    are checked, and `latest` is None.
    """
    instances, projects = load_instances(state.tree)[0], read_projects(state.tree)[0]
    copies, own = Copies.in_tree(state.tree), Source(Provenance(), state)

    def compared(instance: Instance) -> InstanceDrift:
        if (instance.source.url, instance.source.ref) != (HERE, None):
            return local_drift(instance, copies)
        packs = projects[instance.project].governance if instance.project in projects else ()
        ours = [each for each in instances if each.project == instance.project]
        try:
            quotes = quotes_governance(instance.records, instance.host)
            rules = governance_for([own], packs, ours) if quotes else ()
            return full_drift(instance, copies, own, rules)
        except Refusal as refusal:
            return replace(local_drift(instance, copies), warnings=(refusal.message,))

    return list(map(compared, instances))
