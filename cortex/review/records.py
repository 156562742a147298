"""Reviews each release record that a branch adds as the release that it is."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cortex.catalogue.file_facts import screen
from cortex.model.atom import Atom
from cortex.problems import Finding, Refusal, error
from cortex.releases.ledger import RELEASES
from cortex.releases.levels import Rule, next_version, order
from cortex.releases.release import Release
from cortex.storage.spool import Spool
from cortex.versions.change import Change, describe
from cortex.versions.classifier import detect_change_type
from cortex.versions.comparison import new_records
from cortex.versions.state import State


def record_changes(
    old: State, new: State, changes: Sequence[Change], touched: Collection[str]
) -> Iterator[Change | Finding]:
    """Most say what the files do, and were reviewed there. These say something else.

    One that is `touched` was rewritten, and is as new. One that cannot be read gives a finding.
    """
    edited, spool = {change.id for change in changes}, Spool()
    for release in _new_releases(old, new, touched):
        if any(_describes(release, state) for state in (new, old)):
            continue
        try:
            atom = _atom(new, release)
            last = old.history.current(release.id)
            was = old.catalogue.atoms.get(release.id) or (old.history.atom(last) if last else None)
        except Refusal as refusal:
            yield _finding(refusal, release)
            continue
        # A branch that is edited again after a bump has a record of an earlier state of its own.
        now = new.catalogue.atoms.get(release.id)
        if release.id in edited and now and not _gains(now, atom):
            continue
        version = last.version if last else None
        if change := describe(was, atom, detect_change_type(was, atom).reasons, version):
            change = replace(change, path=release.record_path, to=release.version)
            yield spool.stow(change, "fields")


def check_new_releases(old: State, new: State) -> Iterator[Finding]:
    """Whoever updates a pin goes by the number, so it must be as high as the content calls for."""
    for release in _new_releases(old, new):
        follows = release.previous and new.history.find(release.id, release.previous.version)
        if not follows and _describes(release, new):
            continue
        try:
            atom, was = _atom(new, release), _atom(new, follows) if follows else None
        except Refusal as refusal:
            yield _finding(refusal, release)
            continue
        if not _describes(release, new):
            found = (f for f in screen(release.path, release.source or "") if f.is_error)
            audible = new.settings.audible(found)
            yield from (replace(each, path=release.record_path, line=1) for each in audible)
        judged = detect_change_type(was, atom)
        if follows and was and judged.level:
            due = next_version(follows.version, judged.level)
            if order(release.version) < order(due):
                reason = judged.reasons[0]
                message = f"{release.id} {release.version} should be {due}: {reason.message}"
                hint = 'Delete this record, and run "cortex bump".'
                yield error("release-understated", message, release.record_path, 1, hint)


def _new_releases(old: State, new: State, touched: Collection[str] = ()) -> Iterator[Release]:
    return (each for each in new_records(old, new, RELEASES, touched) if isinstance(each, Release))


def _describes(release: Release, state: State) -> bool:
    outline = state.catalogue.outlines.get(release.id)
    if outline is None or release.is_tombstone:
        return outline is None and release.is_tombstone
    if (release.hash, release.type, release.dialect) != (
        outline.hash,
        outline.kind,
        outline.dialect,
    ):
        return False
    held = state.catalogue.outlines
    uses = {used: held[used].hash for used in outline.uses if used in held}
    linked = tuple(file.side_file for file in release.linked)
    is_plain = not linked and release.id not in state.catalogue.contents.linking
    return uses == {used: pin.hash for used, pin in release.uses.items()} and (
        is_plain
        or not release.has_linked
        or linked == state.catalogue.atoms[release.id].source.linked
    )


def _atom(state: State, release: Release) -> Atom | None:
    return None if release.is_tombstone else state.history.atom(release)


def _gains(old: Atom, new: Atom | None) -> bool:
    return any(r.rule == Rule.PRIVILEGE_GAINED for r in detect_change_type(old, new).reasons)


def _finding(refusal: Refusal, release: Release) -> Finding:
    return refusal.finding or error(refusal.code, refusal.message, release.record_path)
