"""The learning loop, whose requests and results have snake_case keys."""

from collections.abc import Sequence
from typing import Annotated

from cortex.server import shapes
from cortex.server.calls import Call
from cortex.server.operation import Effect, Json, Name, about, operation

_TASK = about("{goal, id?, domain?, strategy_id?, stakes?: low|medium|high|critical}")


@operation("POST /learning/preflight", shapes.Advice, Effect.ADDS, snake_case=True)
def cortex_learning_preflight(
    call: Call,
    task: Annotated[Json, _TASK],
    complexity: Annotated[float | None, about("0 to 1")] = None,
    unknowns: Sequence[str] | None = None,
    acceptance_evidence: Annotated[list[Json] | None, about("[{id, description}]")] = None,
    files: Sequence[Name] | None = None,
    project_id: Name | None = None,
) -> object:
    """Before a task outside a mission: get its chance of success and what earlier tries taught."""
    request = _given(
        task=task, complexity=complexity, unknowns=unknowns, acceptance_evidence=acceptance_evidence
    )
    request |= _given(files=files)
    project = project_id if "project_id" in task else call.project(project_id)
    return call.workspace.learning.preflight(request, project=project)


@operation("POST /learning/feedback", shapes.Shape, Effect.ADDS, snake_case=True)
def cortex_learning_feedback(
    call: Call,
    task_id: Name,
    outcome: Annotated[str, about("success, partial or failure")],
    evidence: Annotated[list[Json], about("[{kind, summary, passed, acceptance_id?}]")],
    attribution: Annotated[str | None, about("world, capability, strategy or evidence")] = None,
    lesson: str | None = None,
    outcome_score: float | None = None,
    project_id: Name | None = None,
) -> object:
    """After a task that had a preflight: record its outcome, with the evidence that you saw."""
    request = _given(task_id=task_id, outcome=outcome, evidence=evidence)
    request |= _given(attribution=attribution, lesson=lesson, outcome_score=outcome_score)
    return call.workspace.learning.feedback(request, project=project_id)


@operation("GET /learning/status", shapes.Shape, snake_case=True)
def cortex_learning_status(call: Call, project_id: Name | None = None) -> object:
    """Get the learning loop's counts, its calibration and the ten newest failures."""
    return call.workspace.learning.status(project=call.project(project_id))


def _given(**values: object) -> Json:
    return {key: value for key, value in values.items() if value is not None}
