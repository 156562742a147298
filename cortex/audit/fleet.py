"""Audits many repositories: fetches them side by side, and reads those that have moved."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, NamedTuple

from cortex.audit.comparison import Comparer
from cortex.audit.fetching import Fetched, Fetcher
from cortex.audit.inventory import Found, inventory
from cortex.audit.report import (
    Audit,
    AuditedAtom,
    AuditedRepository,
    Grant,
    Origin,
    Outside,
    Standings,
    check_kinds,
    filtered,
)
from cortex.audit.targets import Target, targets
from cortex.audit.tracing import Fingerprint, Tracer
from cortex.context.context import Context
from cortex.documents.spelling import did_you_mean
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.releases.ledger import Reference
from cortex.secrets import redact
from cortex.storage.cache_file import CacheFile, fingerprint
from cortex.storage.parallel import parallel_map
from cortex.versions.state import State

Progress = Callable[[str, int, int], None]
"""Takes the stage, how many repositories are through it, and how many there are."""

_STEPS = 10
_SMALLEST_STEP = 16


class _Row(NamedTuple):
    """One atom of one commit. It is kept as a plain tuple, and has none of the atom's text."""

    path: str
    id: str
    name: str
    hash: str | None
    powers: Sequence[tuple[Any, ...]]
    outside: tuple[Any, ...] | None
    pin: Reference | None
    mark: tuple[Any, ...] | None
    release: Reference | None
    origin: str
    is_edited: bool = False
    gained: Sequence[tuple[Any, ...]] = ()
    holds: Sequence[Reference] = ()


class _Reading(NamedTuple):
    commit: str | None
    rows: Sequence[tuple[Any, ...]] = ()
    records: str = ""
    """Stands for the releases and yanks that the rows were traced against."""
    error: str | None = None


def audit(
    context: Context,
    sources: Iterable[str | bytes],
    base: Path,
    ids: Sequence[str],
    kinds: Sequence[str],
    jobs: int,
    seconds: float,
    progress: Progress,
) -> Audit:
    check_kinds(kinds)
    named, state = targets(sources, base), context.state()
    # An unreadable record may be a yank.
    for fault in state.history.faults:
        raise refusal_for(fault)
    if not state.history.standings:
        context.notify('This workspace has no release, so every atom is local. See "cortex bump".')
    with tempfile.TemporaryDirectory(prefix="cortex-", ignore_cleanup_errors=True) as scratch:
        run = _Run(context, state, Fetcher(Path(scratch), seconds), progress)
        result = _as_named(named, lambda distinct: run.audit(distinct, jobs))
    _check_known(ids, state, result)
    return filtered(result, ids, kinds)


def _as_named(named: Sequence[Target], read: Callable[[Sequence[Target]], Audit]) -> Audit:
    """A repository that was named in several ways is read once, and listed under each."""
    firsts = {target.key: target for target in reversed(named)}
    distinct = [target for target in named if firsts[target.key] is target]
    done = dict(zip((each.key for each in distinct), read(distinct).repositories, strict=True))
    return Audit(
        tuple(
            replace(done[each.key], source=each.source, is_repeat=firsts[each.key] is not each)
            for each in named
        )
    )


