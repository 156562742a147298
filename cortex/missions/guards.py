"""What refuses an event. The doors ask before they write, and `validate` asks again after."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from cortex.documents.spelling import did_you_mean, listed, quoted
from cortex.learning.records import RESTORE
from cortex.missions.conflicts import conflict
from cortex.missions.documents import (
    FILING,
    Report,
    ReportKind,
    Terms,
    checks_of,
    outputs_of,
    wording,
)
from cortex.missions.events import Action, Event
from cortex.missions.lifecycle import CHECKABLE, CLOSED, Kind, Role, Status, legal_moves, movers
from cortex.missions.progress import Progress, below, children, starts_attempt
from cortex.missions.proof import Obstacle, promises, signature_gaps
from cortex.problems import Refusal

_WORK = frozenset(
    {Status.IN_PROGRESS, Status.DELIVERED, Status.QA_IN_PROGRESS, Status.VERDICT_READY}
    | {Status.SIGNED, Status.REWORK, Status.COMPLETED}
)


class Guards:
    """The rules about one subject, as the mission stands."""

    def __init__(
        self,
        progress: Progress,
        terms: Mapping[str, Terms],
        subject: str,
        on_disk: Callable[[Status], Iterable[Obstacle]] = lambda _: (),
        held: Mapping[str, str] | None = None,
        is_strict: bool = True,
    ) -> None:
        """`on_disk` and `held` are what the checkout says. The first release was not strict."""
        self._on_disk, self._held, self._is_strict = on_disk, held or {}, is_strict
        self._progress, self._all, self._id = progress, terms, subject
        self._terms, self._standing = terms[subject], progress[subject]
        self._status = self._standing.status
        self._name = f'the {self._terms.kind} "{subject}"'

    @property
    def legal(self) -> tuple[Status, ...]:
        return legal_moves(self._terms.kind, self._status, self._standing.previous)

    def movers(self, to: Status) -> tuple[str, ...]:
        return self._actors(movers(self._terms.kind, self._status, to))

    def illegal(self, to: str) -> Refusal:
        legal = [status.value for status in self.legal]
        choices = f"it can move to {', '.join(legal)}" if legal else "it has no move left"
        message = f"{self._name} is {self._status} and cannot move to {to}: {choices}"
        hint = f"To see whose each move is: cortex mission show {self._id}" if legal else ""
        return Refusal("illegal-move", 409, message, hint, legal=legal)

    def check_move(self, to: Status, actor: str, reason: str) -> None:
        if to not in self.legal:
            raise self.illegal(to)
        self._require(
            movers(self._terms.kind, self._status, to), actor, f"move {self._name} to {to}"
        )
        self._refuse(f"{self._name} cannot move to {to} yet", self.obstacles(to, reason))

    def check_report(self, report: Report, actor: str) -> None:
        if report.kind is ReportKind.CLOSING:
            self._check_closing(report)
        else:
            self._require_task(f"has a {report.kind} report")
        role, statuses = FILING[report.kind]
        self._require([role], actor, f"file a {report.kind} report on {self._name}")
        if self._status not in statuses:
            message = f"{self._name} is {self._status}, and takes no {report.kind} report"
            hint = f"File it while it is {' or '.join(statuses)}."
            raise Refusal("move-blocked", 409, message, hint)
        self._refuse(f"{self._name} takes no report yet", self._idle())
        known = self._terms.criteria
        for name in (each.acceptance_id for each in report.evidence):
            if name is not None and name not in known:
                message = f'{self._name} has no acceptance criterion "{name}"'
                hint = f"Its criteria are: {', '.join(known)}." if known else "It has none."
                raise Refusal("invalid-value", 422, message, hint)

    def check_run(self) -> None:
        """Anyone may run a task's checks, since the result is not theirs to say."""
        self._require_task("has checks")
        if self._status not in CHECKABLE:
            message = f"{self._name} is {self._status}, and takes no check"
            raise Refusal(
                "move-blocked", 409, message, "Run it between its start and its signature."
            )
        self._refuse(f"{self._name} takes no check yet", self._idle())
        if self._progress.approved.get(self._id) != self._terms:
            message = f"the PM has not validated the checks of {self._name}"
            raise Refusal("move-blocked", 409, message, "Have the contract validated first.")

    def check_leader(self, actor: str, deed: str) -> None:
        self._require([Role.LEADER], actor, f"{deed} {self._name}")

    def check_waiver(self, actor: str, reason: str) -> None:
        self._require_task("can be waived")
        self.check_leader(actor, "waive")
        if self._status is not Status.FAILED or self._standing.waiver:
            state = "already waived" if self._standing.waiver else self._status
            hint = "A waiver is given once, to a FAILED task."
            raise Refusal("move-blocked", 409, f"{self._name} is {state}", hint)
        if not reason.strip():
            raise Refusal("missing-field", 422, "a waiver needs a reason", "Give it with --reason.")

    def waivable(self, to: Status) -> tuple[str, ...]:
        """The failed tasks that an ODM waives by completing with a reason."""
        if (self._terms.kind, to) != (Kind.ODM, Status.COMPLETED):
            return ()
        standings = ((name, self._progress[name]) for name in self._children())
        return tuple(n for n, each in standings if each.status is Status.FAILED and not each.waiver)

    def obstacles(self, to: Status, reason: str = "") -> Iterator[Obstacle]:
        yield from self._contested([self._id])
        if self._status is Status.PAUSED_ASK:
            return
        if to in _WORK:
            yield from self.idle_above(to)
        if to is Status.IN_PROGRESS:
            yield from self._awaited()
        if to is Status.COMPLETED:
            yield from self._unfinished(reason)
        if to in (Status.DELIVERED, Status.SIGNED):
            yield from self._undelivered()
        if to is Status.VERDICT_READY and not self._standing.report(ReportKind.QA, self._terms):
            hint = f"The QA agent files it with: cortex mission report {self._id}"
            yield "this attempt has no QA report on the task as it is", hint
        if to is Status.SIGNED:
            yield from signature_gaps(self._progress, self._all, self._id, self._is_strict)
        if to in (Status.DELIVERED, Status.SIGNED):
            yield from self._on_disk(to)

    def idle_above(self, to: Status | None = None) -> Iterator[Obstacle]:
        """Work needs the levels above it in progress, but outlasts an amendment that spares it."""
        above = dict.fromkeys((self._progress.mission, self._terms.parent))
        for name in (name for name in above if name and name in self._all and name != self._id):
            standing, kind = self._progress[name], self._all[name].kind
            if standing.status is Status.IN_PROGRESS:
                continue
            cause = f'the {kind} "{name}" is {standing.status}'
            is_amending = standing.has_been(Status.IN_PROGRESS) and standing.status not in CLOSED
            if not is_amending or (self._terms.kind, to) == (Kind.ODM, Status.IN_PROGRESS):
                yield f"{cause}, not IN_PROGRESS", f"See: cortex mission show {name}"
            elif not self._progress.is_as_approved(self._all, self._id):
                cause += f', and the amendment changes "{self._id}" or a casting above it'
                yield cause, "Have the PM validate the amendment first."

    def _idle(self) -> Iterator[Obstacle]:
        yield from self._contested({self._id} & self._held.keys())
        yield from self.idle_above()

    def _awaited(self) -> Iterator[Obstacle]:
        yield from self._contested(self._terms.after)
        for name in self._terms.after:
            other = self._progress[name]
            if not (other.is_accomplished or other.waiver):
                cause = f'it waits for "{name}", which is {other.status}'
                yield cause, "Finish that first, or drop the dependency through an amendment."

    def _unfinished(self, reason: str) -> Iterator[Obstacle]:
        own = self._children()
        yield from self._contested(below(self._all, self._id))
        unclosed = [name for name in own if self._progress[name].status not in CLOSED]
        for name in unclosed:
            yield f'"{name}" is {self._progress[name].status}', "Close each of them first."
        if (failed := self.waivable(Status.COMPLETED)) and not reason.strip():
            cause = f"no waiver covers the failure of {listed(failed)}"
            yield cause, "To waive it, say why with --reason."
        if self._is_strict and not unclosed and not reason.strip():
            yield from self._unaccounted()

    def _undelivered(self) -> Iterator[Obstacle]:
        hint = f"The assignee files it with: cortex mission report {self._id}"
        if (report := self._standing.report(ReportKind.TASK, self._terms)) is None:
            yield "this attempt has no task report", hint
        elif undone := report.undone(self._terms.dod):
            items = ", ".join(f'"{item}"' for item in undone)
            hint = 'The report needs {item: TEXT, done: true} under "dod" for each.'
            yield f"the task report does not cover the DOD: {items}", hint

    def _contested(self, names: Iterable[str]) -> Iterator[Obstacle]:
        hint = reconcile_hint(self._progress.mission)
        for name in names if self._is_strict else ():
            if name in self._held:
                yield self._held[name], hint
            elif found := conflict(self._progress, self._all, name):
                yield found.message, hint

    def _unaccounted(self) -> Iterator[Obstacle]:
        hint = (
            f'File a report with "kind: closing", "outputsDelivered" and "dod" on {self._id}. '
            "To go without, say why with --reason."
        )
        for each in (p for p in promises(self._progress, self._all, self._id) if not p.kept_by):
            what = "output" if each.kind == "output" else "DOD item"
            yield f"nothing accounts for the {what} {quoted(each.name)}", hint

    def _check_closing(self, report: Report) -> None:
        if self._terms.kind is Kind.TASK:
            message = f"only an ODM or a contract has a closing report, and this is {self._name}"
            raise Refusal("invalid-value", 422, message, 'Use "kind: task" or "kind: qa".')
        if document := self._progress.document(self._all, self._id):
            known = outputs_of(document)
            for name in (n for n in report.outputs if wording(n) not in map(wording, known)):
                hint = f"It promises: {', '.join(known)}." if known else "It promises none."
                raise Refusal("invalid-value", 422, f'{self._name} has no output "{name}"', hint)

    def _children(self) -> list[str]:
        return children(self._all, self._id)

    def _require_task(self, what: str) -> None:
        if self._terms.kind is not Kind.TASK:
            message = f"only a task {what}, and this is {self._name}"
            raise Refusal("invalid-value", 422, message, "Name one of its tasks.")

    def _require(self, roles: Sequence[Role], actor: str, deed: str) -> None:
        if actor not in (actors := self._actors(roles)):
            message = f'only the {" or the ".join(roles)} may {deed}, and "{actor}" is not'
            hint = did_you_mean(actor, actors, f"That is {' or '.join(actors) or 'nobody'}.")
            raise Refusal("wrong-actor", 403, message, hint, role=roles[0].value, actors=[*actors])
        if Role.QA_AGENT in roles and actor == self._deliverer():
            message = f'"{actor}" delivered this work, and cannot review it'
            raise Refusal("wrong-actor", 403, message, "Amend the task to name another qaAgent.")

    def _actors(self, roles: Sequence[Role]) -> tuple[str, ...]:
        cast = (self._progress.actors(self._all, self._id, role) for role in roles)
        return tuple(dict.fromkeys(actor for actors in cast for actor in actors))

    def _deliverer(self) -> str | None:
        moves = (m for m in reversed(self._standing.moves) if m.from_ is Status.IN_PROGRESS)
        return next((move.actor for move in moves if move.to is Status.DELIVERED), None)

    @staticmethod
    def _refuse(outcome: str, obstacles: Iterable[Obstacle]) -> None:
        if found := list(obstacles):
            causes = list(dict.fromkeys(cause for cause, _ in found))
            message = f"{outcome}: {'; '.join(causes)}"
            raise Refusal("move-blocked", 409, message, found[0][1], causes=causes)


