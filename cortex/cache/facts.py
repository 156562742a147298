"""Works something out from many files, and next time reads only those that changed.

An examiner reads one file. A conclusion about the files together is shown only the *outward* part
of what it found. So while the situation and each file's outward part stay the same, the conclusion
stands and is not drawn again. All that is kept is plain data, and is unpacked when it is asked for.

A `Study` examines one file at a time. A mission's replay reads many together, and which ones it
reads depends on what they say, so the result of a group rests on the stamps of all of its files.
"""

import hashlib
import marshal
from collections import Counter
from collections.abc import (
    Callable,
    Collection,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    ValuesView,
)
from functools import partial
from typing import Any, NamedTuple, TypeVar

from cortex.limits import FILE, Limit
from cortex.problems import Finding, Refusal, Unreadable, findings_from, plain
from cortex.storage.cache_file import CacheFile, fingerprint
from cortex.storage.parallel import parallel_map
from cortex.storage.tree import Tree

T = TypeVar("T")

# Fewer files are read as quickly as a cache is.
WORTH_KEEPING = 64
_SITUATIONS_KEPT = 4
_REQUESTS_BEFORE_BULK = 25
Job = tuple[str, Any]
"""The file to read for a path, which differs from it behind a symlink; and the context."""
_Row = tuple[str, Any, str | None, Any, bytes]
"""The file, its stamp and its content id; the remarks; and the context with the rest, packed."""
Paths = Sequence[str]
Work = Callable[[Paths], tuple[T, Iterable[Finding]]]
"""Gives plain data and findings, which may depend on nothing but these files and their names."""

# The index and a commit or two take turns, and must not push each other out.
_TREES = 3


class LazyMapping(Mapping[str, T]):
    def __init__(self, keys: Collection[str], make: Callable[[list[str]], Mapping[str, T]]) -> None:
        """`make` gives the values of some keys, and may give those of others with them."""
        self._keys = keys
        self._make = make
        self.made: dict[str, T] = {}

    def __getitem__(self, key: str) -> T:
        if key not in self.made and key in self._keys:
            self.made |= self._make([key])
        return self.made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def values(self) -> ValuesView[T]:
        return self.some(self._keys).values()

    def items(self) -> ItemsView[str, T]:
        return self.some(self._keys).items()

    def some(self, keys: Collection[str]) -> dict[str, T]:
        """Those that have yet to be made are made in one go."""
        if missing := [key for key in keys if key not in self.made]:
            self.made |= self._make(missing)
        return {key: self.made[key] for key in keys}


class Examined(NamedTuple):
    outward: Any
    inward: Any = None
    remarks: Any = None
    """What every run needs of the file. Most files should have none."""


Examiner = Callable[[str, bytes | Unreadable, Any], Examined]
"""Takes a path, its content and its context. It may depend on nothing else."""


