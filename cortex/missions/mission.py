"""One mission as a tree holds it: its documents, its replayed events and its problems."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from cortex.documents.spelling import did_you_mean, listed
from cortex.missions.documents import Paper, Report, Subject, Terms, read_paper, read_terms
from cortex.missions.events import Action, Event, Progress, read_events
from cortex.missions.guards import Guards, check_event
from cortex.missions.lifecycle import Kind, Place, Status, places
from cortex.model.terms import is_id
from cortex.problems import Finding, Refusal, error, in_order
from cortex.storage.tree import Tree

DEFAULT_PRIORITY = "P2"
_UNDO = "No door would have written this record. Delete it, and the later ones beside it."


@dataclass(frozen=True)
class Mission:
    place: Place
    subjects: Mapping[str, Subject]
    terms: Mapping[str, Terms]
    """Those that the next event is judged by. Empty while a document is wrong."""
    progress: Progress
    faults: tuple[Finding, ...]
    """What is wrong in a document or a record."""
    edits: tuple[Finding, ...]
    """The documents that have changed when they may not."""

    @property
    def id(self) -> str:
        return self.place.mission

    @property
    def problems(self) -> tuple[Finding, ...]:
        return in_order((*self.faults, *self.edits))

    @cached_property
    def parents(self) -> Mapping[str, Subject]:
        return {child: each for each in self.subjects.values() for child in each.children}

    def children(self, subject: Subject) -> list[Subject]:
        found = (self.subjects[name] for name in subject.children if name in self.subjects)
        below = Kind.ODM if subject.kind is Kind.CONTRACT else Kind.TASK
        return [each for each in found if each.kind is below]

    def in_order(self) -> Iterator[Subject]:
        """The contract, then each ODM followed by its tasks."""
        yield (contract := self.subjects[self.id])
        for odm in self.children(contract):
            yield from (odm, *self.children(odm))

    def priority(self, subject: Subject) -> str:
        """A task has its ODM's, and a contract that of its most urgent ODM."""
        if subject.kind is Kind.CONTRACT:
            return min(map(self.priority, self.children(subject)), default=DEFAULT_PRIORITY)
        odm = self.parents.get(subject.id) if subject.kind is Kind.TASK else subject
        return str((odm.paper.values if odm else {}).get("priority", DEFAULT_PRIORITY))

    def guards(self, subject: str) -> Guards:
        return Guards(self.progress, self.terms, subject)

    def require_sound(self, to: Status | None = None) -> None:
        """Nothing moves in a mission with problems, but an amendment may take up an edit."""
        amends = to is Status.AMENDED and self.progress.is_sealed
        for problem in self.faults if amends else self.problems:
            message = f"{problem.path}:{problem.line}: {problem.message}"
            raise Refusal(problem.code, 409, message, problem.hint)


def load_mission(tree: Tree, place: Place) -> Mission:
    tree.prefetch([*tree.under(place.documents), *tree.under(place.events)])
    subjects = [
        Subject(name, kind, read_paper(tree, place.document(kind, name), kind))
        for kind, name in place.subjects(tree)
    ]
    if not any(each.kind is Kind.CONTRACT for each in subjects):
        subjects.insert(0, _missing_contract(place))
    faults = [fault for each in subjects for fault in each.paper.faults]
    terms, faults = ({}, faults) if faults else read_terms(subjects)
    progress, refused = _replay(tree, place)
    by_id = {each.id: each for each in reversed(subjects)}
    edits = tuple(_edits(progress, terms, by_id)) if terms else ()
    if terms and progress.is_sealed:
        terms = dict(progress.terms)
    return Mission(place, by_id, terms, progress, in_order((*faults, *refused)), edits)


def find_subject(tree: Tree, project: str, reference: str) -> tuple[Mission, Subject]:
    """What `ID` or `MISSION/ID` names. A mission's own id always means its contract."""
    qualifier, _, name = reference.rpartition("/")
    if is_id(owner := qualifier or name) and tree.under(Place(project, owner).documents):
        candidates = [Place(project, owner)]
    else:
        candidates = [each for each in places(tree, project) if qualifier in ("", each.mission)]
    ids = {place: {place.mission, *(n for _, n in place.subjects(tree))} for place in candidates}
    holders = [place for place in candidates if name in ids[place]]
    if len(holders) > 1:
        choices = [f"{place.mission}/{name}" for place in holders]
        message = f'"{name}" is in several missions: {listed(choices)}'
        raise Refusal("ambiguous-id", 409, message, f"Write it as {choices[0]}.", choices=choices)
    if not holders:
        message = f'the project "{project}" has no mission, ODM or task "{reference}"'
        hint = did_you_mean(name, set().union(*ids.values()), 'See "cortex mission board".')
        raise Refusal("unknown-subject", 404, message, hint)
    mission = load_mission(tree, holders[0])
    return mission, mission.subjects[name]


def _replay(tree: Tree, place: Place) -> tuple[Progress, list[Finding]]:
    """A record that would have been refused has no effect, nor have its subject's later ones."""
    events, faults = read_events(tree, place)
    unreadable = {fault.path.rpartition("/")[0] for fault in faults}
    progress = Progress(place.mission)
    stopped: set[str] = set()
    for event in events:
        if event.subject in stopped:
            continue
        report, found = _filed_report(tree, place, event)
        try:
            if not found:
                check_event(progress, event, report)
                progress.apply(event, report)
                continue
        except Refusal as refusal:
            hint = refusal.hint if refusal.code.startswith("record-") else _UNDO
            # Once one record is out, those that rest on it fail too, and say nothing new.
            follows = faults and refusal.code in ("move-blocked", "record-altered")
            if not follows and f"{place.events}/{event.subject}" not in unreadable:
                found = [error(refusal.code, refusal.message, event.path(place), 1, hint)]
        faults += found
        stopped.add(event.subject)
    return progress, faults


def _filed_report(tree: Tree, place: Place, event: Event) -> tuple[Report | None, list[Finding]]:
    if event.action is not Action.REPORT:
        return None, []
    path = place.report(event.subject, event.number)
    hint = "Restore it from git. To correct a report, file a new one."
    if path not in tree.entries:
        return None, [error("record-missing", "this report was filed, and is gone", path, 1, hint)]
    paper = read_paper(tree, path, "report")
    if paper.hash != event.report:
        return None, [error("record-altered", "this is not the report as filed", path, 1, hint)]
    return Report(paper), []


def _edits(
    progress: Progress, terms: Mapping[str, Terms], subjects: Mapping[str, Subject]
) -> Iterator[Finding]:
    hint = "Undo the edit."
    if progress[progress.mission].status in (Status.VALIDATED, Status.IN_PROGRESS):
        hint = f"Undo the edit, or amend: cortex mission move {progress.mission} AMENDED"
    for name, cause in progress.breaches(terms):
        paper = subjects.get(name, subjects[progress.mission]).paper
        yield paper.error("contract-changed", cause, hint)


def _missing_contract(place: Place) -> Subject:
    path = place.document(Kind.CONTRACT, place.mission)
    message = f'the mission "{place.mission}" has other files, but no contract'
    hint = f"Restore it from git, or delete {place.documents} and {place.events}."
    fault = error("record-missing", message, path, 1, hint)
    return Subject(place.mission, Kind.CONTRACT, Paper(path, faults=(fault,)))
