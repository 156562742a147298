"""What the rest of Cortex reads from the loop. It is worked out again when a record changes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cortex.cache.facts import cached_together
from cortex.documents.spelling import counted
from cortex.learning.experience import WorldPattern
from cortex.learning.facts import Feedback
from cortex.learning.records import load_records, record_paths
from cortex.problems import Finding
from cortex.storage.tree import Tree


class Overview(NamedTuple):
    closed: dict[str, str]
    """The project of each task that has its feedback."""
    outcomes: dict[tuple[str, str, str], int]
    """How many attempts have ended, by project, strategy and outcome. A consumer's have none."""
    patterns: list[WorldPattern]
    recent_failures: list[Feedback]
    problems: list[Finding]


def overview(tree: Tree) -> Overview:
    plain, problems = cached_together(tree, "learning", record_paths(tree), lambda _: _read(tree))
    closed, outcomes, patterns, failures = plain
    patterns, failures = [WorldPattern(*p) for p in patterns], map(Feedback.from_json, failures)
    return Overview(closed, outcomes, patterns, list(failures), problems)


def world_patterns(tree: Tree) -> list[WorldPattern]:
    return overview(tree).patterns


def recent_failures(tree: Tree) -> list[Feedback]:
    """The ten newest, newest first."""
    return overview(tree).recent_failures


def _read(tree: Tree) -> tuple[Any, list[Finding]]:
    records = load_records(tree)
    ledger = records.ledger
    closed = {task: records.origins[task].project for task in ledger.feedback}
    collected = {task for task in closed if records.origins[task].consumer}
    outcomes = Counter(
        (
            "" if task in collected else closed[task],
            ledger.tasks[task].strategy_id,
            event.outcome.value,
        )
        for task, event in ledger.feedback.items()
    )
    patterns = list(map(astuple, ledger.patterns()))
    failures = [each.to_json() for each in ledger.recent_failures(without=collected)]
    problems = [*records.faults, *records.contradictions()]
    return (closed, dict(outcomes), patterns, failures), problems


@dataclass(frozen=True, slots=True)
class TrackRecord:
    version: str
    uses: int
    """The sample size: the attempts that have ended."""
    successes: int
    partials: int
    failures: int

    def __str__(self) -> str:
        outcomes = (
            counted(self.successes, "success", "successes"),
            f"{self.partials:,} partial",
            counted(self.failures, "failure"),
        )
        return f"{', '.join(outcomes)} in {counted(self.uses, 'attempt')}"


TrackRecords = Mapping[str, tuple[TrackRecord, ...]]

# A site asks once for each atom, and a tree never changes.
_KNOWN: WeakKeyDictionary[Tree, dict[str | None, TrackRecords]] = WeakKeyDictionary()


def track_records(tree: Tree, project: str | None = None) -> TrackRecords:
    """By bloc id, in one project or in all. The newest version comes first."""
    known = _KNOWN.setdefault(tree, {})
    if project not in known:
        known[project] = _read_track_records(tree, project)
    return known[project]


def _read_track_records(tree: Tree, project: str | None) -> TrackRecords:
    if not any("/_learning/" in path for path in tree.under("projects")):
        return {}
    from semver import Version

    outcomes: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (owner, strategy, outcome), count in overview(tree).outcomes.items():
        bloc, _, version = strategy.partition("@")
        if project in (None, owner) and Version.is_valid(version):
            outcomes[bloc][version][outcome] += count
    return {
        bloc: tuple(
            _record(version, versions[version])
            for version in sorted(versions, key=Version.parse, reverse=True)
        )
        for bloc, versions in outcomes.items()
    }


def _record(version: str, count: Counter[str]) -> TrackRecord:
    return TrackRecord(version, count.total(), count["success"], count["partial"], count["failure"])