class Study:
    def __init__(
        self,
        tree: Tree,
        name: str,
        situation: object,
        examiners: Mapping[str, Examiner],
        like: "Study | None" = None,
        limits: Mapping[str, Limit] | None = None,
    ) -> None:
        """`situation` is plain data: all that the conclusion rests on, besides files' content.

        `like` is the same study of a tree that has many of these files.
        """
        self._tree = tree
        self._examiners = examiners
        self._limits = limits or {}
        self._situation = fingerprint(situation)
        self._cache = tree.cache(f"{name}.{self._situation}")
        self._origin, self._kept = self._start(name, like)
        self._is_stale = False
        self._earlier: dict[str, dict[str, _Row]] = self._kept.pop("rows", {})
        self._rows: dict[str, dict[str, _Row]] = {}
        self._pinned: dict[str, dict[str, str | None]] = {}
        self._reread = 0
        self._requests: Counter[str] = Counter()

    def examine(self, kind: str, jobs: Mapping[str, Job]) -> dict[str, Any]:
        """The outward part for each path."""
        earlier, rows = self._earlier.get(kind, {}), self._rows.setdefault(kind, {})
        waiting: list[tuple[str, Job, _Row | None]] = []
        found = {}
        for path, job in jobs.items():
            row = rows.get(path) or earlier.get(path)
            context, outward, _ = marshal.loads(row[4]) if row else (None, None, None)
            if row is None or job != (row[0], context):
                waiting.append((path, job, None))
            elif self._doubtful({path: row}):
                waiting.append((path, job, row))
            else:
                rows[path], found[path] = row, outward
        self._examine_again(kind, waiting)
        return {path: found[path] if path in found else self.outward(kind, path) for path in jobs}

    def examined(self, kind: str) -> Iterable[str]:
        return self._rows.get(kind, {}).keys()

    def outward(self, kind: str, path: str) -> Any:
        return marshal.loads(self._rows[kind][path][4])[1]

    def inward(self, kind: str, path: str) -> Any:
        """A conclusion must `pin` the files whose inward part it uses."""
        return marshal.loads(self._rows[kind][path][4])[2]

    def remarks(self, kind: str) -> dict[str, Any]:
        return {path: row[3] for path, row in self._rows.get(kind, {}).items() if row[3]}

    def pin(self, kind: str, paths: Iterable[str]) -> None:
        """Have the conclusion rest on the whole of these files."""
        self._pinned.setdefault(kind, {}).update({p: self._rows[kind][p][2] for p in paths})

    def conclusion(self, draw: Callable[[], Mapping[str, Any]]) -> Mapping[str, Any]:
        """What `draw` gives. It learns of files only through `examine`."""
        if self._kept.get("situation") == self._situation and self._still_stands():
            parts = self._kept["conclusion"]
            return LazyMapping(parts, lambda names: {n: marshal.loads(parts[n]) for n in names})
        self._rows = {}
        drawn = draw()
        self._kept |= {"situation": self._situation, "kinds": list(self._rows), "further": {}}
        self._kept["conclusion"] = {name: marshal.dumps(part) for name, part in drawn.items()}
        self._kept["pinned"], self._is_stale = self._pinned, True
        return drawn

    def remembered(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """A further result, which rests on the conclusion and these inputs alone."""
        key, kept = fingerprint(inputs), self._kept["further"].setdefault(name, {})
        if key not in kept:
            for old in list(kept)[: 1 - _SITUATIONS_KEPT]:
                del kept[old]
            kept[key], self._is_stale = compute(), True
        result: T = kept[key]
        return result

    def save(self) -> None:
        """A few changed files are read again sooner than the cache is written."""
        size = sum(map(len, self._rows.values()))
        if self._cache and size >= WORTH_KEEPING and (self._is_stale or self._reread > size // 200):
            self._cache.save(self._kept | {"rows": self._earlier | self._rows}, self._unscreened())
            self._origin, self._is_stale, self._reread = self._cache.name, False, 0
            name, _, ending = self._cache.name.split(".")
            for old in self._cache.others(f"{name}.*.{ending}")[_SITUATIONS_KEPT - 1 :]:
                old.delete()

    def contents(self, kind: str, paths: Sequence[str]) -> Iterator[bytes]:
        """Files as they were examined. One that has changed since is refused."""
        rows = [self._rows[kind][path] for path in paths]
        self._requests[kind] += 1
        if self._requests[kind] == _REQUESTS_BEFORE_BULK + len(self._rows[kind]) // 100:
            # Whoever asks this often may ask for all, and git takes a process for each request.
            self._tree.prefetch(row[0] for row in self._rows[kind].values())
        for row, data in zip(rows, self._tree.read_each([row[0] for row in rows]), strict=True):
            if isinstance(data, Unreadable) or self._content_id(row[0], data) != row[2]:
                message = f"{row[0]} changed while Cortex was reading the workspace"
                raise Refusal("workspace-busy", 409, message, "Try again.")
            yield data

    def _unscreened(self) -> str:
        """Examiners redact what they read in files, but not files' names or links' targets."""
        targets = (self._tree.follow(link) or "" for link in self._tree.links)
        return "\0".join([self._tree.joined_paths, *targets])

    def _start(self, name: str, like: "Study | None") -> tuple[str | None, dict[str, Any]]:
        """The nearest that is kept to this study, after the name of the cache that it came from."""
        for cache in self._caches(name):
            # Two trees that start from one cache need it loaded only once.
            if like and (like._origin, like._situation) == (cache.name, self._situation):
                return cache.name, like._copy()
            if kept := cache.load():
                if like:
                    like._lend_rows(kept["rows"])
                return cache.name, kept
        # What another's repository says of its files must not find its way into the user's cache.
        return None, like._copy() if like and (like._cache or not self._cache) else {}

    def _caches(self, name: str) -> Iterator[CacheFile]:
        """Its own, then those of other trees and situations, most of whose files are the same."""
        if self._cache:
            yield self._cache
            ending = self._cache.name.rpartition(".")[2]
            for pattern in (f"{self._situation}.*", f"*.{ending}", "*.*"):
                yield from self._cache.others(f"{name}.{pattern}")

    def _lend_rows(self, others: dict[str, dict[str, _Row]]) -> None:
        """What another study found in the same content need be in memory only once."""
        for kind, rows in others.items():
            for path, own in self._rows.get(kind, {}).items():
                if (row := rows.get(path)) and row[2:] == own[2:]:
                    rows[path] = row[:2] + own[2:]

    def _copy(self) -> dict[str, Any]:
        return self._kept | {"rows": {k: dict(r) for k, r in (self._earlier | self._rows).items()}}

    def _doubtful(self, rows: Mapping[str, _Row]) -> dict[str, _Row]:
        """Those whose file may have changed. A stamp is the disk's, or git's id for the content."""
        entries = self._tree.entries
        return {
            path: row
            for path, row in rows.items()
            if (stamp := entries[row[0]].stamp) is None or (stamp != row[1] and stamp != row[2])
        }

    def _still_stands(self) -> bool:
        for kind in self._kept["kinds"]:
            self._rows[kind] = self._earlier[kind]
            doubtful = self._doubtful(self._rows[kind])
            before = {path: marshal.loads(row[4]) for path, row in doubtful.items()}
            self._examine_again(kind, [(p, (r[0], before[p][0]), r) for p, r in doubtful.items()])
            # Equality would overlook the order of a mapping's keys.
            now = [self.outward(kind, path) for path in before]
            if fingerprint(now) != fingerprint([was[1] for was in before.values()]):
                return False
        pinned = self._kept["pinned"].items()
        return all(self._rows[k][p][2] == was for k, ids in pinned for p, was in ids.items())

    def _examine_again(self, kind: str, waiting: list[tuple[str, Job, _Row | None]]) -> None:
        self._reread += len(waiting)
        fresh = parallel_map(partial(self._examine_share, kind), waiting)
        self._rows[kind].update(zip((path for path, _, _ in waiting), fresh, strict=True))

    def _examine_share(
        self, kind: str, waiting: Sequence[tuple[str, Job, _Row | None]]
    ) -> list[_Row]:
        limit = self._limits.get(kind, FILE)
        contents = self._tree.read_each([job[0] for _, job, _ in waiting], limit)
        examiner, rows = self._examiners[kind], []
        for (path, (file, context), old), data in zip(waiting, contents, strict=True):
            stamp = content = None
            if not isinstance(data, Unreadable):
                stamp, content = self._tree.stamp(file), self._content_id(file, data)
            if old and content and content == old[2]:
                remarks, packed = old[3:]
            else:
                outward, inward, remarks = examiner(path, data, context)
                packed = marshal.dumps((context, outward, inward))
            rows.append((file, stamp, content, remarks, packed))
        return rows

    def _content_id(self, path: str, data: bytes) -> str:
        """Git's own id, so that the disk, the index and a commit share what is known of a file."""
        if blob := self._tree.entries[path].blob:
            return blob
        content = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
        content.update(data)
        return content.hexdigest()


def each_examined(
    tree: Tree, name: str, paths: Paths, work: Callable[[str, bytes], tuple[T, Iterable[Finding]]]
) -> list[tuple[T | None, list[Finding]]]:
    """The result for each file. One that cannot be read has None, and a finding that says so."""

    def examine(path: str, data: bytes | Unreadable, _: None) -> Examined:
        try:
            if isinstance(data, Unreadable):
                raise data
            value, findings = work(path, data)
        except Unreadable as fault:
            return Examined((None, plain([fault.finding(path)])))
        return Examined((value, plain(findings)))

    study = Study(tree, name, None, {name: examine})
    found = study.examine(name, {path: (path, None) for path in paths})
    study.save()
    return [(value, findings_from(rows) if rows else []) for value, rows in found.values()]


def each_remembered(
    tree: Tree, name: str, groups: Sequence[Paths], work: Work[T]
) -> list[tuple[T, list[Finding]]]:
    """The result for each group of files. Give every group that there is: the rest is let go."""
    return _results(tree, name, groups, work, tree.prefetch)


def remembered(tree: Tree, name: str, paths: Paths, work: Work[T]) -> tuple[T, list[Finding]]:
    """The result for many files together. It is left to `work` to read the ones that it needs."""
    return _results(tree, name, [paths], work, lambda paths: None)[0]


def _results(
    tree: Tree,
    name: str,
    groups: Sequence[Paths],
    work: Work[T],
    announce: Callable[[Iterable[str]], None],
) -> list[tuple[T, list[Finding]]]:
    file = tree.cache(name) if any(groups) else None
    kept: dict[str | None, Any] = (file and file.load()) or {}
    keys = [_key(tree, paths) for paths in groups]
    announce(p for key, paths in zip(keys, groups, strict=True) if key not in kept for p in paths)
    results, has_grown = [], False
    for key, paths in zip(keys, groups, strict=True):
        if key in kept:
            # Put back at the end, so that the least recently used come first.
            value, rows = kept[key] = kept.pop(key)
            findings = findings_from(rows)
        else:
            value, found = work(paths)
            findings = list(found)
            # A fetch or a remounted disk may make a file readable, and leave its stamp as it is.
            if key and all(finding.code != "unreadable-file" for finding in findings):
                kept[key], has_grown = (value, plain(findings)), True
        results.append((value, findings))
    if file and has_grown:
        file.save(dict(list(kept.items())[-_TREES * len(groups) :]))
    return results


def _key(tree: Tree, paths: Paths) -> str | None:
    if None in (stamps := list(map(tree.stamp, paths))):
        return None
    return fingerprint((list(paths), stamps, sorted(tree.links.intersection(paths))))
