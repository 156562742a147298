"""Replays a mission's records, and judges each by what its writer could see.

A record names those that it follows, so the records of merged branches form a graph. Each is put to
the guards in the state that its ancestors alone give, and then takes effect in the whole.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cortex.missions.documents import Report, Subject, read_paper
from cortex.missions.events import Action, Event
from cortex.missions.guards import check_event
from cortex.missions.lifecycle import Place
from cortex.missions.progress import Progress, Sight
from cortex.problems import Finding, Refusal, error
from cortex.storage.tree import Tree

Witness = Callable[[Progress, Event], None]
"""Is shown each record, with the state that its writer saw."""

_UNDO = "No door would have written this record. Delete it, and the later ones beside it."


def replay(
    tree: Tree,
    place: Place,
    subjects: Mapping[str, Subject],
    events: Sequence[Event],
    unread: Sequence[Finding],
    witness: Witness = lambda *_: None,
) -> tuple[Progress, list[Finding]]:
    """A record that would have been refused has no effect, nor have its subject's later ones."""
    faults = list(unread)
    unreadable = {fault.path.rpartition("/")[0] for fault in faults}
    history = _History(place.mission, subjects, events)
    stopped: set[str] = set()
    for event in _causal_order(events):
        if event.subject in stopped:
            continue
        report, found = _filed_report(tree, place, event)
        try:
            if not found:
                history.take(event, report, witness)
                continue
        except Refusal as refusal:
            hint = refusal.hint if refusal.code.startswith("record-") else _UNDO
            # Once one record is out, those that rest on it fail too, and say nothing new.
            follows = faults and refusal.code in ("move-blocked", "record-altered")
            if not follows and f"{place.events}/{event.subject}" not in unreadable:
                found = [error(refusal.code, refusal.message, event.path(place), 1, hint)]
        faults += found
        stopped.add(event.subject)
    return history.whole, faults


class _Taken(NamedTuple):
    event: Event
    report: Report | None
    sight: Sight | str
    """Or else why it is set aside."""

    def add_to(self, progress: Progress) -> None:
        if isinstance(self.sight, str):
            progress.put_aside(self.event, self.sight)
        else:
            progress.apply(self.event, self.report, self.sight)


class _Past(NamedTuple):
    records: int
    """A set, with one bit for each record in the order in which they were taken."""
    is_exact: bool
    """False if it cannot be told which records a writer saw."""


class _History:
    def __init__(self, mission: str, subjects: Mapping[str, Subject], events: Sequence[Event]):
        self.whole = Progress(mission, subjects)
        self._marks = {event.name: event.mark for event in events}
        counts = Counter(event.sequence for event in events)
        self._first_fork = min((n for n, count in counts.items() if count > 1), default=None)
        self._taken: list[_Taken] = []
        self._pasts: dict[str, _Past] = {}
        """By name, each with the record itself."""
        self._tips: dict[int, Progress] = {}
        """The state at the end of each branch, so that its next record need not replay it."""

    def take(self, event: Event, report: Report | None, witness: Witness) -> None:
        """Raises the Refusal that it deserves, if any."""
        own, past = 1 << len(self._taken), self._past(event)
        seen = self.whole if past.records == own - 1 else self._state(past.records)
        try:
            check_event(seen, event, report)
            taken = _Taken(event, report, seen.sight(event))
        except Refusal as refusal:
            if past.is_exact or refusal.code == "record-missing":
                raise
            taken = _Taken(event, report, refusal.message)
        witness(seen, event)
        self._taken.append(taken)
        self._pasts[event.name] = _Past(past.records | own, past.is_exact)
        taken.add_to(self.whole)
        if seen is not self.whole:
            taken.add_to(seen)
            self._tips[past.records | own] = seen

    def _past(self, event: Event) -> _Past:
        """Where the record does not tell, it is judged by all that comes before it."""
        everything = (1 << len(self._taken)) - 1
        if event.follows is None:
            return _Past(everything, self._first_fork is None or event.sequence < self._first_fork)
        named = {mark.rpartition("@")[0]: mark for mark in event.follows}
        # Git made someone choose between two records of one name, and this followed the other.
        if any(self._marks.get(name, mark) != mark for name, mark in named.items()):
            return _Past(everything, False)
        records = 0 if named.keys() <= self._pasts.keys() else everything
        pasts = [self._pasts[name] for name in (*named, event.name_before) if name in self._pasts]
        for each in pasts:
            records |= each.records
        return _Past(records, all(each.is_exact for each in pasts))

    def _state(self, records: int) -> Progress:
        if (progress := self._tips.pop(records, None)) is None:
            progress = Progress(self.whole.mission, self.whole.subjects)
            for taken, bit in zip(self._taken, f"{records:b}"[::-1], strict=False):
                if bit == "1":
                    taken.add_to(progress)
        return progress


def _causal_order(events: Sequence[Event]) -> Iterator[Event]:
    """As they are, unless one side of a git conflict has put a record before one that it needs."""
    marks = {event.name: event.mark for event in events}
    waiting: dict[str, list[Event]] = defaultdict(list)
    ready = list(reversed(events))
    while ready:
        event = ready.pop()
        named = (mark.rpartition("@")[0] for mark in event.follows or ())
        needs = [name for name in named if marks.get(name) in (event.follows or ())]
        needs += [event.name_before] * (event.follows is not None and event.name_before in marks)
        if needs:
            waiting[needs[0]].append(event)
        else:
            yield event
            del marks[event.name]
            ready += reversed(waiting.pop(event.name, ()))
    yield from (event for event in events if event.name in marks)


def _filed_report(tree: Tree, place: Place, event: Event) -> tuple[Report | None, list[Finding]]:
    if event.action is not Action.REPORT:
        return None, []
    path = place.report(event.subject, event.number)
    hint = "Restore it from git. To correct a report, file a new one."
    if path not in tree.entries:
        return None, [error("record-missing", "this report was filed, and is gone", path, 1, hint)]
    paper = read_paper(tree, path, "report", [event.report] if event.follows is None else ())
    if paper.hash != event.report:
        return None, [error("record-altered", "this is not the report as filed", path, 1, hint)]
    return Report(paper), []
