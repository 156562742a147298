"""Listings for pages and scripts. They are routes only, since an agent searches instead."""

from cortex.server import shapes
from cortex.server.calls import WALKS, Call
from cortex.server.operation import Limit, Name, Offset, operation
from cortex.server.shapes import LARGEST_PAGE, PAGE, fitting, page


@operation("GET /atoms", shapes.Listing)
def list_atoms(
    call: Call, type: Name | None = None, limit: Limit = LARGEST_PAGE, offset: Offset = 0
) -> object:
    """The atoms, by id."""
    return page(call.workspace.list(type=type), limit, offset)


@operation("GET /projects", shapes.Listing)
def list_projects(call: Call, limit: Limit = LARGEST_PAGE, offset: Offset = 0) -> object:
    """The projects, by id."""
    return page(call.workspace.projects.list(), limit, offset)


@operation("GET /knowledge", shapes.Listing)
def list_knowledge(
    call: Call, project_id: Name | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> object:
    """A project's knowledge, newest first."""
    size = min(limit, LARGEST_PAGE)
    notes = call.workspace.knowledge.list(limit=size + 1, offset=offset, project=project_id)
    shown = fitting(notes, size)
    following = offset + len(shown) if len(notes) > len(shown) else None
    return {"results": shown, "nextOffset": following, "problems": notes.problems}


@operation("GET /knowledge/export", shapes.Export)
def export_knowledge(call: Call, project_id: Name | None = None) -> object:
    """All of a project's knowledge, as `cortex memory import` takes it."""
    return call.workspace.knowledge.export(project=project_id)


@operation("GET /notes/{id}", shapes.Note)
def show_note(call: Call, id: Name, project_id: Name | None = None) -> object:
    """One note of any kind, with its direct associations."""
    return call.workspace.memory.show(id, project=call.project(project_id))


@operation("GET /walks/{id}", shapes.Walk)
def show_walk(call: Call, id: Name) -> object:
    """The deeper walk that a search names in `deeper`."""
    return call.walks.read(WALKS + id)


@operation("GET /board", shapes.Board)
def show_board(call: Call, project_id: Name | None = None, mission: Name | None = None) -> object:
    """Every contract, ODM and task, with its status."""
    return call.workspace.missions.board(mission=mission, project=project_id)
