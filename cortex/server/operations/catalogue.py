"""Finding, reading and amending atoms."""

from typing import Annotated

from cortex.hosts import NAMES
from cortex.jsonable import jsonable
from cortex.server import shapes
from cortex.server.calls import Call, compiled_profile
from cortex.server.operation import Effect, Json, Limit, Name, Offset, about, operation
from cortex.server.shapes import LARGEST_PAGE, PAGE, PAGE_BYTES, fitting, json_bytes, page
from cortex.workspace.door_access import DoorAccess

Reference = Annotated[Name, about("ID or ID@VERSION")]
_EXCERPT = 300


@operation("GET /catalogue/search", shapes.Hits, Effect.SEARCHES)
def cortex_catalogue_search(call: Call, query: str, limit: Limit = 5, offset: Offset = 0) -> object:
    """Find the skills, agents and rules that suit a task. Describe the task in the query."""
    end = offset + min(limit, LARGEST_PAGE)
    hits = call.workspace.search(query, end + 1)
    bare = [hit.id for hit in hits if not hit.description]
    atoms = DoorAccess(call.workspace).state().catalogue.atoms if bare else {}
    openings = {each: _excerpt(atoms[each].body.strip()) for each in bare if each in atoms}
    results = [{**jsonable(h), "content": h.description or openings.get(h.id, "")} for h in hits]
    shown = page(results, limit, offset)
    return {"results": shown["results"], "nextOffset": shown["nextOffset"]}


@operation("GET /atoms/{id}", shapes.Atom)
def cortex_atom_get(call: Call, id: Reference) -> object:
    """Read one atom (a skill, agent, rule or other instruction file), with its version."""
    return call.workspace.show(id)


@operation("GET /profiles/{id}", shapes.Profile)
def cortex_profile_get(
    call: Call,
    id: Reference,
    host: Annotated[Name, about(", ".join(NAMES))] = NAMES[0],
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
    changes = [_brief(jsonable(change)) for change in found.changes]
    powers = jsonable(found.powers)
    # The errors, powers and files come with the first page, and take up to half of it.
    room = min(PAGE_BYTES // 2, PAGE_BYTES - json_bytes(changes[:1]))
    others = {
        "problems": [] if offset else fitting(found.problems, LARGEST_PAGE, room // 4),
        "totalProblems": len(found.problems),
        "yanks": jsonable(found.yanks),
        "powers": {
            name: [] if offset else fitting(entries, LARGEST_PAGE, room // 8)
            for name, entries in powers.items()
        },
        "totalPowers": {name: len(entries) for name, entries in powers.items()},
        "files": [] if offset else fitting(found.files, LARGEST_PAGE, room // 8),
        "totalFiles": len(found.files),
    }
    return page(changes, limit, offset, "changes", PAGE_BYTES - json_bytes(others)) | others


@operation("GET /powers", shapes.Powers)
def cortex_powers(
    call: Call, id: Name | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> object:
    """List what the agents, or one atom, may do, and where that is granted."""
    found = call.workspace.powers(*filter(None, [id]))
    return page(found.powers, limit, offset, "powers") | {"totalUnread": len(found.unread)}


@operation("GET /drift", shapes.Drift)
def cortex_drift(
    call: Call, project_id: Name | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> object:
    """Say which installed atoms are outdated or edited.

    Other catalogues are not asked: for their pins only files are checked, and latest is null.
    """
    pins = DoorAccess(call.workspace).offline_drift(call.project(project_id))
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


def _brief(change: Json) -> Json:
    """A new atom's fields are the whole atom, which `cortex_atom_get` gives to whoever wants it."""
    if change["action"] != "CREATE":
        return change
    fields = [
        field | {"new": _excerpt(field["new"])} if isinstance(field["new"], str) else field
        for field in change["fields"]
    ]
    return change | {"fields": fields}


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
