"""The changelog: a view of the records, newest first."""

import pkgutil
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from importlib import import_module

from cortex.documents.vocabulary import choose
from cortex.problems import Refusal
from cortex.versions.levels import Level
from cortex.versions.reasons import Reason
from cortex.versions.release import Action, Release
from cortex.workspace import logs
from cortex.workspace.context import Context
from cortex.workspace.projects import project_to_read

_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}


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
    modules = (
        import_module(f"{logs.__name__}.{m.name}") for m in pkgutil.iter_modules(logs.__path__)
    )
    entries: list[LogEntry] = [
        entry
        for module in modules
        if module.SCOPE in scopes
        for entry in module.entries(context, state, identifier)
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
