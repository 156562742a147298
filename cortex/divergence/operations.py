"""The operations between catalogues: snapshots, diverge, pollinate, similar and promote."""

import builtins
import os
import re
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cortex.context.context import Context
from cortex.context.search import search_method
from cortex.divergence import score, signals
from cortex.divergence.open_sides import open_export, open_pair, open_side, side_at, side_of
from cortex.divergence.promotion import Promoter, Promotion
from cortex.divergence.score import Divergence
from cortex.divergence.side import Side, aligned, counterpart
from cortex.divergence.signals import Recommendation, Signal, Signals
from cortex.divergence.snapshots import (
    Snapshot,
    check_name,
    create_tag,
    is_export,
    read_snapshots,
    state_hash,
    write_export,
)
from cortex.documents.spelling import did_you_mean, listed
from cortex.hosts.registry import DIALECTS
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.problems import Refusal
from cortex.storage import disk

_STAMPED_COMMIT = re.compile(r"@([0-9a-f]{12}):")


def diverge(context: Context, a: str | Path, b: str | Path | None) -> Divergence:
    with open_pair(context, a, b) as pair:
        return replace(score.diverge(pair.a, pair.b, pair.ancestor), notice=pair.notice)


def pollinate(
    context: Context, a: str | Path, b: str | Path | None, everything: bool, meaning: bool
) -> Signals:
    with open_pair(context, a, b) as pair:
        method = search_method(context) if meaning else None
        found = signals.pollinate(
            pair.a, pair.b, pair.ancestor, method.embedder if method else None
        )
    notices = filter(None, (pair.notice, method.notice if method else None))
    return _shown(found, everything, "\n".join(notices) or None)


def similar(context: Context, identifier: str | None, everything: bool, meaning: bool) -> Signals:
    catalogue = context.listed_state().catalogue
    if identifier is not None:
        catalogue.get(identifier)
    method = search_method(context) if meaning else None
    found = signals.similar(
        catalogue.atoms.values(), identifier, method.embedder if method else None
    )
    return _shown(found, everything, method.notice if method else None)


def promote(
    context: Context, identifier: str, source: str | Path, theirs: bool, dry_run: bool
) -> Promotion:
    with context.transaction(dry_run) as apply, open_pair(context, source, None) as pair:
        named = pair.a.atoms.get(identifier)
        if not named and identifier not in pair.a.state.catalogue.unread:
            hint = did_you_mean(identifier, pair.a.atoms, '"cortex diverge" lists what it has.')
            raise Refusal("unknown-atom", 404, f'{pair.a.name} has no atom "{identifier}"', hint)
        there, here = aligned(pair.a, pair.b)
        origin = there.name + (f"@{there.commit[:12]}" if there.commit else "")
        base_of = partial(_base, there, pair.ancestor, {})
        promoter = Promoter(here, there, origin, base_of, partial(_is_taken, context.root), theirs)
        result = promoter.plan(there.ids[named.path] if named else identifier)
        apply(result.plan)
    paths = {atom.path for atom in result.atoms}
    findings = () if dry_run else context.state().catalogue.findings
    return replace(result, problems=tuple(f for f in findings if f.is_error and f.path in paths))


def _base(
    there: Side, ancestor: Side | None, opened: dict[str, Side], ours: Atom, theirs: Atom
) -> Atom | None:
    """What was promoted last time, if anything was, and else the atom in the common ancestor."""
    stamp = _STAMPED_COMMIT.search(ours.values.get("sourceDocId", ""))
    repository = there.state.repository
    commit = repository.find_commit(stamp[1]) if stamp and repository else None
    if commit and repository and there.commit:
        is_theirs = repository.ask("merge-base", commit, there.commit) == commit
        shared = (
            ancestor and ancestor.commit and repository.ask("merge-base", commit, ancestor.commit)
        )
        if is_theirs and shared != commit:
            if commit not in opened:
                opened[commit] = side_at(there, commit)
            ancestor = opened[commit]
    return counterpart(theirs, ancestor) if ancestor else None


def _is_taken(root: Path, path: str) -> bool:
    return os.path.lexists(root / path)


def _shown(found: list[Signal], everything: bool, notice: str | None) -> Signals:
    kept = (s for s in found if everything or s.recommendation is not Recommendation.IGNORE)
    return Signals(tuple(kept), notice)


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
