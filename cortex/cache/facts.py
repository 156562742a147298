"""The facts about each file of a tree, kept by its content so that only changed files are read.

A `Reader` is a pure function from one file to its facts. A value that is derived from many files
sees only their summaries, so it is kept for as long as those stay the same. All that is kept is
plain data, and is given its types back when it is asked for.
"""

import hashlib
import marshal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

from cortex.cache.lazy import LazyMapping
from cortex.limits import FILE, Limit
from cortex.problems import Finding, Refusal, Unreadable, findings_from, plain
from cortex.storage.cache_file import CacheFile, fingerprint
from cortex.storage.parallel import parallel_map
from cortex.storage.tree import Tree

T = TypeVar("T")
Summary = TypeVar("Summary")
Detail = TypeVar("Detail")
Derived = TypeVar("Derived", bound=Mapping[str, Any])
Paths = Sequence[str]
Work = Callable[[Paths], tuple[T, Iterable[Finding]]]
"""Gives plain data and findings, which may depend on nothing but these files and their names."""

# Fewer files are read as quickly as a cache is.
WORTH_KEEPING = 64
_KEYS_KEPT = 4
_REQUESTS_BEFORE_BULK = 25
# The index and a commit or two take turns, and must not push each other out.
_TREES = 3


class Facts(NamedTuple):
    """Each part is plain data, or a named tuple of plain data."""

    summary: Any
    """What other files depend on. An ordinary edit leaves it as it is."""
    detail: Any = None
    checks: Any = None
    """What every run needs of the file, such as its findings. Most files should have none."""


Read = Callable[[str, bytes | Unreadable, Any], Facts]


@dataclass(frozen=True)
class Reader(Generic[Summary, Detail]):
    name: str
    read: Read
    """Takes a path, its content and its context. It may depend on nothing else."""
    as_summary: Callable[[Any], Summary]
    as_detail: Callable[[Any], Detail]
    limit: Limit = FILE
    recall: Callable[[Any], Facts] | None = None
    """Gives the same facts from what someone vouches for, with no need of the content."""
    reread: Read | None = None
    """As `read`, but quicker, for a file that someone vouches for."""


Request = tuple[str, Any]
"""The file to read for a path, which differs from it behind a symlink; and the reader's context."""
Vouch = Callable[[Sequence[str]], Mapping[str, tuple[str, Any]]]
"""Gives those of some files that are known already, each with its git blob and what is known.

That is None for one of which it is only known that it is clean.
"""


class _Row(NamedTuple):
    """It is kept as a plain tuple."""

    file: str
    stamp: Any
    blob: str | None
    checks: Any
    packed: bytes
    """The context, the summary and the detail."""


_Rows = dict[str, tuple[Any, ...]]


class _Unread(NamedTuple):
    path: str
    file: str
    context: Any
    earlier: _Row | None
    """Its row, if that still holds should the content be the same."""
    vouched_blob: str | None = None


