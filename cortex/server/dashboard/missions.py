"""The list of missions, a page for each contract, ODM and task, and the moves made there."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from cortex.missions.lifecycle import CLOSED, PREPARATION, Kind, Role, Status
from cortex.missions.overview import Card
from cortex.missions.views import Board, Option, SubjectView
from cortex.problems import Refusal
from cortex.publish.mission_pages import plan_values
from cortex.publish.note_pages import field_label
from cortex.publish.page import Page
from cortex.publish.prose import Prose
from cortex.server import shapes
from cortex.server.calls import Call
from cortex.server.dashboard.visit import Visit
from cortex.server.operation import Effect, Name, operation

_DISPATCH, _WAIVE = "dispatch", "waive"
_VERBS: Mapping[str, str] = {
    Status.DRAFT: "Return to draft",
    Status.SUBMITTED: "Submit",
    Status.REFUSED: "Refuse",
    Status.VALIDATED: "Validate",
    Status.READY_TO_DISPATCH: "Mark ready to dispatch",
    Status.PENDING: "Mark pending",
    Status.READY: "Mark ready",
    Status.IN_PROGRESS: "Start",
    Status.AMENDED: "Amend",
    Status.PAUSED_ASK: "Pause",
    Status.DELIVERED: "Deliver",
    Status.QA_IN_PROGRESS: "Start the review",
    Status.VERDICT_READY: "Give the verdict",
    Status.REWORK: "Send to rework",
    Status.SIGNED: "Sign",
    Status.FAILED: "Mark failed",
    Status.COMPLETED: "Complete",
    Status.CANCELLED: "Cancel",
    Status.ARCHIVED: "Archive",
}
# What a subject's page says in another way.
_TOLD = ("id", "summary", "priority", "acceptanceCriteria", "odmPlan", "tasks", "assignee")


class Button(NamedTuple):
    to: str
    label: str
    blocked_by: tuple[str, ...] = ()
    is_enabled: bool = True
    """A reason can waive some of what stands in the way."""

    @property
    def is_final(self) -> bool:
        return self.to in (Status.FAILED, Status.CANCELLED, _WAIVE)


def address_of(card: Card) -> str:
    own = "" if card.kind is Kind.CONTRACT else f"{card.id}/"
    return f"/missions/{card.project}/{card.mission}/{own}"


def mission_values(visit: Visit) -> dict[str, Any]:
    """For any template that shows a card."""
    labels = {project.id: project.label for project in visit.projects}
    return {"address_of": address_of, "labels": labels, "verbs": _VERBS}


def reviewed(visit: Visit, tasks: Iterable[Card]) -> dict[str, SubjectView]:
    """The open tasks that have a verdict, by path. A card cannot tell whether it still holds."""
    found = {}
    for task in (task for task in tasks if task.status not in (*CLOSED, Status.REWORK)):
        # A mission that cannot be read is listed with its problems.
        with contextlib.suppress(Refusal):
            if task.verdict or task.status is Status.VERDICT_READY:
                found[task.path] = visit.workspace.missions.show(
                    task.reference, project=task.project
                )
    return found


def _outdated(visit: Visit, tasks: Iterable[Card]) -> set[str]:
    return {path for path, view in reviewed(visit, tasks).items() if view.renewals}


def missions_page(visit: Visit) -> Page:
    chosen = visit.query.get("project") or None
    board = visit.workspace.missions.board(project=chosen)
    alarms = _alarms(board)

    def is_over(mission: Card) -> bool:
        return mission.status in CLOSED or not (chosen or visit.is_active(mission.project))

    ranked = sorted(board.missions, key=lambda m: (m.priority, not alarms[m.project, m.id]))
    going = {(each.project, each.id) for each in ranked if not is_over(each)}
    tasks = tuple(task for task in board.tasks if (task.project, task.mission) in going)
    values = mission_values(visit) | {
        "projects": visit.projects,
        "chosen": chosen,
        "going": [each for each in ranked if not is_over(each)],
        "over": list(filter(is_over, ranked)),
        "alarms": alarms,
        "outdated": _outdated(visit, board.tasks),
        "columns": replace(board, tasks=tasks).columns(),
        "folder_of": lambda card: f"missions/{card.project}/{card.mission}/",
    }
    return Page("missions/", "Missions", "live/missions.html", lambda: values)


def _alarms(board: Board) -> dict[tuple[str, str], list[Card]]:
    """Each mission's tasks that have stopped, or wait for a signature."""
    found: dict[tuple[str, str], list[Card]] = {(m.project, m.id): [] for m in board.missions}
    for task in (task for task in board.tasks if not task.waived):
        if task.status in (Status.FAILED, Status.PAUSED_ASK, Status.VERDICT_READY):
            found[task.project, task.mission].append(task)
    return found


