"""The trees that git holds: a commit, and the index."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property

from cortex.problems import Refusal
from cortex.storage.repository import Repository
from cortex.storage.tree import Entry, Mode, Tree, cannot_read

MODES = {mode.value.encode(): mode for mode in Mode}


class _BlobTree(Tree):
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._blobs: dict[str, bytes] = {}

    def prefetch(self, paths: Iterable[str]) -> None:
        blobs = (self.entries[path].blob for path in paths)
        self._blobs |= self.repository.read_blobs(b for b in blobs if b and b not in self._blobs)

    def read(self, path: str) -> bytes:
        self.prefetch([path])
        try:
            return self._blobs[self.entries[path].blob or ""]
        except KeyError:
            raise cannot_read("this clone lacks its content") from None


class CommitTree(_BlobTree):
    """The workspace in a commit, or only the named folders of it."""

    def __init__(self, repository: Repository, ref: str, only: Iterable[str] = ()) -> None:
        super().__init__(repository)
        self.commit = repository.commit(ref)
        self._only = tuple(only)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        entries = {}
        listing = self.repository.run("ls-tree", "-r", "-z", self.commit, "--", *self._only)
        for row in listing.split(b"\0")[:-1]:
            about, _, path = row.partition(b"\t")
            mode, _, blob = about.split()
            if mode in MODES:
                entries[os.fsdecode(path)] = Entry(MODES[mode], blob=blob.decode())
        return entries


class IndexTree(_BlobTree):
    """The workspace as the next commit would have it."""

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        self.repository.require()
        entries = {}
        for row in self.repository.run("ls-files", "--stage", "-z").split(b"\0")[:-1]:
            about, _, path = row.partition(b"\t")
            mode, blob, stage = about.split()
            if stage != b"0":
                message = f"{os.fsdecode(path)} has an unresolved merge conflict"
                raise Refusal("unfinished-merge", 409, message, 'Resolve it, then "git add" it.')
            if mode in MODES:
                entries[os.fsdecode(path)] = Entry(MODES[mode], blob=blob.decode())
        # `git add --intent-to-add` lists a file in the index that the commit will not have.
        promised = self.repository.run(
            "diff-files", "--diff-filter=A", "--name-only", "--relative", "--no-renames", "-z"
        )
        for path in promised.split(b"\0")[:-1]:
            entries.pop(os.fsdecode(path), None)
        return entries
