"""Where a note's files are now, and whether they still have the content that it was written about.

The hook loads this before a tool call, so git is reached only for what the disk cannot tell.
"""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from cortex.problems import Refusal
from cortex.storage.cache_file import CacheFile
from cortex.storage.contents import committed_hashes, content_hash, first_commits
from cortex.storage.head import head_mark
from cortex.storage.renames import Renames, renames

NOTES_A_FILE = 3
MOST_COMPARED = 20
"""How many of the notes on one file are searched for a contradiction."""
ABSENT = f"sha256:{'0' * 64}"
"""Stands for the content of a file that was not there when the note was written."""


class Freshness(StrEnum):
    CURRENT = "current"
    CHANGED = "changed"
    GONE = "gone"


@dataclass(frozen=True, slots=True)
class LinkedFile:
    path: str
    """As the note has it."""
    now: str | None
    """Its path after any renames. None if it is gone."""
    freshness: Freshness


class Anchors(NamedTuple):
    note: str
    """The note's own path."""
    hashes: Mapping[str, str | None]
    """Each of its files, with the content that it recorded, if it did."""


def freshness_of(files: Iterable[LinkedFile]) -> Freshness | None:
    """None for a note about no file. One that has lost only some of its files has changed."""
    found = {file.freshness for file in files}
    return Freshness.CHANGED if len(found) > 1 else next(iter(found), None)


def remarks(freshness: Freshness | None, conflicts: Sequence[str] = ()) -> list[str]:
    """What a reader should be told beside a note's text."""
    said = {
        Freshness.CHANGED: "What it is about has changed since it was written.",
        Freshness.GONE: "What it is about is gone.",
    }
    rivals = [f"It may contradict {', '.join(conflicts)}."] if conflicts else []
    return [said[freshness], *rivals] if freshness in said else rivals


class Checkout:
    """The files on the disk, each looked at once. It lives for one operation."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.hash = cache(partial(content_hash, root))
        self.has = cache(lambda path: os.path.lexists(root / path))

    def names(self, place: str) -> list[str]:
        """A path, and each that it has had."""
        found = [place]
        for name in found:
            found += [old for old in self._former.get(name, ()) if old not in found]
        return found

    def distance(self, anchors: Anchors, places: Sequence[str]) -> int | None:
        """The number of the first of these places that a note is about."""
        own = {self._whereabouts(anchors, path) for path in anchors.hashes}
        own |= {path for path in anchors.hashes if not self.has(path)}
        return next((number for number, place in enumerate(places) if place in own), None)

    def linked(self, notes: Sequence[Anchors]) -> list[tuple[LinkedFile, ...]]:
        places = [{path: self._whereabouts(n, path) for path in n.hashes} for n in notes]
        unrecorded = [
            (note.note, path, now)
            for note, own in zip(notes, places, strict=True)
            for path, now in own.items()
            if now and not note.hashes[path] and self.hash(now)
        ]
        committed = self._as_committed(unrecorded) if unrecorded else {}

        def judged(note: Anchors, path: str, now: str | None) -> LinkedFile:
            if now is None:
                return LinkedFile(path, None, Freshness.GONE)
            was = note.hashes[path] or committed.get((note.note, path, now))
            # A folder has no content of its own.
            is_same = was is None or was == (self.hash(now) or ABSENT)
            return LinkedFile(path, now, Freshness.CURRENT if is_same else Freshness.CHANGED)

        return [
            tuple(judged(note, *place) for place in own.items())
            for note, own in zip(notes, places, strict=True)
        ]

    def _whereabouts(self, note: Anchors, path: str) -> str | None:
        """If a new file has a renamed one's name, content or history tells which is meant."""
        was = note.hashes[path]
        if self.has(path) and self.hash(path) in (was, None):
            return path
        trail = [path]
        while (following := self._renames.get(trail[-1])) and following not in trail:
            trail.append(following)
        present = list(filter(self.has, trail))
        if same := [each for each in present if was and self.hash(each) == was]:
            return same[0]
        if present[:1] == [path] and present[1:] and self._predates(note.note, path, trail[1], was):
            return present[1]
        return next(iter(present), None)

    def _predates(self, note: str, old: str, new: str, was: str | None) -> bool:
        """Whether a note was written before this rename."""
        from cortex.storage.repository import Repository

        file, key = CacheFile(self._root, "predates"), (note, old, new, was)
        head, (kept_for, kept) = head_mark(self._root), file.load() or (None, {})
        known: dict[object, bool] = kept if kept_for == head else {}
        if key not in known:
            with contextlib.suppress(Refusal):
                git = Repository(self._root)
                commits = first_commits(git, [note, new])
                before = f"{commits[new]}^" if new in commits else "HEAD"
                written = commits.get(note)
                is_older = written and git.ask("merge-base", written, before) == written
                is_of_it = was and [was] == committed_hashes(git, [(before, old)])
                known[key] = bool(is_older or is_of_it)
                file.save((head, known))
        return known.get(key, False)

    def _as_committed(
        self, files: list[tuple[str, str, str]]
    ) -> Mapping[tuple[str, str, str], str | None]:
        """For a note, a path and that path now: the content in the commit that added the note."""
        if (head := head_mark(self._root)) is None:
            return {}
        file = CacheFile(self._root, "anchors")
        kept_for, known = file.load() or (head, {})
        if kept_for != head:
            # A note that had no commit may have one now.
            known = {key: was for key, was in known.items() if was}
        if missing := [key for key in files if key not in known]:
            from cortex.storage.repository import Repository

            with contextlib.suppress(Refusal):
                git = Repository(self._root)
                commits = first_commits(git, [note for note, _, _ in missing])
                added = [key for key in missing if key[0] in commits]
                asked = [(commits[note], name) for note, *names in added for name in names]
                found = iter(committed_hashes(git, asked))
                known |= dict.fromkeys(missing)
                known |= {
                    key: old or new or ABSENT
                    for key, old, new in zip(added, found, found, strict=True)
                }
                file.save((head, known))
        return dict(known)

    @cached_property
    def _renames(self) -> Renames:
        return renames(self._root)

    @cached_property
    def _former(self) -> Mapping[str, list[str]]:
        former = defaultdict(list)
        for old, new in self._renames.items():
            former[new].append(old)
        return former