def subject_page(visit: Visit, project: str, mission: str, id: str = "") -> Page:
    missions = visit.workspace.missions
    view = missions.show(f"{mission}/{id or mission}", project=project)
    board = missions.board(mission=view.reference, project=project)
    below = tuple(task for task in board.tasks if view.id in (task.mission, task.parent))
    values = mission_values(visit) | {
        "view": view,
        "prose": Prose(visit.site, view.markdown, view.path),
        "terms": _terms(view.fields),
        "buttons": _buttons(visit, view),
        "is_active": visit.is_active(project),
        "columns": replace(board, tasks=below).columns(),
        "outdated": _outdated(visit, below),
        "label": field_label,
        **plan_values(board),
    }
    return Page("missions/", view.id, "live/subject.html", lambda: values)


def _terms(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A contract has its summary inside its brief."""
    rest = {key: value for key, value in fields.items() if key not in _TOLD}
    return rest | ({"cadrage": _terms(rest["cadrage"])} if "cadrage" in rest else {})


def _buttons(visit: Visit, view: SubjectView) -> list[Button]:
    missions, actor = visit.workspace.missions, visit.actor or ""

    def button(option: Option) -> Button:
        is_resumed = view.status is Status.PAUSED_ASK and option.to not in CLOSED
        jobs = missions.next(actor, project=view.project) if option.blocked_by else ()
        is_open = any(job.reference == view.reference and option.to in job.moves for job in jobs)
        label = "Resume" if is_resumed else _VERBS[option.to]
        return Button(option.to, label, option.blocked_by, is_open or not option.blocked_by)

    buttons = list(map(button, view.moves_of(actor)))
    if view.status is Status.FAILED and not view.waived:
        contract = missions.show(f"{view.mission}/{view.mission}", project=view.project)
        cast = contract.fields.get("castingMct", ())
        if any((each["actor"], each["role"]) == (actor, Role.LEADER) for each in cast):
            buttons.append(Button(_WAIVE, "Waive: go on without it"))
    step = PREPARATION[view.kind].get(view.status)
    if step is not Status.SUBMITTED and any(b.to == step and b.is_enabled for b in buttons):
        buttons.insert(0, Button(_DISPATCH, "Dispatch: make the work ready"))
    return buttons


@operation("POST", shapes.Subject, Effect.ADDS, actor="actor")
def move(
    call: Call,
    project: Name,
    mission: Name,
    to: Name,
    seen: int,
    id: Name = "",
    reason: str = "",
    actor: Name | None = None,
) -> object:
    """`seen` is how many records the page showed, so that nobody signs what they have not read."""
    missions, reference = call.workspace.missions, f"{mission}/{id or mission}"
    if len(missions.show(reference, project=project).history) != seen:
        message = f'"{id or mission}" has changed since you opened its page'
        raise Refusal("edit-conflict", 409, message, "Read it as it is now, and decide again.")
    who = call.required_actor()
    if to == _DISPATCH:
        return missions.dispatch(reference, actor=who, project=project)
    if to == _WAIVE:
        return missions.waive(reference, actor=who, reason=reason, project=project)
    return missions.move(reference, to, actor=who, reason=reason, project=project)
