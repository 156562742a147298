"""Snapshots of the workspace: make, list, show, verify and export."""

import builtins
import os
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cortex.catalogue.dialects import DIALECTS
from cortex.divergence.exports import is_export, write_export
from cortex.divergence.side import Side
from cortex.divergence.snapshots import Snapshot, check_name, create_tag, read_snapshots, state_hash
from cortex.documents.spelling import did_you_mean, listed
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.workspace.context import Context
from cortex.workspace.sides import open_export, open_side, side_of


@dataclass(frozen=True, slots=True)
class SnapshotView(Snapshot):
    counts: Mapping[str, int]
    """Its atoms by type, and its lessons by kind."""
    atoms: Mapping[str, str]
    """The content hash of each."""


@dataclass(frozen=True, slots=True)
class Verification:
    name: str
    valid: bool
    hash: str
    """As recorded."""
    actual: str


@dataclass(frozen=True, slots=True)
class Exported:
    path: str
    commit: str | None
    hash: str


class Snapshots:
    def __init__(self, context: Context) -> None:
        self._context = context

    def create(self, name: str, *, message: str = "", dry_run: bool = False) -> Snapshot:
        """Tag HEAD. Uncommitted changes are refused, since the tag would not hold them."""
        repository = self._context.repository
        side = self._committed_head()
        check_name(repository, name)
        note = message.strip() or f"Snapshot {name}"
        now = self._context.clock()
        snapshot = Snapshot(name, side.commit or "", state_hash(side), now, note, tuple(DIALECTS))
        if dry_run:
            return snapshot
        create_tag(repository, snapshot)
        return self._find(name)

    def list(self) -> builtins.list[Snapshot]:
        self._context.repository.require()
        return list(read_snapshots(self._context.repository))

    def show(self, name: str) -> SnapshotView:
        snapshot = self._find(name)
        side = self._side(snapshot)
        counts = Counter(str(atom.type) for atom in side.atoms.values())
        counts.update(lesson.kind for lesson in side.lessons.values())
        return SnapshotView(
            **{field: getattr(snapshot, field) for field in snapshot.__dataclass_fields__},
            counts=dict(sorted(counts.items())),
            atoms={i: side.atoms[i].hash for i in sorted(side.atoms)},
        )

    def verify(self, name: str | Path) -> Verification:
        """Compute the hash of a snapshot, or of an exported file, again."""
        path = self._context.root / name
        if os.path.isfile(path) and (isinstance(name, Path) or name not in self._names()):
            export = open_export(self._context, path)
            recorded, actual = export.hash, state_hash(export.side, export.dialects)
        else:
            snapshot = self._find(str(name))
            recorded, actual = snapshot.hash, state_hash(self._side(snapshot), snapshot.dialects)
        return Verification(
            path.name if isinstance(name, Path) else name, recorded == actual, recorded, actual
        )

    def export(
        self, file: str | Path, name: str | None = None, *, dry_run: bool = False
    ) -> Exported:
        """Write a snapshot, or HEAD, as one file that `diverge` and `promote` can read."""
        side = self._committed_head() if name is None else self._side(self._find(name))
        data, path = write_export(side), self._context.root / file
        if path.is_dir() or not path.parent.is_dir():
            raise Refusal(
                "unknown-path",
                404,
                f"{file} cannot be written",
                "Name a file in a folder that exists.",
            )
        if path.exists() and path.stat().st_size and not is_export(path):
            raise Refusal(
                "path-taken", 409, f"{file} exists, and is no export", "Choose another name."
            )
        if dry_run:
            deque(data, maxlen=0)  # A file that cannot be read is only found as its part is made.
        else:
            disk.replace_file(path, data)
        shown = Path(os.path.relpath(path, self._context.root)).as_posix()
        return Exported(shown, side.commit, state_hash(side))

    def _names(self) -> builtins.list[str]:
        return (
            [snapshot.name for snapshot in self.list()] if self._context.repository.exists else []
        )

    def _find(self, name: str) -> Snapshot:
        for snapshot in self.list():
            if snapshot.name == name:
                return snapshot
        hint = did_you_mean(
            name, self._names(), 'See "cortex snapshot list", or "git fetch --tags".'
        )
        raise Refusal("unknown-snapshot", 404, f'there is no snapshot "{name}"', hint)

    def _side(self, snapshot: Snapshot) -> Side:
        return side_of(snapshot.name, self._context.state_at(snapshot.commit), snapshot.commit)

    def _committed_head(self) -> Side:
        context = self._context
        context.repository.require()
        hint = "Commit or stash them first."
        if (commit := context.repository.find_commit("HEAD")) is None:
            raise Refusal("uncommitted-changes", 409, "nothing is committed yet", "Commit first.")
        head = side_of("HEAD", context.state_at(commit), commit)
        edited = context.repository.run("diff", "HEAD", "--name-only", "--relative", "-z", "--")
        paths = [os.fsdecode(path) for path in edited.split(b"\0") if path]
        with open_side(context, None) as working:
            # A new file that is no part of the catalogue, such as an export, is no change to it.
            new = sorted(working.state.tree.entries.keys() - head.state.tree.entries.keys())
            differs = bool(new) and state_hash(working) != state_hash(head)
            paths += [
                path for path in new if differs or path.startswith(("catalogue/", SETTINGS_PATH))
            ]
        if paths:
            message = f"there are uncommitted changes: {listed(dict.fromkeys(paths), 4)}"
            raise Refusal("uncommitted-changes", 409, message, hint)
        return head