class _Run:
    def __init__(
        self, context: Context, state: State, fetcher: Fetcher, progress: Progress
    ) -> None:
        history = state.history
        self._root, self._fetcher, self._progress = context.root, fetcher, progress
        self._tracer = Tracer(history, CacheFile(context.root, "audit/releases"))
        self._comparer, self._standings = Comparer(state), Standings(history)
        self._records = fingerprint([(p, history.summary(p).hash) for p in history.records])

    def audit(self, named: Sequence[Target], jobs: int) -> Audit:
        done: dict[int, AuditedRepository] = {}
        kept = [self._kept(target) for target in named]
        moved: list[tuple[int, Fetched]] = []
        for number, fetched in self._fetch_all(named, kept, jobs):
            earlier, kept[number] = kept[number], None
            if isinstance(fetched, str):
                done[number] = AuditedRepository(named[number].source, error=fetched)
            elif earlier and earlier.commit == fetched.commit:
                done[number] = self._repository(named[number], earlier, is_cached=True)
            else:
                moved.append((number, fetched))
        for number, reading in self._read_all(moved):
            self._keep(named[number], reading)
            done[number] = self._repository(named[number], reading)
        return Audit(tuple(done[number] for number in range(len(named))))

    def _fetch_all(
        self, named: Sequence[Target], kept: Sequence[_Reading | None], jobs: int
    ) -> Iterator[tuple[int, Fetched | str]]:
        def fetch(number: int, known: str | None) -> tuple[int, Fetched | str]:
            try:
                return number, self._fetcher.fetch(number, named[number], known)
            except Exception as fault:
                return number, _explained(fault)

        self._progress("Fetching", 0, len(named))
        with ThreadPoolExecutor(jobs) as pool:
            try:
                waiting = [pool.submit(fetch, n, k and k.commit) for n, k in enumerate(kept)]
                for count, future in enumerate(as_completed(waiting), 1):
                    self._progress("Fetching", count, len(named))
                    yield future.result()
            except BaseException:
                self._fetcher.stopping.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _read_all(self, moved: list[tuple[int, Fetched]]) -> Iterator[tuple[int, _Reading]]:
        """In steps, since other processes can only tell of their work once it is done."""
        if not moved:
            return
        self._progress("Reading", 0, len(moved))
        self._tracer.prepare()
        size = max(_SMALLEST_STEP, len(moved) // _STEPS)
        for start in range(0, len(moved), size):
            numbers, some = zip(*moved[start : start + size], strict=True)
            readings = parallel_map(lambda share: [tuple(self._read(f)) for f in share], some, 1)
            yield from zip(numbers, map(_Reading._make, readings), strict=True)
            for number in numbers:
                shutil.rmtree(self._fetcher.scratch / str(number), ignore_errors=True)
            self._progress("Reading", start + len(some), len(moved))

    def _read(self, fetched: Fetched) -> _Reading:
        try:
            rows = [tuple(self._row(found)) for found in inventory(fetched.tree())]
            return _Reading(fetched.commit, rows, self._records)
        except Exception as fault:
            return _Reading(fetched.commit, error=_explained(fault))
        finally:
            fetched.git.last_listed = ("", {})

    def _row(self, found: Found) -> _Row:
        subject = found.atom or found.text
        mark = self._tracer.fingerprint(found.name, subject) if subject else None
        if mark and found.pin and not found.is_edited:
            mark = mark._replace(is_as_installed=True)
        release = self._tracer.trace(mark, found.pin)
        row = _Row(
            found.path,
            found.name,
            found.own_name,
            found.atom.hash if found.atom else None,
            [_plain(power) for power in found.powers],
            astuple(found.outside) if found.outside else None,
            found.pin,
            tuple(mark) if mark else None,
            release,
            Origin.LOCAL.value,
        )
        if release is None:
            return row
        is_pinned = self._tracer.is_pinned(release, found.pin)
        is_equal, gained, holds = self._comparer.verdict(release, found, is_pinned)
        row = row._replace(gained=[_plain(power) for power in gained])
        if is_pinned:
            is_edited = found.is_edited or bool(gained)
            return row._replace(origin=Origin.PINNED.value, is_edited=is_edited, outside=None)
        origin = Origin.COPY if is_equal else Origin.EDITED_COPY
        return row._replace(origin=origin.value, is_edited=not is_equal, holds=holds)

    def _file(self, target: Target) -> CacheFile:
        return CacheFile(self._root, f"audit/{fingerprint(target.key)}")

    def _kept(self, target: Target) -> _Reading | None:
        """None if a new release or yank changes what one of its atoms is traced to."""
        if (kept := self._file(target).load()) is None:
            return None
        if (reading := _Reading._make(kept)).records != self._records:
            for row in map(_Row._make, reading.rows):
                mark = Fingerprint._make(row.mark) if row.mark else None
                is_pinned = self._tracer.is_pinned(row.release, row.pin)
                is_same = is_pinned == (row.origin == Origin.PINNED)
                if not (is_same and self._tracer.still_holds(row.release, mark, row.pin)):
                    return None
            self._keep(target, reading := reading._replace(records=self._records))
        return reading

    def _keep(self, target: Target, reading: _Reading) -> None:
        if reading.commit and reading.error is None:
            # The rest was redacted as it was read.
            self._file(target).save(tuple(reading), "\n".join(row[0] for row in reading.rows))

    def _repository(
        self, target: Target, reading: _Reading, is_cached: bool = False
    ) -> AuditedRepository:
        atoms = (atom for row in map(_Row._make, reading.rows) for atom in self._atoms(row))
        return AuditedRepository(
            target.source, reading.commit, reading.error, tuple(atoms), is_cached
        )

    def _atoms(self, row: _Row) -> Iterator[AuditedAtom]:
        identifier, version, _ = row.release or (row.id, None, None)
        yield AuditedAtom(
            row.path,
            identifier,
            Origin(row.origin),
            version,
            powers=tuple([Grant(*power) for power in row.powers]),
            gained=tuple([Grant(*power) for power in row.gained]),
            edited=row.is_edited,
            name=row.name,
            hash=row.hash,
            outside=Outside(*row.outside) if row.outside else None,
            **(self._standings[identifier, version] if version else {}),
        )
        for held, version, _ in row.holds:
            standing = self._standings[held, version]
            yield AuditedAtom(row.path, held, Origin.COPY, version, name=held, **standing)


def _plain(power: Grant) -> tuple[Any, ...]:
    return power.kind, power.subject, power.path, power.line, power.message


def _explained(fault: Exception) -> str:
    """Whatever goes wrong with one repository is its error, and stops no other."""
    if isinstance(fault, Refusal | Unreadable):
        return redact(fault.message)
    if isinstance(fault, OSError | MemoryError):
        return getattr(fault, "strerror", None) or "there is not enough memory"
    if os.environ.get("CORTEX_DEBUG") == "1":
        raise fault
    return redact(f"this is a bug in Cortex ({type(fault).__name__}: {fault})")


def _check_known(ids: Sequence[str], state: State, result: Audit) -> None:
    """A slip in an id must not read as "it runs nowhere"."""
    if unknown := [identifier for identifier in ids if identifier not in state.history.standings]:
        seen = {name for _, atom in result.places for name in (atom.id, atom.name)}
        for identifier in unknown:
            if identifier not in seen and identifier not in state.catalogue.outlines:
                message = f'neither this workspace nor any repository has an atom "{identifier}"'
                known = {*state.history.standings, *seen}
                hint = did_you_mean(identifier, known, 'See "cortex list".')
                raise Refusal("unknown-atom", 404, message, hint)
