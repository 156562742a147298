"""The changelog: a view of the records, newest first."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from cortex.problems import Refusal
from cortex.versions.levels import Level
from cortex.versions.reasons import Reason
from cortex.versions.release import Action, Release
from cortex.workspace.context import Context

_CATALOGUE_DAYS = 365
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}


@dataclass(frozen=True, slots=True)
class LogEntry:
    time: datetime
    id: str
    action: Action
    version: str | None
    previous: str | None
    bump: Level | None
    """None for a first release."""
    changed_fields: tuple[str, ...]
    hash: str | None
    reasons: tuple[Reason, ...] = ()


def changelog(
    context: Context, identifier: str | None, since: str | date | None, everything: bool
) -> list[LogEntry]:
    state, now = context.state(), context.clock()
    if identifier is not None and identifier not in state.history.releases:
        state.catalogue.get(identifier)
    start = now - timedelta(days=_CATALOGUE_DAYS) if since is None else parse_moment(since, now)
    entries = [
        release_entry(release)
        for each in sorted(state.history.releases)
        if identifier in (None, each)
        for release in reversed(state.history.releases[each])
        if everything or release.time >= start
    ]
    return sorted(entries, key=lambda entry: entry.time, reverse=True)


def release_entry(release: Release) -> LogEntry:
    return LogEntry(
        time=release.time,
        id=release.id,
        action=release.action,
        version=release.version,
        previous=release.previous.version if release.previous else None,
        bump=release.level if release.previous else None,
        changed_fields=release.changed_fields,
        hash=release.hash,
        reasons=release.reasons,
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
