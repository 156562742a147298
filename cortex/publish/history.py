"""An atom's releases, each with the words that it changed."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from cortex.catalogue.atom import Atom
from cortex.documents.secrets import find_secrets
from cortex.documents.text import as_text
from cortex.documents.word_diff import word_diff
from cortex.problems import Refusal, Unreadable
from cortex.publish.addresses import Place
from cortex.publish.highlighting import marked_edits
from cortex.publish.site import Site
from cortex.storage.tree import Mode
from cortex.versions.change import Change
from cortex.versions.reasons import Reason
from cortex.versions.release import Release, ReleasedFile
from cortex.versions.upcoming import upcoming_changes

_CONTEXT = 2


class FileDiff(NamedTuple):
    path: str
    hunks: list[Markup]
    note: str = ""


def values(site: Site, atom: Atom) -> Mapping[str, Any]:
    history = site.state.history
    releases, coming = history.releases.get(atom.id, []), site.once(_coming).get(atom.id)
    entries = []
    for release in reversed(releases):
        previous = release.previous and history.find(atom.id, release.previous.version)
        diffs = list(_diffs(site, previous, release)) if previous and release.source else []
        entries.append({"release": release, "reasons": reasons(site, release), "diffs": diffs})
    if coming is None:
        return {"entries": entries, "coming": None}
    last = releases[-1]
    why = () if _had_secret(site, last) else coming.reasons
    edits = {"change": coming, "reasons": why, "diffs": list(_diffs(site, last, atom))}
    return {"entries": entries, "coming": edits}


def reasons(site: Site, release: Release) -> tuple[Reason, ...]:
    """A reason quotes both texts, and may cut a credential where no pattern would know it."""
    if release.previous is None:
        return ()
    sides = (release, *(site.state.history.find(release.id, p.version) for p in release.follows))
    if any(side and _had_secret(site, side) for side in sides):
        return tuple(Reason(r.rule, r.level, None, "") for r in release.reasons)
    return release.reasons


def _had_secret(site: Site, release: Release) -> bool:
    texts = (release.source, *(_released_text(site, file) for file in release.files))
    return any(text and find_secrets(text) for text in texts)


def _diffs(site: Site, old: Release, new: Release | Atom) -> Iterator[FileDiff]:
    before = {file.path: file for file in old.files}
    if isinstance(new, Release):
        yield from _diff(new.path, old.source or "", new.source or "")
        after = {f.path: (f.sha256, _released_text(site, f)) for f in new.files}
    else:
        yield from _diff(new.path, old.source or "", new.source.document.text)
        after = {f.path: (f.sha256, Place(new, f).text()) for f in new.source.side_files}
    for path in sorted({*before, *after}):
        was, (digest, text) = before.get(path), after.get(path, (None, ""))
        if was is None or was.sha256 != digest:
            yield from _diff(path, _released_text(site, was) if was else "", text)


def _diff(path: str, old: str | None, new: str | None) -> Iterator[FileDiff]:
    if old is None or new is None:
        yield FileDiff(path, [], "Changed. It is not text, or this clone lacks its content.")
    elif old != new and (find_secrets(old) or find_secrets(new)):
        yield FileDiff(path, [], "Not shown, because one side holds a credential.")
    elif hunks := [marked_edits(pieces) for pieces in word_diff(old, new, _CONTEXT)]:
        yield FileDiff(path, hunks)


def _released_text(site: Site, file: ReleasedFile) -> str | None:
    data = site.once(_blobs).get(file.blob or "")
    return None if data is None or file.mode is Mode.SYMLINK else as_text(data)


def _blobs(site: Site) -> Mapping[str, bytes]:
    """The side files of every atom that has changed, from one git process."""
    state = site.state
    changed = (r for i, r in state.history.releases.items() if len(r) > 1 or i in state.unreleased)
    wanted = (f.blob for releases in changed for r in releases for f in r.files if f.blob)
    return state.repository.read_blobs(wanted) if state.repository else {}


def _coming(site: Site) -> Mapping[str, Change]:
    state = site.state
    edited = {i for i in state.unreleased if i in site.atoms and state.history.current(i)}
    damaged = {i for i in edited if not _is_readable(site, i)}
    return upcoming_changes(state.catalogue, state.history, edited - damaged, {})


def _is_readable(site: Site, identifier: str) -> bool:
    history = site.state.history
    try:
        for release in history.heads(identifier):
            if not release.is_tombstone:
                history.atom(release)
    except (Refusal, Unreadable):
        return False
    return True
