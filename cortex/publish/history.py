"""An atom's releases, each with the words that it changed."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from cortex.documents.text_diff import word_diff
from cortex.limits import DOCUMENT
from cortex.model.atom import Atom
from cortex.model.source import shown_text
from cortex.problems import Refusal, Unreadable
from cortex.publish.highlighting import marked_edits
from cortex.publish.page import Page, Place
from cortex.publish.powers import edited_releases
from cortex.publish.site import Released, Site, grouped
from cortex.releases.levels import Reason
from cortex.releases.release import Release, ReleasedFile
from cortex.secrets import redact
from cortex.storage.tree import Mode
from cortex.versions.change import Change
from cortex.versions.comparison import upcoming_changes

_CONTEXT = 2

_PER_PAGE = 200


class FileDiff(NamedTuple):
    path: str
    hunks: list[Markup]
    note: str = ""


def history_values(site: Site, atom: Atom) -> Mapping[str, Any]:
    history = site.state.history
    releases, coming = history.releases.get(atom.id, []), site.once(_coming).get(atom.id)
    entries = []
    for release in reversed(releases):
        previous = release.previous and history.find(atom.id, release.previous.version)
        diffs = list(_diffs(site, previous, release)) if previous and release.source else []
        entries.append({"release": release, "reasons": reasons(site, release), "diffs": diffs})
    if coming is None:
        return {"entries": entries, "coming": None}
    diffs = list(_diffs(site, releases[-1], atom))
    edits = {"change": coming, "reasons": coming.reasons, "diffs": diffs}
    return {"entries": entries, "coming": edits}


def reasons(site: Site, release: Release) -> tuple[Reason, ...]:
    return site.state.history.reasons(release) if release.previous else ()


def _diffs(site: Site, old: Release, new: Release | Atom) -> Iterator[FileDiff]:
    before = {file.path: file for file in old.files}
    source = redact(old.source or "", old.path)
    if isinstance(new, Release):
        yield from _diff(new.path, source, redact(new.source or "", new.path))
        after = {f.path: (f.sha256, _released_text(site, f)) for f in new.files}
    else:
        yield from _diff(new.path, source, new.source.document.text)
        after = {f.path: (f.sha256, Place(new, f).text()) for f in new.source.side_files}
    for path in sorted({*before, *after}):
        was, (digest, text) = before.get(path), after.get(path, (None, ""))
        if was is None or was.sha256 != digest:
            yield from _diff(path, _released_text(site, was) if was else "", text)


def _diff(path: str, old: str | None, new: str | None) -> Iterator[FileDiff]:
    if old is None or new is None:
        yield FileDiff(
            path, [], "Changed. It is not text, is too large to show, or is not in this clone."
        )
    elif hunks := [marked_edits(pieces) for pieces in word_diff(old, new, _CONTEXT)]:
        yield FileDiff(path, hunks)


def _released_text(site: Site, file: ReleasedFile) -> str | None:
    data = site.once(_blobs).get(file.blob or "")
    return None if file.mode is Mode.SYMLINK else shown_text(data, file.path)


def _blobs(site: Site) -> Mapping[str, bytes]:
    """The side files of every atom that has changed, from one git process."""
    state = site.state
    standings = state.history.standings.values()
    changed = (each.id for each in standings if each.versions[1:] or each.id in state.unreleased)
    wanted = (f.blob for i in changed for r in state.history.releases[i] for f in r.files if f.blob)
    return state.repository.read_blobs(wanted, DOCUMENT) if state.repository else {}


def _coming(site: Site) -> Mapping[str, Change]:
    state = site.state
    edited = set(site.once(edited_releases))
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


def changelog_pages(site: Site) -> Iterator[Page]:
    for number in range(1, _count(site) + 1):
        title = "Changelog" if number == 1 else f"Changelog, page {number}"
        yield Page(
            _folder(number), title, "changelog.html", partial(_changelog_values, site, number)
        )


def rows(site: Site, listed: Iterable[Released]) -> list[dict[str, Any]]:
    releases = (site.state.history.get(each.id, each.version) for each in listed)
    return [{"release": release, "reasons": reasons(site, release)} for release in releases]


def _changelog_values(site: Site, number: int) -> Mapping[str, Any]:
    shown = rows(site, site.releases[(number - 1) * _PER_PAGE : number * _PER_PAGE])
    return {
        "days": grouped(shown, lambda row: str(row["release"].time.date())),
        "newer": _folder(number - 1) if number > 1 else None,
        "older": _folder(number + 1) if number < _count(site) else None,
    }


def _count(site: Site) -> int:
    return max(1, -(-len(site.releases) // _PER_PAGE))


def _folder(number: int) -> str:
    return "changelog/" if number == 1 else f"changelog/{number}/"
