"""The changelog: a view of the records, newest first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from cortex.catalogue.projects import DEFAULT_PROJECT, instance_paths
from cortex.context.context import Context
from cortex.context.projects import project_ids, project_to_read
from cortex.documents.vocabulary import choose
from cortex.memory.note import events_folder, notes_folder, read_time
from cortex.missions import events
from cortex.missions.lifecycle import places
from cortex.problems import Refusal
from cortex.releases.approvals import load_approvals
from cortex.releases.ledger import YANKS, record_owner
from cortex.releases.levels import Level, Reason
from cortex.releases.release import Action, Release, Yank
from cortex.review.approvals import is_spent
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.notes.store import NoteStore


_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}


_DEEDS = {
    "claim": (Action.UPDATE, ("claims",), "claimed"),
    "associate": (Action.UPDATE, ("associations",), "associated with {other}: {type} {strength}"),
    "reclassify": (Action.UPDATE, ("tier",), "moved to {tier}: {reason}"),
    "deprecate": (Action.UPDATE, ("validUntil",), "deprecated as of {validUntil:.10}"),
    "delete": (Action.DELETE, (), "deleted"),
    "restore": (Action.CREATE, (), "restored by an import"),
}


class Scope(StrEnum):
    CATALOGUE = "catalogue"
    WORKSPACE = "workspace"
    MEMORY = "memory"


_DAYS_SHOWN = {Scope.CATALOGUE: 365, Scope.WORKSPACE: 90, Scope.MEMORY: 365}


@dataclass(frozen=True, slots=True)
class LogEntry:
    time: datetime
    id: str
    action: Action
    version: str | None = None
    previous: str | None = None
    bump: Level | None = None
    """None for a first release."""
    changed_fields: tuple[str, ...] = ()
    hash: str | None = None
    reasons: tuple[Reason, ...] = ()
    scope: Scope = Scope.CATALOGUE
    project: str | None = None
    actor: str | None = None
    summary: str | None = None
    """What happened, for anything but a release."""


def changelog(
    context: Context,
    identifier: str | None,
    since: str | date | None,
    everything: bool,
    scope: str | None = None,
    project: str | None = None,
) -> list[LogEntry]:
    state, now = context.state(), context.clock()
    scopes = list(Scope) if scope is None else [_scope(scope)]
    if project is not None:
        project_to_read(context, project)
    entries = [
        entry
        for covered, source in _SOURCES
        if covered in scopes
        for entry in source(context, state, identifier)
        if identifier is None or _is_about(entry, identifier)
    ]
    if identifier is not None and not entries and scope is None:
        state.catalogue.get(identifier)
    starts = {
        each: now - timedelta(days=days) if since is None else parse_moment(since, now)
        for each, days in _DAYS_SHOWN.items()
    }
    shown = (e for e in entries if everything or e.time >= starts[e.scope])
    kept = (entry for entry in shown if project in (None, entry.project))
    return sorted(kept, key=lambda entry: entry.time, reverse=True)


def _is_about(entry: LogEntry, identifier: str) -> bool:
    """A mission's parts are logged as `mission/id`, and either half finds them."""
    halves = entry.id.split("/") if entry.scope is Scope.WORKSPACE else ()
    return identifier in (entry.id, *halves)


def _scope(text: str) -> Scope:
    if found := choose(text, list(Scope)):
        return Scope(found)
    hint = f"Use one of: {', '.join(Scope)}."
    raise Refusal("invalid-value", 422, f'"scope" cannot be "{text}"', hint)


def release_entry(release: Release, reasons: tuple[Reason, ...]) -> LogEntry:
    return LogEntry(
        time=release.time,
        id=release.id,
        action=release.action,
        version=release.version,
        previous=release.previous.version if release.previous else None,
        bump=release.level if release.previous else None,
        changed_fields=release.changed_fields,
        hash=release.hash,
        reasons=reasons,
    )


