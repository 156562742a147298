"""What is asked of all missions at once: their cards and their problems."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from cortex.cache.facts import Paths, cached_by_group
from cortex.learning.records import record_path
from cortex.learning.views import overview
from cortex.missions.documents import ReportKind, Subject
from cortex.missions.events import Action
from cortex.missions.lifecycle import CLOSED, Kind, Place, Status, places
from cortex.missions.mission import Mission, load_mission
from cortex.problems import Finding, error
from cortex.storage.tree import Tree


@dataclass(frozen=True, slots=True)
class Card:
    id: str
    kind: Kind
    project: str
    mission: str
    parent: str | None
    status: Status
    summary: str
    priority: str
    assignee: str | None
    dependencies: tuple[str, ...]
    """The ODMs that an ODM waits for, or the tasks that feed a task."""
    waived: bool
    path: str
    verdict: str | None
    """QA's, on the present attempt."""

    @property
    def reference(self) -> str:
        return self.id if self.kind is Kind.CONTRACT else f"{self.mission}/{self.id}"


def card(mission: Mission, subject: Subject) -> Card:
    standing, terms = mission.progress[subject.id], mission.terms.get(subject.id)
    parent = mission.parents.get(subject.id)
    review = standing.report(ReportKind.QA, terms) if terms else None
    return Card(
        id=subject.id,
        kind=subject.kind,
        project=mission.place.project,
        mission=mission.id,
        parent=parent.id if parent else None,
        status=standing.status,
        summary=subject.summary,
        priority=mission.priority(subject),
        assignee=subject.paper.values.get("assignee") if subject.kind is Kind.TASK else None,
        dependencies=terms.after if terms else (),
        waived=standing.waiver is not None,
        path=subject.paper.path,
        verdict=review.verdict if review else None,
    )


def open_subjects(mission: Mission) -> list[Subject]:
    """Those that are not closed, and are in nothing that is."""

    def is_open(subject: Subject | None) -> bool:
        return subject is None or mission.progress[subject.id].status not in CLOSED

    return [s for s in mission.in_order() if is_open(s) and is_open(mission.parents.get(s.id))]


def parts(brief: Card) -> dict[str, Any]:
    return {each.name: getattr(brief, each.name) for each in fields(Card)}


class Outline(NamedTuple):
    place: Place
    cards: list[Card]
    """The contract, then each ODM followed by its tasks."""
    problems: tuple[Finding, ...]
    open: set[str]
    """The ids of the open work."""
    attempts: list[tuple[str, str, bool]]
    """The task, the id in the learning loop, and whether it is still under way."""
    reports: set[str] | None
    """The paths of those that were filed. None if a fault puts these and the attempts in doubt."""


def outline(mission: Mission) -> Outline:
    standings = {name: mission.progress[name] for name in mission.subjects}
    filings = (event for event in mission.progress.events if event.action is Action.REPORT)
    filed = {mission.place.report(event.subject, event.number) for event in filings}
    return Outline(
        mission.place,
        [card(mission, subject) for subject in mission.in_order()],
        mission.problems,
        {subject.id for subject in open_subjects(mission)},
        [
            (name, attempt, each.in_attempt and attempt == each.attempts[-1])
            for name, each in standings.items()
            for attempt in each.attempts
        ],
        None if mission.faults else filed,
    )


def outlines(tree: Tree) -> list[Outline]:
    by_files = {(*tree.under(p.documents), *tree.under(p.events)): p for p in places(tree)}

    def replay(paths: Paths) -> tuple[Any, tuple[Finding, ...]]:
        _, cards, problems, *rest = outline(load_mission(tree, by_files[tuple(paths)]))
        return ([_plain(each) for each in cards], *rest), problems

    results = cached_by_group(tree, "missions", list(by_files), replay)
    git = getattr(tree, "repository", None)
    return [
        # Whether a merge brought an edit is in git's history, which the cache knows nothing of.
        outline(load_mission(tree, place, git))
        if git and any(each.code == "contract-changed" for each in problems)
        else Outline(place, list(map(_card, cards)), tuple(problems), *rest)
        for place, ((cards, *rest), problems) in zip(by_files.values(), results, strict=True)
    ]


def _plain(brief: Card) -> dict[str, Any]:
    return parts(brief) | {"kind": brief.kind.value, "status": brief.status.value}


def _card(plain: dict[str, Any]) -> Card:
    named: dict[str, Any] = {"kind": Kind(plain["kind"]), "status": Status(plain["status"])}
    return Card(**plain | named)


def audit(tree: Tree) -> Iterator[Finding]:
    learning = overview(tree)
    yield from learning.problems
    for mission in outlines(tree):
        yield from mission.problems
        if mission.reports is not None:
            yield from _unfiled_reports(tree, mission, mission.reports)
            yield from _unmatched_attempts(tree, mission, learning.closed)


def _unfiled_reports(tree: Tree, mission: Outline, filed: Container[str]) -> Iterator[Finding]:
    for path in tree.under(f"{mission.place.documents}/reports"):
        if path.endswith(".md") and path not in filed:
            hint = 'Move it out of this folder, and file it with "cortex mission report".'
            yield error("record-missing", "no event files this report", path, 1, hint)


def _unmatched_attempts(
    tree: Tree, mission: Outline, closed: Mapping[str, str]
) -> Iterator[Finding]:
    """A start and its preflight are written together, as are an ending and its feedback."""
    for name, attempt, is_open in mission.attempts:
        for kind in ("preflight",) if is_open else ("preflight", "feedback"):
            if (path := record_path(mission.place.project, attempt, kind)) not in tree.entries:
                message = f'the {kind} of the attempt "{attempt}" is missing'
                yield error("record-missing", message, path, 1, "Restore it from git.")
        if is_open and attempt in closed:
            message = f'this is the feedback of a move of "{name}" whose record is gone'
            hint = "Restore that move from git, or delete this record too."
            path = record_path(closed[attempt], attempt, "feedback")
            yield error("record-missing", message, path, 1, hint)
