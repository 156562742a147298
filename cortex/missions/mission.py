"""One mission as a tree holds it: its documents, its replayed events and its problems."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from cortex.documents.spelling import did_you_mean, listed
from cortex.missions.conflicts import Conflict, conflicts, is_merged_in
from cortex.missions.delivery import file_obstacles
from cortex.missions.documents import Paper, Subject, Terms, read_paper, read_terms
from cortex.missions.events import Event, read_events
from cortex.missions.guards import Guards, reconcile_hint
from cortex.missions.lifecycle import Kind, Place, Status, places
from cortex.missions.progress import Progress
from cortex.missions.replay import replay
from cortex.model.terms import is_id
from cortex.problems import Finding, Refusal, error, in_order, warning
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree

DEFAULT_PRIORITY = "P2"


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
    checkout: Repository | None
    """Where the delivered files are. Without it, the guards read the records alone."""
    unseen: tuple[Conflict, ...] = ()
    """The edits that a merge has brought into the validated contract."""
    written: Mapping[str, Terms] = field(default_factory=dict)
    """The terms of the documents as they are, validated or not."""

    @property
    def id(self) -> str:
        return self.place.mission

    @property
    def problems(self) -> tuple[Finding, ...]:
        return in_order((*self.faults, *self.edits, *map(self._warning, self.conflicts)))

    @property
    def is_sound(self) -> bool:
        """A conflict holds up only the work that it is about."""
        return not (self.faults or self.edits)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        return [] if self.faults else [*conflicts(self.progress, self.terms), *self.unseen]

    @cached_property
    def held(self) -> Mapping[str, str]:
        """What an unseen edit holds up, and why: as much as an amendment of it would."""
        if not self.unseen:
            return {}
        touched = (n for n in self.written if not self.progress.is_as_approved(self.written, n))
        causes = dict.fromkeys(touched, self.unseen[0].message)
        return causes | {each.subject: each.message for each in self.unseen}

    @cached_property
    def parents(self) -> Mapping[str, Subject]:
        return {child: each for each in self.subjects.values() for child in each.children}

    @cached_property
    def histories(self) -> Mapping[str, list[Event]]:
        """The records that concern each subject, oldest first."""
        found = defaultdict(list)
        for event in self.progress.events:
            for name in {event.subject, *event.reopened, *event.waived}:
                found[name].append(event)
        return found

    def children(self, subject: Subject) -> list[Subject]:
        found = (self.subjects[name] for name in subject.children if name in self.subjects)
        below = Kind.ODM if subject.kind is Kind.CONTRACT else Kind.TASK
        return [each for each in found if each.kind is below]

    def levels(self, task: Subject) -> list[Subject]:
        return [task, self.parents[task.id], self.subjects[self.id]]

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
        if subject not in self.terms:
            raise Refusal("move-blocked", 409, self.held[subject], reconcile_hint(self.id))
        if self.checkout is None:
            return Guards(self.progress, self.terms, subject)
        about = self.checkout, subject, self.progress[subject], self.terms[subject]
        return Guards(
            self.progress, self.terms, subject, partial(file_obstacles, *about), self.held
        )

    def require_sound(self, allow_edits: bool = False) -> None:
        """Nothing moves in a mission with errors, but some steps take up an edit."""
        for problem in in_order((*self.faults, *(() if allow_edits else self.edits))):
            message = f"{problem.path}:{problem.line}: {problem.message}"
            raise Refusal(problem.code, 409, message, problem.hint)

    def _warning(self, conflict: Conflict) -> Finding:
        path = self.subjects.get(conflict.subject, self.subjects[self.id]).paper.path
        hint = f"{reconcile_hint(self.id)} --as ACTOR"
        if conflict.reopens:
            is_task = self.terms[conflict.subject].kind is Kind.TASK
            hint += (
                ". That reopens it" + f", unless given --keep {conflict.subject}" * is_task + "."
            )
        return warning("mission-conflict", conflict.message, path, 1, hint)


def load_mission(tree: Tree, place: Place, checkout: Repository | None = None) -> Mission:
    tree.prefetch([*tree.under(place.documents), *tree.under(place.events)])
    events, unread = read_events(tree, place)
    old = {t.hash for e in events if e.follows is None and e.terms for t in e.terms.values()}
    subjects = [
        Subject(name, kind, read_paper(tree, place.document(kind, name), kind, old))
        for kind, name in place.subjects(tree)
    ]
    if not any(each.kind is Kind.CONTRACT for each in subjects):
        subjects.insert(0, _missing_contract(place))
    faults = [fault for each in subjects for fault in each.paper.faults]
    terms, faults = ({}, faults) if faults else read_terms(subjects)
    by_id = {each.id: each for each in reversed(subjects)}
    progress, refused = replay(tree, place, by_id, events, unread)
    breaches = list(progress.breaches(terms)) if terms else []
    unseen = {c.subject: c for c in _unseen(checkout, tree, place, progress, terms, breaches)}
    edits = tuple(_edits(progress, [each for each in breaches if each[0] not in unseen], by_id))
    binding = dict(progress.terms) if terms and progress.is_sealed else terms
    about = in_order((*faults, *refused)), edits, checkout, (*unseen.values(),), terms
    return Mission(place, by_id, binding, progress, *about)


def find_subject(
    tree: Tree, project: str, reference: str, checkout: Repository | None = None
) -> tuple[Mission, Subject]:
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
    mission = load_mission(tree, holders[0], checkout)
    return mission, mission.subjects[name]


def _unseen(
    git: Repository | None,
    tree: Tree,
    place: Place,
    progress: Progress,
    terms: Mapping[str, Terms],
    breaches: list[tuple[str, str]],
) -> Iterator[Conflict]:
    if git is None or not progress.is_sealed:
        return
    *_, validation = (m for m in progress[place.mission].moves if m.to is Status.VALIDATED)
    for name, _ in breaches:
        document = place.document((terms.get(name) or progress.terms[name]).kind, name)
        if is_merged_in(git, tree, document, validation.path(place)):
            message = f'"{name}" was changed on one branch, and the PM validated another'
            yield Conflict(name, message, progress[name].is_accomplished and name in terms)


def _edits(
    progress: Progress, breaches: list[tuple[str, str]], subjects: Mapping[str, Subject]
) -> Iterator[Finding]:
    hint = "Undo the edit."
    if progress[progress.mission].status in (Status.VALIDATED, Status.IN_PROGRESS):
        hint = f"Undo the edit, or amend: cortex mission move {progress.mission} AMENDED."
    if progress[progress.mission].status is not Status.COMPLETED:
        hint += f" If a merge brought it: cortex mission reconcile {progress.mission} --as ACTOR"
    for name, cause in breaches:
        paper = subjects.get(name, subjects[progress.mission]).paper
        yield paper.error("contract-changed", cause, hint)


def _missing_contract(place: Place) -> Subject:
    path = place.document(Kind.CONTRACT, place.mission)
    message = f'the mission "{place.mission}" has other files, but no contract'
    hint = f"Restore it from git, or delete {place.documents} and {place.events}."
    fault = error("record-missing", message, path, 1, hint)
    return Subject(place.mission, Kind.CONTRACT, Paper(path, faults=(fault,)))
