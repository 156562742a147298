"""Missions, and the typed notes that go with the work.

A mission or a report is always a mapping here. `Workspace` would take text for a file's path.
"""

from collections.abc import Sequence
from typing import Annotated

from cortex.documents.spelling import fold
from cortex.memory.note import Kind
from cortex.problems import Refusal
from cortex.server import shapes
from cortex.server.calls import Call
from cortex.server.operation import Effect, Json, Limit, Name, Offset, about, operation
from cortex.server.shapes import PAGE, page

Reference = Annotated[Name, about("A contract, ODM or task: ID or MISSION/ID")]
_MISSION = about(
    "{id, cadrage: {summary}, castingMct: [{actor, role: leader|human_pm|expert|qa}], "
    "odmPlan: [{id, summary, priority: P0-P3, castingOdm: [{actor, role: leader_signataire}], "
    "tasks: [{id, summary, assignee, qaAgent, acceptanceCriteria: [{id, description}], "
    "dod: [text]}]}]}"
)
_REPORT = about(
    "{kind: task, summary, filesCreated, filesModified, dod: [{item, done}], "
    "risks: [{summary, files}]} or {kind: qa, verdict: PASS|FAIL|RESERVE|NOT_OBSERVABLE, "
    "evidence: [{kind, summary, passed, acceptanceId}], blockingIssues} or, on an ODM or a "
    "contract, {kind: closing, outputsDelivered: [id], dod}"
)
_KINDS = about(", ".join(kind for kind in Kind if kind[0].isupper()))
_STAMPED = frozenset(map(fold, ("agentId", "sessionId", "createdAt")))


@operation("GET /missions/next", shapes.Listing, actor="actor")
def cortex_mission_next(
    call: Call,
    actor: Name | None = None,
    project_id: Name | None = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> object:
    """List the work that you can do now, most urgent first, with the moves open to you."""
    jobs = call.workspace.missions.next(call.required_actor(), project=call.project(project_id))
    return page(jobs, limit, offset)


@operation("GET /missions/{id:path}", shapes.Subject)
def cortex_mission_show(call: Call, id: Reference, project_id: Name | None = None) -> object:
    """Show a contract, ODM (work order) or task: terms, status, legal moves and reports."""
    return call.workspace.missions.show(id, project=call.project(project_id))


@operation("POST /missions", shapes.Subject, Effect.ADDS)
def cortex_mission_create(
    call: Call, mission: Annotated[Json, _MISSION], project_id: Name | None = None
) -> object:
    """Create a mission: a contract with its ODMs and tasks, all DRAFT."""
    return call.workspace.missions.create(mission, project=call.project(project_id))


@operation("POST /missions/{id:path}/moves", shapes.Subject, Effect.ADDS, actor="actor")
def cortex_mission_move(
    call: Call,
    id: Reference,
    to: Name,
    actor: Name | None = None,
    reason: str = "",
    project_id: Name | None = None,
) -> object:
    """Move to another status. Starting a task returns a preflight: read it before you work."""
    return call.workspace.missions.move(
        id, to, actor=call.required_actor(), reason=reason, project=call.project(project_id)
    )


@operation("POST /missions/{id:path}/dispatch", shapes.Subject, Effect.ADDS, actor="actor")
def cortex_mission_dispatch(
    call: Call, id: Reference, actor: Name | None = None, project_id: Name | None = None
) -> object:
    """As the leader, make every move that readies the work. The PM must still validate."""
    return call.workspace.missions.dispatch(
        id, actor=call.required_actor(), project=call.project(project_id)
    )


@operation("POST /missions/{id:path}/reports", shapes.Subject, Effect.ADDS, actor="actor")
def cortex_mission_report(
    call: Call,
    id: Reference,
    report: Annotated[Json, _REPORT],
    actor: Name | None = None,
    project_id: Name | None = None,
) -> object:
    """File the assignee's report before DELIVERED, or the QA review before VERDICT_READY."""
    return call.workspace.missions.report(
        id, report, actor=call.required_actor(), project=call.project(project_id)
    )


@operation("POST /notes", shapes.Identified, Effect.ADDS, actor="actor")
def cortex_note_store(
    call: Call,
    kind: Annotated[Name, _KINDS],
    content: str,
    fields: Annotated[Json | None, about("The kind's own, such as what, why, status")] = None,
    files: Sequence[Name] = (),
    actor: Name | None = None,
    project_id: Name | None = None,
) -> object:
    """Store a typed note, such as a decision, an error (Erreur) or a blocker (Blocage)."""
    for key in (key for key in fields or () if fold(key) in _STAMPED):
        raise Refusal("invalid-value", 422, f'"{key}" is written by the server', "Leave it out.")
    return call.workspace.memory.store(
        content, kind=kind, fields=fields, files=list(files), project=call.project(project_id)
    )


@operation("POST /checkpoints", shapes.Identified, Effect.ADDS, actor="from_agent")
def cortex_checkpoint(
    call: Call,
    content: str,
    status: Annotated[Name, about("pass or fail")],
    from_agent: Name | None = None,
    to_agent: Name | None = None,
    mission_id: Name | None = None,
    task_id: Name | None = None,
    validation_mode: str | None = None,
    project_id: Name | None = None,
) -> object:
    """Record a hand-over between agents: what was checked, and whether it passed."""
    fields = {"status": status, "fromAgent": call.actor, "toAgent": to_agent}
    fields |= {"missionId": mission_id, "taskId": task_id, "validationMode": validation_mode}
    project = call.project(project_id)
    return call.workspace.memory.store(
        content, kind=Kind.CHECKPOINT, fields=fields, project=project
    )
