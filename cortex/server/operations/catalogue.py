"""Finding, reading and amending atoms."""

from typing import Annotated

from cortex.jsonable import jsonable
from cortex.server import shapes
from cortex.server.calls import Call
from cortex.server.operation import Effect, Limit, Name, Offset, about, operation
from cortex.server.profiles import compiled_profile
from cortex.server.shapes import LARGEST_PAGE, PAGE, page
from cortex.workspace.pins import offline_drift
from cortex.workspace.projects import projects_to_read
from cortex.workspace.workspace import context_of

Reference = Annotated[Name, about("ID or ID@VERSION")]


@operation("GET /catalogue/search", shapes.Hits)
def cortex_catalogue_search(call: Call, query: str, limit: Limit = 5, offset: Offset = 0) -> object:
    """Find the skills, agents and rules that suit a task. Describe the task in the query."""
    end = offset + min(limit, LARGEST_PAGE)
    hits = call.workspace.search(query, end + 1)
    results = [{**jsonable(hit), "content": hit.description} for hit in hits[offset:end]]
    return {"results": results, "nextOffset": end if len(hits) > end else None}


@operation("GET /atoms/{id}", shapes.Atom)
def cortex_atom_get(call: Call, id: Reference) -> object:
    """Read one atom (a skill, agent, rule or other instruction file), with its version."""
    return call.workspace.show(id)


@operation("GET /profiles/{id}", shapes.Profile)
def cortex_profile_get(
    call: Call,
    id: Reference,
    host: Annotated[Name, about("claude, copilot, cursor or agents")] = "claude",
    project_id: Name | None = None,
) -> object:
    """Get an agent profile as compiled for a host, with the governance rules that bind it."""
    return compiled_profile(call.workspace, id, host, call.project(project_id))


@operation("GET /diff", shapes.Changes)
def cortex_diff(
    call: Call,
    old: Name | None = None,
    new: Name | None = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> object:
    """List changed atoms with level and reasons: since their releases, or between git refs."""
    found = call.workspace.diff(old, new)
    others = {"problems": found.problems[:LARGEST_PAGE], "yanks": found.yanks}
    return page(found.changes, limit, offset, "changes") | others


@operation("GET /drift", shapes.Drift)
def cortex_drift(
    call: Call, project_id: Name | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> object:
    """Say which installed atoms are outdated or edited.

    Other catalogues are not asked: for their pins only files are checked, and latest is null.
    """
    context = context_of(call.workspace)
    projects = projects_to_read(context, call.project(project_id))
    pins = [pin for pin in offline_drift(context.state()) if pin.project in projects]
    return page(pins, limit, offset, "instances")


@operation("POST /atoms/{id}/proposals", shapes.Proposal, Effect.DESTROYS)
def cortex_atom_propose(
    call: Call,
    id: Name,
    text: Annotated[str, about("What replaces `old`; without it, the whole file")],
    old: Annotated[str | None, about("A passage that occurs once")] = None,
    file: Annotated[Name | None, about("A Markdown side file, instead")] = None,
    content_hash: Annotated[Name | None, about("Refuse if it has changed since")] = None,
    dry_run: bool = False,
) -> object:
    """Edit an atom in the working tree, for a person to review. Nothing is committed or released.

    Rules, settings and hooks cannot be changed.
    """
    return call.workspace.propose(
        id, text, old=old, file=file, content_hash=content_hash, dry_run=dry_run
    )
