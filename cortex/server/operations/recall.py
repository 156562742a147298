"""Memory with tiers, claims and associations. These tools spell their parameters in snake_case."""

from functools import partial
from typing import Annotated

from pydantic import BaseModel, ConfigDict

from cortex.jsonable import camel_case
from cortex.problems import Refusal
from cortex.server import shapes
from cortex.server.calls import Call, search_notes
from cortex.server.operation import Effect, Json, Limit, Name, Offset, about, operation

_operation = partial(operation, snake_case=True)
_TIERS = about("IDENTITY_CORE, ACTIVE_CONTEXT, LONG_TERM or ARCHIVE")


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=camel_case, populate_by_name=True)

    kind: str | None = None
    tier: str | None = None
    agent_id: str | None = None
    session_id: str | None = None
    branch: str | None = None
    tags: list[str] | None = None
    metadata: Json | None = None
    as_of: str | None = None
    include_archived: bool | None = None


@_operation("POST /recall/memories", shapes.Identified, Effect.ADDS)
def store_memory(
    call: Call,
    content: str,
    session_id: Name,
    tier: Annotated[str | None, _TIERS] = None,
    metadata: Json | None = None,
) -> object:
    """Store a memory. One in IDENTITY_CORE never fades, and can set your thresholds."""
    session, project = call.session.id if call.session else session_id, call.project(None)
    return call.workspace.memory.store(
        content, tier=tier, session_id=session, metadata=metadata, project=project
    )


@_operation("POST /recall/search", shapes.Hits, Effect.SEARCHES)
def search_memory(
    call: Call,
    query: str,
    session_id: Name,
    filters: Filters | None = None,
    max_results: Limit = 10,
    include_associations: bool = True,
    offset: Offset = 0,
) -> object:
    """Search every session's memories. Further associations follow in the resource `deeper`."""
    options = {"associations": include_associations, "project": call.project(None)}
    wanted = dict(filters or Filters())
    return search_notes(
        call, call.workspace.memory, query, max_results, offset, **options, **wanted
    )


@_operation("POST /recall/memories/{memory_id}/claim", shapes.Identified, Effect.ADDS)
def claim_memory(call: Call, memory_id: Name) -> object:
    """Say that a memory matters, so that it fades more slowly."""
    return call.workspace.memory.claim(memory_id, project=call.project(None))


@_operation("POST /recall/associations", shapes.Identified, Effect.ADDS)
def associate_memories(
    call: Call,
    memory_a: Name,
    memory_b: Name,
    type: Annotated[str, about("TEMPORAL, CAUSAL, THEMATIC, EMOTIONAL or PERSON")],
    strength: Annotated[float, about("From 0, which undoes it, to 1")],
) -> object:
    """Link two memories, so that finding one brings up the other."""
    project = call.project(None)
    return call.workspace.memory.associate(memory_a, memory_b, type, strength, project=project)


@_operation("POST /recall/memories/{memory_id}/reclassify", shapes.Identified, Effect.ADDS)
def reclassify_memory(
    call: Call, memory_id: Name, new_tier: Annotated[str, _TIERS], reason: str
) -> object:
    """Move a memory to another tier. ARCHIVE leaves it out of searches."""
    return call.workspace.memory.reclassify(memory_id, new_tier, reason, project=call.project(None))


@_operation("GET /recall/reflection", shapes.Reflection, Effect.SEARCHES)
def reflect(
    call: Call,
    scope: Annotated[str, about("all, stale, recent, weak or duplicates")] = "all",
    time_span_days: float = 7,
    max_candidates: Limit = 10,
) -> object:
    """List the memories to claim, link or archive. It changes nothing."""
    limit, project = min(max_candidates, shapes.LARGEST_PAGE), call.project(None)
    return call.workspace.memory.reflect(scope, days=time_span_days, limit=limit, project=project)


@_operation("POST /recall/sessions", shapes.Session, Effect.ADDS, actor="instance_id")
def session_start(
    call: Call, instance_id: Name, mind_type: Name, project_id: Name | None = None
) -> object:
    """Call first. Opens a session, and gives your identity, thresholds and last summaries."""
    return call.presence.start(call.caller, instance_id, project_id, mind_type=mind_type)


@_operation("POST /recall/sessions/{instance_id}/end", shapes.Session, Effect.ADDS)
def session_end(call: Call, instance_id: Name, reason: str | None = None) -> object:
    """End this instance's session. The reason is explicit, timeout or crash."""
    return call.presence.end(_own_session(call, instance_id), None, reason)


@_operation("POST /recall/heartbeat", shapes.Session, Effect.ADDS)
def heartbeat(
    call: Call, session_id: Name | None = None, instance_id: Name | None = None
) -> object:
    """Keep your session from timing out. It tells you when a break is due."""
    named = session_id or instance_id or (call.session.id if call.session else None)
    if named is None:
        raise Refusal("unknown-session", 404, "you have no open session", "Start one.")
    return call.presence.status(call.workspace.sessions.heartbeat(_own_session(call, named)))


def _own_session(call: Call, named: str) -> str:
    session = call.workspace.sessions.show(named)
    call.caller.acting_as(session.agent_id)
    return session.id