def reconcile_hint(mission: str) -> str:
    return f"The leader settles it with: cortex mission reconcile {mission}"


def check_event(progress: Progress, event: Event, report: Report | None = None) -> None:
    """Raises the Refusal that the event deserves, if any. `report` is the one that it files."""
    terms, standing = event.terms or progress.terms, progress[event.subject]
    if event.number != (expected := standing.next_number(event.action)):
        message = f'{event.action} {expected} of "{event.subject}" should come before this record'
        raise Refusal("record-missing", 409, message, "Restore that record from git.")
    is_open = not progress.is_sealed or event.amends
    settled = [each.subject for each in event.settles] if is_open else []
    for name, cause in progress.breaches(event.terms) if event.terms else ():
        if name not in settled:
            raise Refusal("contract-changed", 409, cause, RESTORE)
    if event.subject not in terms or terms[event.subject].hash != event.hash:
        raise _altered("is not about the document that the mission had then")
    # Otherwise a record could pass for an old one, and so skip the newer guards.
    is_strict = any(each.follows is not None for each in (event, *standing.moves[-1:]))
    guards = Guards(progress, terms, event.subject, is_strict=is_strict)
    waived: tuple[str, ...] = ()
    starts = False
    if event.action is Action.MOVE:
        guards.check_move(event.to, event.actor, event.reason)
        waived = guards.waivable(event.to)
        starts = starts_attempt(terms[event.subject].kind, standing.status, event.to)
    elif report is not None:
        guards.check_report(report, event.actor)
    elif event.action is Action.CHECK:
        guards.check_run()
        task, run = progress.document(terms, event.subject), event.results
        if task and checks_of(task) != {each.criterion: each.command for each in run}:
            raise _altered("is not of the checks that the task has")
    elif event.action is Action.RECONCILE:
        guards.check_leader(event.actor, "reconcile")
        if not all(name in terms and progress[name].is_accomplished for name in event.reopened):
            raise _altered("reopens what was not signed or completed")
    else:
        guards.check_waiver(event.actor, event.reason)
        waived = (event.subject,)
    if (event.from_, bool(event.attempt), event.waived) != (standing.status, starts, waived):
        raise _altered("does not follow from the records before it")


def _altered(fault: str) -> Refusal:
    return Refusal("record-altered", 409, f"the record {fault}", RESTORE)