class FileCache:
    def __init__(
        self,
        tree: Tree,
        name: str,
        cache_key: object,
        readers: Iterable[Reader[Any, Any]],
        like: "FileCache | None" = None,
        is_kept: bool = True,
    ) -> None:
        """`cache_key` is plain data: all that `derived` rests on, besides the files' content.

        `like` is the same cache of a tree that has many of these files.
        """
        self._tree = tree
        self._readers = {reader.name: reader for reader in readers}
        self.key = fingerprint(cache_key)
        self._file = tree.cache(f"{name}.{self.key}") if is_kept else None
        self._origin, self._kept = self._start(name, like)
        self._is_stale = False
        self._earlier: dict[str, _Rows] = self._kept.pop("rows", {})
        self._rows: dict[str, _Rows] = {}
        self._whole: dict[str, dict[str, str | None]] = {}
        self._reread = 0
        self._requests: Counter[str] = Counter()

    @property
    def is_empty(self) -> bool:
        return not (self._earlier or self._rows)

    def summaries(
        self,
        reader: Reader[Summary, Any],
        requests: Mapping[str, Request],
        vouch: Vouch | None = None,
    ) -> dict[str, Summary]:
        earlier, rows = self._earlier.get(reader.name, {}), self._rows.setdefault(reader.name, {})
        unread, found = [], {}
        for path, (file, context) in requests.items():
            if (kept := rows.get(path) or earlier.get(path)) is None:
                unread.append(_Unread(path, file, context, None))
                continue
            row = _Row._make(kept)
            kept_context, summary, _ = marshal.loads(row.packed)
            if (file, context) != (row.file, kept_context):
                unread.append(_Unread(path, file, context, None))
            elif self._doubtful({path: kept}):
                unread.append(_Unread(path, file, context, row))
            else:
                rows[path], found[path] = kept, reader.as_summary(summary)
        if vouch and len(unread) >= WORTH_KEEPING:
            unread = self._less_vouched(reader, unread, vouch)
        self._read(reader, unread)
        return {p: found[p] if p in found else self.summary(reader, p) for p in requests}

    def paths(self, reader: Reader[Any, Any]) -> Iterable[str]:
        return self._rows.get(reader.name, {}).keys()

    def summary(self, reader: Reader[Summary, Any], path: str) -> Summary:
        _, summary, _ = self._unpacked(reader.name, path)
        return reader.as_summary(summary)

    def detail(self, reader: Reader[Any, Detail], path: str) -> Detail:
        """A derived value that uses it must say so, through `depend_on`."""
        _, _, detail = self._unpacked(reader.name, path)
        return reader.as_detail(detail)

    def checks(self, reader: Reader[Any, Any]) -> dict[str, Any]:
        rows = self._rows.get(reader.name, {}).items()
        return {path: checks for path, (_, _, _, checks, _) in rows if checks}

    def depend_on(self, reader: Reader[Any, Any], paths: Iterable[str]) -> None:
        """Have the derived value rest on the whole of these files."""
        blobs = {path: self._row(reader.name, path).blob for path in paths}
        self._whole.setdefault(reader.name, {}).update(blobs)

    def derived(self, compute: Callable[[], Derived]) -> Derived:
        """As `compute()`, which may learn of files only through this cache."""
        if self._kept.get("key") == self.key and self._is_current():
            parts = self._kept["derived"]
            lazy = LazyMapping(parts, lambda names: {n: marshal.loads(parts[n]) for n in names})
            return cast(Derived, lazy)
        self._rows = {}
        value = compute()
        self._kept |= {"key": self.key, "readers": list(self._rows), "further": {}}
        self._kept["derived"] = {name: marshal.dumps(part) for name, part in value.items()}
        self._kept["whole"], self._is_stale = self._whole, True
        return value

    def further(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """As `compute()`, which rests on the derived value and these inputs alone."""
        key, kept = fingerprint(inputs), self._kept["further"].setdefault(name, {})
        if key not in kept:
            for old in list(kept)[: 1 - _KEYS_KEPT]:
                del kept[old]
            kept[key], self._is_stale = compute(), True
        result: T = kept[key]
        return result

    def save(self) -> None:
        """A few changed files are read again sooner than the cache is written."""
        size = sum(map(len, self._rows.values()))
        if self._file and size >= WORTH_KEEPING and (self._is_stale or self._reread > size // 200):
            self._file.save(self._kept | {"rows": self._earlier | self._rows}, self._names())
            self._origin, self._is_stale, self._reread = self._file.name, False, 0
            name, _, ending = self._file.name.split(".")
            for old in self._file.others(f"{name}.*.{ending}")[_KEYS_KEPT - 1 :]:
                old.delete()

    def contents(self, reader: Reader[Any, Any], paths: Paths) -> Iterator[bytes]:
        """Files as their facts have them. One that has changed since is refused."""
        rows, every = [self._row(reader.name, path) for path in paths], self._rows[reader.name]
        self._requests[reader.name] += 1
        if self._requests[reader.name] == _REQUESTS_BEFORE_BULK + len(every) // 100:
            # Whoever asks this often may ask for all, and git takes a process for each request.
            self._tree.prefetch(file for file, *_ in every.values())
        for row, data in zip(rows, self._tree.read_each([row.file for row in rows]), strict=True):
            if isinstance(data, Unreadable) or not self._is_of(row, data):
                message = f"{row.file} changed while Cortex was reading the workspace"
                raise Refusal("workspace-busy", 409, message, "Try again.")
            yield data

    def _is_of(self, row: _Row, data: bytes) -> bool:
        """A blob that git vouched for is that of the content once git has converted it."""
        blob = _blob_id(self._tree, row.file, data)
        return row.blob == blob or row.blob == self._tree.blob_ids([row.file])[row.file]

    def _row(self, reader: str, path: str) -> _Row:
        return _Row._make(self._rows[reader][path])

    def _unpacked(self, reader: str, path: str) -> Any:
        _, _, _, _, packed = self._rows[reader][path]
        return marshal.loads(packed)

    def _names(self) -> str:
        """Readers redact what is in files, but not files' names or links' targets."""
        targets = (self._tree.follow(link) or "" for link in self._tree.links)
        return "\0".join([self._tree.joined_paths, *targets])

    def _start(self, name: str, like: "FileCache | None") -> tuple[str | None, dict[str, Any]]:
        """The nearest that is kept to this tree, after the name of the file that it came from."""
        for file in self._files(name):
            # Two trees that start from one file need it loaded only once. But a derived value
            # for our key is lost in one that has another.
            has_our_key = file.name.split(".")[1] == self.key
            if like and like._origin == file.name and (like.key == self.key or not has_our_key):
                return file.name, like._copy()
            if kept := file.load():
                if like:
                    like._share_rows(kept["rows"])
                return file.name, kept
        # What another's repository says of its files must not find its way into the user's cache.
        return None, like._copy() if like and (like._file or not self._file) else {}

    def _files(self, name: str) -> Iterator[CacheFile]:
        """Its own, then those of other trees and keys, most of whose files are the same."""
        if self._file:
            yield self._file
            ending = self._file.name.rpartition(".")[2]
            for pattern in (f"{self.key}.*", f"*.{ending}", "*.*"):
                yield from self._file.others(f"{name}.{pattern}")

    def _share_rows(self, others: dict[str, _Rows]) -> None:
        """The facts of one content need be in memory only once."""
        for reader, rows in others.items():
            for path, (_, _, *own) in self._rows.get(reader, {}).items():
                if path in rows:
                    file, stamp, *facts = rows[path]
                    rows[path] = (file, stamp, *(own if facts == own else facts))

    def _copy(self) -> dict[str, Any]:
        return self._kept | {"rows": {k: dict(r) for k, r in (self._earlier | self._rows).items()}}

    def _doubtful(self, rows: _Rows) -> list[str]:
        """Those whose file may have changed. A stamp is the disk's, or git's id for the content."""
        entries = self._tree.entries
        return [
            path
            for path, (file, kept, blob, _, _) in rows.items()
            if (stamp := entries[file].stamp) is None or (stamp != kept and stamp != blob)
        ]

    def _is_current(self) -> bool:
        """Whether every summary that the derived value saw is still the same."""
        for name in self._kept["readers"]:
            self._rows[name] = self._earlier[name]
            unread, before = [], []
            for path in self._doubtful(self._rows[name]):
                row, (context, summary, _) = self._row(name, path), self._unpacked(name, path)
                unread.append(_Unread(path, row.file, context, row))
                before.append(summary)
            self._read(self._readers[name], unread)
            now = [summary for _, summary, _ in (self._unpacked(name, u.path) for u in unread)]
            # Equality would overlook the order of a mapping's keys.
            if fingerprint(now) != fingerprint(before):
                return False
        whole = self._kept["whole"].items()
        return all(self._row(n, p).blob == was for n, blobs in whole for p, was in blobs.items())

    def _less_vouched(
        self, reader: Reader[Any, Any], unread: list[_Unread], vouch: Vouch
    ) -> list[_Unread]:
        known = vouch([each.path for each in unread])
        if reader.recall is None:
            return [
                e._replace(vouched_blob=known[e.path][0]) if e.path in known else e for e in unread
            ]
        known = {path: each for path, each in known.items() if each[1] is not None}
        for path, file, context, *_ in (each for each in unread if each.path in known):
            blob, about = known[path]
            summary, detail, checks = reader.recall(about)
            packed = marshal.dumps((context, summary, detail))
            self._rows[reader.name][path] = file, self._tree.stamp(file), blob, checks, packed
        self._reread += len(known)
        return [each for each in unread if each.path not in known]

    def _read(self, reader: Reader[Any, Any], unread: list[_Unread]) -> None:
        self._reread += len(unread)
        how = self._tree, reader.read, reader.reread or reader.read, reader.limit
        rows = parallel_map(partial(_read_batch, *how), unread, is_portable=self._tree.is_portable)
        self._rows[reader.name].update(zip((each.path for each in unread), rows, strict=True))


def _read_batch(
    tree: Tree, read: Read, reread: Read, limit: Limit, unread: Sequence[_Unread]
) -> list[Any]:
    contents, rows = tree.read_each([each.file for each in unread], limit), []
    for (path, file, context, earlier, vouched_blob), data in zip(unread, contents, strict=True):
        stamp = blob = None
        if not isinstance(data, Unreadable):
            stamp, blob = tree.stamp(file), vouched_blob or _blob_id(tree, file, data)
        if earlier and blob and blob == earlier.blob:
            checks, packed = earlier.checks, earlier.packed
        else:
            facts = (reread if vouched_blob else read)(path, data, context)
            summary, detail, checks = map(_plain, facts)
            packed = marshal.dumps((context, summary, detail))
        rows.append((file, stamp, blob, checks, packed))
    return rows


def _blob_id(tree: Tree, path: str, data: bytes) -> str:
    """Git's own id, so that the disk, the index and a commit share what is known of a file."""
    if blob := tree.entries[path].blob:
        return blob
    content = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    content.update(data)
    return content.hexdigest()


def _plain(value: Any) -> Any:
    return tuple(value) if isinstance(value, tuple) else value


def as_is(value: Any) -> Any:
    """For facts that are plain data already."""
    return value


def cached_by_file(
    tree: Tree, name: str, paths: Paths, work: Callable[[str, bytes], tuple[T, Iterable[Finding]]]
) -> list[tuple[T | None, list[Finding]]]:
    """The result for each file. One that cannot be read has None, and a finding that says so."""

    def read(path: str, data: bytes | Unreadable, _: None) -> Facts:
        try:
            if isinstance(data, Unreadable):
                raise data
            value, findings = work(path, data)
        except Unreadable as fault:
            return Facts((None, plain([fault.finding(path)])))
        return Facts((value, plain(findings)))

    reader = Reader(name, read, as_is, as_is)
    cache = FileCache(tree, name, None, [reader])
    found = cache.summaries(reader, {path: (path, None) for path in paths})
    cache.save()
    return [(value, findings_from(rows) if rows else []) for value, rows in found.values()]


def cached_by_group(
    tree: Tree, name: str, groups: Sequence[Paths], work: Work[T]
) -> list[tuple[T, list[Finding]]]:
    """The result for each group of files that can only be read together, as a mission's are.

    Give every group that there is: the rest is let go.
    """
    return _results(tree, name, groups, work, tree.prefetch)


def cached_together(
    tree: Tree, name: str, paths: Paths, work: Work[T], inputs: object = None
) -> tuple[T, list[Finding]]:
    """The result for many files together. It is left to `work` to read the ones that it needs.

    `inputs` is plain data: whatever else the result rests on.
    """
    return _results(tree, name, [paths], work, lambda paths: None, inputs)[0]


def _results(
    tree: Tree,
    name: str,
    groups: Sequence[Paths],
    work: Work[T],
    announce: Callable[[Iterable[str]], None],
    inputs: object = None,
) -> list[tuple[T, list[Finding]]]:
    file = tree.cache(name) if inputs or any(groups) else None
    kept: dict[str | None, Any] = (file and file.load()) or {}
    keys = [_key(tree, paths, inputs) for paths in groups]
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


def _key(tree: Tree, paths: Paths, inputs: object) -> str | None:
    if None in (stamps := list(map(tree.stamp, paths))):
        return None
    return fingerprint((list(paths), stamps, sorted(tree.links.intersection(paths)), inputs))
