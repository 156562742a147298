"""The home page. A new thing to watch is a function here, a row in `TOPICS` and a template."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cortex.install.drift import DriftState
from cortex.missions.lifecycle import CLOSED, PREPARATION, Status
from cortex.missions.overview import Card
from cortex.missions.views import Job, MissionSummary, SubjectView
from cortex.problems import Refusal
from cortex.publish.page import Page
from cortex.publish.site import grouped
from cortex.releases.levels import Level
from cortex.server.dashboard.missions import mission_values, reviewed
from cortex.server.dashboard.notes import note_folder
from cortex.server.dashboard.visit import Visit
from cortex.workspace.door_access import DoorAccess

# Why work is listed, with its colour. At one priority, they come in this order.
_CAUSES = {
    "Failed": "bad",
    "Has problems": "bad",
    "Waits for you": "busy",
    "Proof out of date": "warn",
    "Paused on a question": "warn",
    "Awaits a signature": "idle",
    "Awaits approval": "idle",
}
_BY_STATUS = {
    Status.FAILED: "Failed",
    Status.PAUSED_ASK: "Paused on a question",
    Status.VERDICT_READY: "Awaits a signature",
    Status.SUBMITTED: "Awaits approval",
}


class Work(NamedTuple):
    card: Card
    cause: str
    job: Job | None
    """What this person can do about it now."""
    view: SubjectView | None
    """Of a task that has a verdict."""

    @property
    def signers(self) -> tuple[str, ...]:
        moves = self.view.moves if self.view and self.card.status is Status.VERDICT_READY else ()
        return next((option.actors for option in moves if option.to is Status.SIGNED), ())

    @property
    def tone(self) -> str:
        return _CAUSES[self.cause]


def work(visit: Visit) -> list[Work]:
    missions = visit.workspace.missions
    board = missions.board()
    cards = {_key(each): each for each in (*board.missions, *board.odms, *board.tasks)}
    jobs = {_key(job): job for job in (missions.next(visit.actor) if visit.actor else ())}
    views = reviewed(visit, (task for task in board.tasks if visit.is_active(task.project)))

    def above(card: Card) -> Iterator[Card]:
        if parent := cards.get((card.project, card.mission, card.parent or "")):
            yield parent
            yield from above(parent)

    def cause(card: Card) -> str | None:
        if not visit.is_active(card.project) or any(a.status in CLOSED for a in above(card)):
            return None
        if isinstance(card, MissionSummary) and card.problems:
            return "Has problems"
        view = views.get(card.path)
        if (
            view
            and view.renewals
            and card.status is Status.VERDICT_READY
            and card.verdict != "FAIL"
        ):
            return "Proof out of date"
        # One dispatch of a mission makes all the moves that lead up to its work.
        is_dispatched = card.status in PREPARATION[card.kind] and any(
            _key(each) in jobs or each.status is Status.SUBMITTED for each in above(card)
        )
        if _key(card) in jobs and not is_dispatched and card.status is not Status.PAUSED_ASK:
            return "Waits for you"
        return None if card.waived else _BY_STATUS.get(card.status)

    def urgency(each: Work) -> tuple[object, ...]:
        whole = [each.card, *above(each.card)][-1]
        rank, is_routine = list(_CAUSES).index(each.cause), each.card.status not in _BY_STATUS
        return each.card.priority, whole.priority, rank, is_routine

    listed = ((key, card, why) for key, card in cards.items() if (why := cause(card)))
    found = (Work(card, why, jobs.get(key), views.get(card.path)) for key, card, why in listed)
    return sorted(found, key=urgency)


def _key(card: Card) -> tuple[str, str, str]:
    return card.project, card.mission, card.id


def gains(visit: Visit) -> list[Any]:
    entries = visit.workspace.diff().powers.unapproved
    return list(grouped(entries, lambda entry: entry.atom or entry.path).items())


def pins(visit: Visit) -> list[Any]:
    every = DoorAccess(visit.workspace).offline_drift(None)
    drifted = (pin for pin in every if pin.state is not DriftState.CURRENT or pin.warnings)
    return sorted(drifted, key=lambda pin: -(pin.level or Level.MAJOR).rank)


def notes(visit: Visit) -> list[Any]:
    return [(note, note_folder(note.project, note.id)) for note in visit.workspace.memory.stale()]


class Topic(NamedTuple):
    name: str
    """Its template is `live/attention/NAME.html`, which draws one `item`."""
    title: str
    all_clear: str
    find: Callable[[Visit], Sequence[Any]]
    shown: int = 6


TOPICS = (
    Topic("work", "Missions and tasks", "Nothing waits, has failed or is paused.", work, 20),
    Topic("gains", "Unreleased gains", "No power has been gained without approval.", gains),
    Topic("pins", "Drifted pins", "No pin is behind this catalogue, or edited.", pins),
    Topic("notes", "Stale notes", "No note is about files that have changed.", notes),
)


def home_page(visit: Visit) -> Page:
    def found(topic: Topic) -> tuple[Topic, Sequence[Any], Refusal | None]:
        """One that cannot be read must neither hide the others nor look all clear."""
        try:
            return topic, topic.find(visit), None
        except Refusal as refusal:
            return topic, (), refusal

    values = {**mission_values(visit), "topics": list(map(found, TOPICS))}
    return Page("", "What needs attention", "live/attention.html", lambda: values)