def parse_moment(value: str | date, now: datetime) -> datetime:
    """A date or time in ISO form, UTC unless it says otherwise, or an age such as `30d`."""
    text = str(value).strip()
    try:
        if age := re.fullmatch(r"([0-9]+) ?(d|w|m|y)(?:ays?|eeks?|onths?|ears?)?(?: ago)?", text):
            return now - timedelta(days=int(age[1]) * _DAYS_IN[age[2]])
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        hint = "Write a date as in 2027-01-31, or an age as in 30d."
        raise Refusal("invalid-value", 422, f'"{text}" is not a date', hint) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _instance_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    if not instance_paths(state.tree, None):
        return
    from cortex.pins.instance import load_instances

    for instance in load_instances(state.tree)[0]:
        yield LogEntry(
            instance.time,
            instance.id,
            Action.CREATE,
            version=instance.version,
            hash=instance.release.hash,
            scope=Scope.WORKSPACE,
            project=instance.project,
            summary=f"installed for {instance.target}" if instance.target else "installed",
        )


def _memory_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    for project in dict.fromkeys([*project_ids(context), DEFAULT_PROJECT]):
        if any((context.root / of(project)).is_dir() for of in (notes_folder, events_folder)):
            from cortex.notes.store import NoteStore

            yield from _entries(NoteStore(context, project))


def _entries(store: "NoteStore") -> Iterator[LogEntry]:
    def entry(time: datetime, id: str, action: Action, **more: Any) -> LogEntry:
        return LogEntry(time, id, action, scope=Scope.MEMORY, project=store.project, **more)

    for event in store.events:
        action, fields, summary = _DEEDS[event.action]
        actor = event.details.get("context", {}).get("actor")
        about = {"changed_fields": fields, "summary": summary.format_map(event.details)}
        yield entry(event.time, event.note, action, actor=actor, **about)
    for identifier, name in store.names.items():
        note = store.written(name, store.snapshot.items[name])
        summary = f"{note.kind}: {note.headline[:200]}"
        yield entry(
            note.created_at, identifier, Action.CREATE, actor=note.agent_id, summary=summary
        )
    for deletion in (each for story in store.stories.values() for each in story.deletions):
        if created := read_time(deletion.details.get("createdAt", "")):
            yield entry(created, deletion.note, Action.CREATE, summary="a note, since deleted")


def _mission_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    mission, _, subject = (about or "").rpartition("/")
    for place in places(state.tree):
        is_named = place.mission in (mission, subject)
        if about and not is_named and not state.tree.under(f"{place.events}/{subject}"):
            continue
        for event in reversed(events.read_events(state.tree, place)[0]):
            is_move = event.action is events.Action.MOVE
            what = f"{event.from_} → {event.to}" if is_move else event.action.value
            yield LogEntry(
                event.time,
                "/".join(dict.fromkeys((event.mission, event.subject))),
                Action.UPDATE if is_move else Action.CREATE,
                changed_fields=("status",) if is_move else (),
                hash=event.hash,
                scope=Scope.WORKSPACE,
                project=place.project,
                actor=event.actor,
                summary=f"{what}: {event.reason}" if event.reason else what,
            )


def _release_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    every = state.history.releases
    for releases in every.each(sorted(every)) if about is None else [every.get(about, [])]:
        yield from (release_entry(r, state.history.reasons(r)) for r in reversed(releases))


def _yank_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    for path in state.history.records:
        is_wanted = path.startswith(YANKS) and about in (None, record_owner(path))
        if is_wanted and isinstance(yank := state.history.records[path], Yank):
            summary = "yanked" + (yank.reason and f": {yank.reason}")
            yield LogEntry(yank.time, yank.id, Action.UPDATE, yank.version, summary=summary)


def _approval_entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    """One that a release has spent is among that release's reasons."""
    for approval in load_approvals(state.tree)[0]:
        for atom, name in dict.fromkeys((p.atom, p.atom or p.path) for p in approval.powers):
            if about in (None, name) and not is_spent(state.history, approval, atom):
                summary = f"approved: {approval.reason}"
                yield LogEntry(approval.time, name, Action.UPDATE, summary=summary)


# Each may leave out the entries that cannot be about the id that it is given, to save reading them.
# Of two entries with one time, the one that is given first is shown first.
_SOURCES = (
    (Scope.WORKSPACE, _instance_entries),
    (Scope.MEMORY, _memory_entries),
    (Scope.WORKSPACE, _mission_entries),
    (Scope.CATALOGUE, _release_entries),
    (Scope.CATALOGUE, _yank_entries),
    (Scope.CATALOGUE, _approval_entries),
)
