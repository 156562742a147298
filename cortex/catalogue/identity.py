"""Gives each file its id, so that a released atom keeps the one that it has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from cortex.documents.spelling import listed
from cortex.model.terms import clipped, qualified, shared_start, short_digest, slug
from cortex.problems import Finding, error

T = TypeVar("T")
Hashes = Callable[[list[str]], Mapping[str, str]]


class Known(NamedTuple):
    """An atom as it was last seen: in its last release, or on the other side of a comparison."""

    id: str
    path: str
    dialect: str
    name: str
    hash: str | None


class Past(NamedTuple):
    """The atoms whose ids must be kept. A run that finds its `mark` in the cache needs no more."""

    mark: str
    atoms: Callable[[], Sequence[Known]]
    released_digest: Callable[[str, str | None], str | None] = lambda path, blob: None
    """The digest that a release gave to this git blob, as the side file at this path."""
    screened: Callable[[], Mapping[str, tuple[str, str | None]]] = dict
    """The files that a release found clean, each with its git blob, and a side file's digest."""


NO_PAST = Past("", tuple)


class Claimant(NamedTuple):
    """A file that needs an id."""

    path: str
    dialect: str
    name: str
    """The id that it would have with no namesake and no past."""
    is_explicit: bool
    is_read: bool
    place: str
    """Its path, or its folder if it has one to itself."""
    stem: str
    line: int


@dataclass(slots=True)
class Identities:
    ids: dict[str, str] = field(default_factory=dict)
    """By path. A file that is left out is named in an error."""
    undecided: dict[str, str] = field(default_factory=dict)
    """Ids that may still have a file, each with the path of the error that says why."""
    findings: list[Finding] = field(default_factory=list)


def natural_name(prefix: str, *names: str) -> str:
    first = next(filter(None, map(slug, names)), None)
    return clipped(prefix + (first or f"atom-{short_digest(next(filter(None, names), ''))}"))


def identify(claimants: Sequence[Claimant], known: Iterable[Known], hashes: Hashes) -> Identities:
    """`hashes` is asked for those of the files that a known atom may have moved to."""
    return _Matching(claimants, known).run(hashes)


class _Matching:
    def __init__(self, claimants: Sequence[Claimant], known: Iterable[Known]) -> None:
        self.claimants = claimants
        self.waiting = {claimant.path: claimant for claimant in claimants}
        self.lost = {entry.id: entry for entry in known}
        self.taken = set(self.lost)
        self.hashes: Mapping[str, str] = {}
        self.result = Identities()

    def run(self, hashes: Hashes) -> Identities:
        self.match_explicit()
        self.match(lambda entry: entry.path, lambda file: file.path)
        if self.lost and self.waiting:
            self.hashes = hashes([path for path, file in self.waiting.items() if file.is_read])
            self.match(lambda entry: entry.hash, lambda file: self.hashes.get(file.path))
            self.match(lambda entry: entry.name, lambda file: file.name)
            self.report_ambiguous()
        self.name_newcomers()
        return self.result

    def give(self, claimant: Claimant, identifier: str) -> None:
        self.result.ids[claimant.path] = identifier
        self.taken.add(identifier)
        self.lost.pop(identifier, None)
        del self.waiting[claimant.path]

    def match_explicit(self) -> None:
        explicit = _grouped((c for c in self.claimants if c.is_explicit), lambda c: c.name)
        for identifier, rivals in explicit.items():
            holder = (
                self.waiting.get(self.lost[identifier].path) if identifier in self.lost else None
            )
            if holder is not None and holder.is_explicit:
                holder = None
            paths = [claimant.path for claimant in (holder, *rivals) if claimant]
            if len(paths) == 1:
                self.give(rivals[0], identifier)
                continue
            for rival in rivals:
                others = listed(path for path in paths if path != rival.path)
                message = f'the id "{identifier}" is also that of {others}'
                hint = "Give one of them another id."
                self.result.findings.append(
                    error("duplicate-id", message, rival.path, rival.line, hint)
                )
                del self.waiting[rival.path]
            if holder is None:
                self.result.undecided[identifier] = rivals[0].path
                self.taken.add(identifier)
                self.lost.pop(identifier, None)

    def match(
        self, key: Callable[[Known], str | None], file_key: Callable[[Claimant], str | None]
    ) -> None:
        files = _grouped(self.waiting.values(), file_key)
        for value, entries in _grouped(list(self.lost.values()), key).items():
            for entry, claimant in _pairs(entries, files.get(value, [])):
                self.give(claimant, entry.id)

    def report_ambiguous(self) -> None:
        by_hash = _grouped(self.waiting.values(), lambda c: self.hashes.get(c.path))
        by_name = _grouped(self.waiting.values(), lambda c: c.name)
        unreadable = _grouped((c for c in self.waiting.values() if not c.is_read), lambda c: c.stem)
        for entry in self.lost.values():
            suspects = by_hash.get(entry.hash or "") or by_name.get(entry.name, [])
            for suspect in suspects:
                paths = listed(s.path for s in suspects)
                message = f'"{entry.id}" has left {entry.path}, and may be any of {paths}'
                hint = f"If it is this one, run: cortex mv {entry.id} {suspect.path}"
                self.result.findings.append(error("ambiguous-move", message, suspect.path, 1, hint))
                self.waiting.pop(suspect.path, None)
            parts = entry.path.split("/")
            for stem in (parts[-1].partition(".")[0], *parts[-2:-1], *parts[-3:-2]):
                suspects = suspects or unreadable.get(stem, [])
            if suspects:
                self.result.undecided[entry.id] = suspects[0].path

    def name_newcomers(self) -> None:
        groups = _grouped(list(self.waiting.values()), lambda c: c.name)
        for name, group in groups.items():
            if len(group) == 1 and name not in self.taken:
                self.give(group[0], name)
        for name, group in groups.items():
            options = {c: qualified(name, c.place, c.stem) for c in group if c.path in self.waiting}
            while options:
                proposals = {c: next(ids, short_digest(c.path)) for c, ids in options.items()}
                counts = Counter(proposals.values())
                for claimant, proposal in proposals.items():
                    if counts[proposal] == 1 and proposal not in self.taken and proposal != name:
                        self.give(claimant, proposal)
                        del options[claimant]


def _pairs(entries: list[Known], files: list[Claimant]) -> list[tuple[Known, Claimant]]:
    """Those that are each other's one best match, by name, dialect and how their paths end."""
    if len(entries) == len(files) == 1:
        return [(entries[0], files[0])]

    def likeness(entry: Known, file: Claimant) -> tuple[bool, bool, int]:
        ends = [entry.path.split("/")[::-1], file.path.split("/")[::-1]]
        return (
            entry.name == file.name,
            entry.dialect == file.dialect,
            shared_start(*ends),
        )

    scores = [[likeness(entry, file) for file in files] for entry in entries]
    best_entries = [_only_best(column) for column in zip(*scores, strict=True)]
    return [
        (entries[number], files[best])
        for number, row in enumerate(scores)
        if (best := _only_best(row)) is not None and best_entries[best] == number
    ]


def _only_best(scores: Sequence[tuple[bool, bool, int]]) -> int | None:
    best = max(scores, default=None)
    return scores.index(best) if best and scores.count(best) == 1 else None


def _grouped(items: Iterable[T], key: Callable[[T], str | None]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        if (value := key(item)) is not None:
            groups[value].append(item)
    return dict(groups)
