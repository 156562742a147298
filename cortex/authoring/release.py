"""Releases atoms, and records what a maintainer says before a release or after it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cortex.context.context import Context
from cortex.documents.hidden_text import find_hidden
from cortex.documents.spelling import did_you_mean
from cortex.documents.text import unix_lines
from cortex.documents.vocabulary import choose
from cortex.layout import portable
from cortex.powers.entries import PowerDiff
from cortex.problems import Refusal
from cortex.releases.history import History
from cortex.releases.ledger import CHANGES, record_files, release_path
from cortex.releases.levels import Level
from cortex.releases.release import AuthorNote, Yank
from cortex.review.approvals import spending, with_approvals
from cortex.review.diff import as_shown, with_rule_faults
from cortex.review.powers import add_changes
from cortex.review.rule_inputs import rule_inputs
from cortex.secrets import find_secrets
from cortex.storage.plan import Plan, Write
from cortex.versions.bump import Bump, BumpPlanner
from cortex.versions.change import Change, Diff
from cortex.versions.change_files import change_file_text, is_releasable
from cortex.versions.state import State

_MOST_CHARACTERS = 10_000


@dataclass(frozen=True, slots=True)
class NotedChange:
    id: str
    level: Level | None
    message: str
    path: str
    plan: Plan


@dataclass(frozen=True, slots=True)
class Yanked:
    id: str
    version: str
    reason: str
    path: str
    latest: str | None
    """The highest release that is not yanked."""
    used_by: tuple[str, ...]
    """As `id@version`: the releases that use this one directly, and are not yanked themselves."""
    plan: Plan
    """Empty if it was yanked already."""


def note_change(
    context: Context, identifier: str, level: Level | None, message: str, dry_run: bool
) -> NotedChange:
    note = AuthorNote(level, fit_to_record(message))
    if not (note.level or note.message):
        hint = 'Give a level, a message or both: --level major -m "Why it matters."'
        raise Refusal("missing-field", 422, "the change file would say nothing", hint)
    with context.transaction(dry_run) as apply:
        state = context.state()
        if not is_releasable(state, identifier):
            state.catalogue.get(identifier)
        path = f"{CHANGES}/{portable(identifier)}_{os.urandom(5).hex()}.md"
        plan = (Write(path, change_file_text(identifier, note).encode()),)
        apply(plan)
    return NotedChange(identifier, level, note.message, path, plan)


def yank(context: Context, reference: str, reason: str, dry_run: bool) -> Yanked:
    reason = fit_to_record(reason)
    with context.transaction(dry_run) as apply:
        state = context.state()
        history = state.history
        identifier, _, version = reference.partition("@")
        if identifier not in history.releases:
            state.catalogue.get(identifier)
        if not version:
            hint = f'Write {identifier}@VERSION. "cortex log {identifier}" lists its releases.'
            raise Refusal("invalid-value", 422, f'"{reference}" names no version', hint)
        release = history.get(identifier, version)
        if release.hash is None:
            message = f"{reference} records the atom's removal, and has nothing to install"
            raise Refusal("invalid-value", 422, message, "Restore the file, and bump.")
        record = Yank(identifier, release.version, release.hash, context.clock(), reason)
        plan: Plan = (Write(record.record_path, record.to_bytes()),)
        if record.record_path in record_files(state.tree):
            earlier = history.yanked(identifier, release.version)
            if earlier is None or reason not in ("", earlier.reason):
                hint = f"A record is written once. See {record.record_path}."
                raise Refusal("already-yanked", 409, f"{reference} is yanked already", hint)
            record, plan = earlier, ()
        apply(plan)
    others = [v for v in _standing(history, identifier) if v != release.version]
    used = identifier, release.version, release.hash
    users = (
        f"{user}@{version}"
        for user in sorted(history.standings.keys() - {identifier})
        for version in _standing(history, user)
        if used in history.summary(release_path(user, version)).references
    )
    latest = others[-1] if others else None
    path = record.record_path
    return Yanked(identifier, release.version, record.reason, path, latest, tuple(users), plan)


def _standing(history: History, identifier: str) -> list[str]:
    """The versions that can be installed, from the lowest to the highest."""
    return [
        version
        for version in history.standings[identifier].versions
        if not history.summary(release_path(identifier, version)).is_tombstone
        and not history.yanked(identifier, version)
    ]


def fit_to_record(text: str) -> str:
    """A record is never edited, so what must not be in one is refused now."""
    if len(text) > _MOST_CHARACTERS:
        message = f"the message is over {_MOST_CHARACTERS:,} characters"
        raise Refusal("limit-exceeded", 413, message, "Shorten it, or link to the details.")
    for secret in find_secrets(text):
        message = f"the message holds a credential: {secret.kind}"
        raise Refusal("secret", 422, message, "Leave it out, and revoke it.")
    for hidden in (each for each in find_hidden(text) if each.is_error):
        message = f"the message hides {hidden.description}"
        raise Refusal("hidden-text", 422, message, "Type it again, rather than paste it.")
    return unix_lines(text.replace("\0", "")).strip().encode(errors="replace").decode()


def bump(
    context: Context, ids: Sequence[str], level: str | None, base: str | None, dry_run: bool
) -> Bump:
    forced = None if level is None else parse_level(level)
    with context.transaction(dry_run) as apply:
        state = with_rule_faults(context.state())
        levels = dict.fromkeys(ids or state.catalogue.atoms, forced) if forced else {}
        final = context.base_records(state, base)
        result = BumpPlanner(state, final, ids, levels, spending(state)).plan(context.clock())
        result = replace(result, changes=as_shown(result.changes, state))
        _enforce(context, state, result.changes)
        apply(result.plan)
    return result


def _enforce(context: Context, state: State, changes: Sequence[Change]) -> None:
    if changes:
        from cortex.context.enforcement import enforce_each

        enforce_each(context, "catalogue.change", _rule_inputs(state, changes))


def _rule_inputs(state: State, changes: Sequence[Change]) -> Iterator[Mapping[str, object]]:
    """Worked out only if there is a rule to see them. The first bump of all grants nothing."""
    add_changes(found := PowerDiff(), changes if state.history.standings else ())
    diff = Diff(tuple(changes), powers=with_approvals(found, state, state, is_since_releases=True))
    yield from ({"change": change} for change in rule_inputs(diff))


def parse_level(text: str) -> Level:
    if level := choose(text, list(Level)):
        return Level(level)
    hint = did_you_mean(text, Level, "Use patch, minor or major.")
    raise Refusal("invalid-value", 422, f'"{text}" is not a level', hint)
