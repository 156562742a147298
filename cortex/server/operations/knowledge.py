"""The team's knowledge, an agent's memory, and the session round them."""

import re
from collections.abc import Sequence
from typing import Annotated

from cortex.memory.freshness import NOTES_A_FILE
from cortex.server import shapes
from cortex.server.calls import Call, search_notes
from cortex.server.operation import Effect, Limit, Name, Offset, about, operation
from cortex.workspace.door_access import DoorAccess

Category = Annotated[str | None, about("risk, lesson, error_fix, pattern, decision or general")]
HallType = Annotated[str | None, about("fact, event, discovery, preference, advice or general")]
Repo = Annotated[Name | None, about("A project's id, or the repository's name")]


@operation("POST /knowledge", shapes.Identified, Effect.ADDS, actor="agent_id")
def cortex_knowledge_store(
    call: Call,
    title: str,
    content: str,
    tags: Sequence[str] = (),
    category: Category = None,
    hall_type: HallType = None,
    valid_from: Annotated[str | None, about("ISO date it became true")] = None,
    files: Annotated[Sequence[Name], about("Relative files or dir/ it is about")] = (),
    supersedes: Annotated[Name | None, about("Id of the note it replaces")] = None,
    project_id: Name | None = None,
    agent_id: Name | None = None,
) -> object:
    """Save a fix, pattern, decision or risk for the whole team. Give cause, fix and proof."""
    return call.workspace.knowledge.store(
        content,
        title=title,
        category=category,
        hall_type=hall_type,
        tags=list(tags),
        files=list(files),
        valid_from=valid_from,
        supersedes=supersedes,
        project=call.project(project_id),
    )


@operation("GET /knowledge/search", shapes.Hits, Effect.SEARCHES)
def cortex_knowledge_search(
    call: Call,
    query: str,
    tags: Sequence[str] = (),
    category: str | None = None,
    hall_type: str | None = None,
    as_of: Annotated[str | None, about("Only what was valid on this ISO date")] = None,
    project_id: Name | None = None,
    agent_id: Name | None = None,
    limit: Limit = 5,
    offset: Offset = 0,
) -> object:
    """Search the team's fixes, lessons and decisions, before you edit and after an error.

    It does not search code. Heed a result's warning.
    """
    filters = {"tags": tags, "category": category, "hall_type": hall_type, "as_of": as_of}
    scope = {"agent_id": agent_id, "project": call.project(project_id)}
    return search_notes(call, call.workspace.knowledge, query, limit, offset, **filters, **scope)


@operation("POST /memory", shapes.Identified, Effect.ADDS, actor="agent_id")
def cortex_memory_store(
    call: Call,
    content: str,
    branch: Name | None = None,
    tags: Sequence[str] = (),
    supersedes: Name | None = None,
    project_id: Name | None = None,
    agent_id: Name | None = None,
) -> object:
    """Remember what was done and what is next, for a later session."""
    branch = branch or (call.session.branch if call.session else None)
    project = call.project(project_id)
    return call.workspace.memory.store(
        content, branch=branch, tags=list(tags), supersedes=supersedes, project=project
    )


@operation("GET /memory/search", shapes.Hits, Effect.SEARCHES)
def cortex_memory_search(
    call: Call,
    query: str,
    branch: Name | None = None,
    project_id: Name | None = None,
    agent_id: Name | None = None,
    limit: Limit = 10,
    offset: Offset = 0,
) -> object:
    """Recall earlier sessions by meaning. The branch's own notes are favoured."""
    scope = {"branch": branch, "agent_id": agent_id, "project": call.project(project_id)}
    return search_notes(call, call.workspace.memory, query, limit, offset, **scope)


@operation("DELETE /memory/{id}", shapes.Identified, Effect.DESTROYS)
def cortex_memory_delete(call: Call, id: Name, project_id: Name | None = None) -> object:
    """Delete one note."""
    return call.workspace.memory.delete(id, project=call.project(project_id))


@operation("GET /file-notes", shapes.NotesByPath)
def cortex_file_notes(
    call: Call, files: Sequence[Name], repo: Repo = None, limit: Limit = NOTES_A_FILE
) -> object:
    """Get the notes about each file, risks first, keyed by path. Use it before editing them."""
    most, project = min(limit, shapes.LARGEST_PAGE), call.project(_project_of(call, repo))
    return call.workspace.memory.about(*files, limit=most, project=project)


@operation("POST /notes/{id}/review", shapes.Identified, Effect.ADDS)
def cortex_note_review(call: Call, id: Name, holds: bool, project_id: Name | None = None) -> object:
    """Confirm or retire a note whose freshness is changed or gone, once you have checked it."""
    memory = call.workspace.memory
    return (memory.confirm if holds else memory.retire)(id, project=call.project(project_id))


@operation("POST /sessions", shapes.Session, Effect.ADDS, actor="agent_id")
def cortex_session_start(
    call: Call, repo: Repo = None, agent_id: Name | None = None, branch: Name | None = None
) -> object:
    """Call first. Opens a session, and gives your identity, last summaries and open blockers."""
    agent = call.caller.acting_as(agent_id)
    return call.presence.start(call.caller, agent, _project_of(call, repo), branch=branch)


@operation("POST /sessions/{sessionId}/end", shapes.Session, Effect.ADDS)
def cortex_session_end(call: Call, session_id: Name, summary: str) -> object:
    """Call last. The summary of what was done and what is next briefs the next session."""
    return call.presence.end(session_id, summary, None)


def _project_of(call: Call, repo: str | None) -> str | None:
    """Agents give a name, a path or a URL. Only its last word is used, and nothing is opened."""
    name = re.split(r"[/\\:]", (repo or "").rstrip("/\\"))[-1].removesuffix(".git").lower()
    return name if name in DoorAccess(call.workspace).project_ids() else None
