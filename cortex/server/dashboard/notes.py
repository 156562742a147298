"""Notes of every kind: searching them, reading one, writing one, and saying whether it holds."""

from typing import Any
from urllib.parse import quote, urlencode

from cortex.catalogue.projects import DEFAULT_PROJECT
from cortex.documents.schemas import schema
from cortex.memory.note import Kind
from cortex.memory.views import NoteView, Results
from cortex.problems import Refusal
from cortex.publish.index_pages import project_label
from cortex.publish.note_pages import KINDS, Row, note_values
from cortex.publish.page import Page
from cortex.server import shapes
from cortex.server.calls import Call
from cortex.server.dashboard.visit import Visit
from cortex.server.operation import Effect, Name, operation

_PAGE = 25


def note_folder(project: str, identifier: str) -> str:
    return f"notes/{project}/{quote(identifier, safe='')}/"


def _row(view: NoteView) -> Row:
    folder = note_folder(view.note.project, view.id)
    return Row(view.note, folder, view.linked_files, view.deprecated)


def notes_page(visit: Visit) -> Page:
    first = visit.projects[0].id if visit.projects else DEFAULT_PROJECT
    project, query = visit.query.get("project") or first, visit.query.get("q", "").strip()
    number = visit.query.get("page", "1")
    if not (number.isascii() and number.isdigit() and len(number) < 7 and int(number)):
        message = f'there is no page "{number}"'
        raise Refusal("invalid-value", 422, message, "Leave it out of the address.")
    end = int(number) * _PAGE
    found = _found(visit, project, query, end + 1)

    def page(step: int) -> str:
        return "?" + urlencode({**visit.query, "page": int(number) + step})

    values = {
        "projects": visit.projects,
        "chosen": project,
        "is_active": visit.is_active(project),
        "query": visit.query,
        "kinds": KINDS,
        "found": found,
        "rows": list(map(_row, found[end - _PAGE : end])),
        "earlier": page(-1) if end > _PAGE else None,
        "later": page(1) if len(found) > end else None,
    }
    title = f"Notes: {project_label(visit.site, project)}"
    return Page("knowledge/", title, "live/notes.html", lambda: values)


def _found(visit: Visit, project: str, query: str, limit: int) -> Results[NoteView]:
    """The best first, or without a query the newest. Memory is every kind but knowledge."""
    memory, kind = visit.workspace.memory, visit.query.get("kind")
    scope: dict[str, Any] = {"project": project, "include_archived": "archived" in visit.query}
    kinds = [kind] if kind else [None, Kind.KNOWLEDGE]
    if not query:
        lists = [memory.list(limit=limit, kind=each, **scope) for each in kinds]
        views = (view for each in lists for view in each)
        newest = sorted(views, key=lambda view: (view.note.created_at, view.id), reverse=True)
        return Results(newest, lists[0].problems)
    answers = [memory.search(query, limit, associations=False, kind=k, **scope) for k in kinds]
    hits = {hit.id: hit for each in answers for hit in each}.values()
    best = sorted(hits, key=lambda hit: -hit.score)
    return Results(best, answers[0].problems, notice=answers[0].notice)


def note_page(visit: Visit, project: str, id: str) -> Page:
    view = visit.workspace.memory.show(id, project=project)
    row, successor = _row(view), view.note.fields.get("supersededBy")
    values = {
        **note_values(visit.site, row, view.note.fields),
        "view": view,
        "section_name": "Notes",
        "project": project_label(visit.site, project),
        "is_active": visit.is_active(project),
        "successor": successor and {"title": successor, "folder": note_folder(project, successor)},
        "folder_of": lambda other: note_folder(project, other),
    }
    return Page("knowledge/", row.title, "live/note.html", lambda: values)


def new_note_page(visit: Visit, project: str) -> Page:
    # This refuses a project that is not there, before anything is typed.
    visit.workspace.memory.list(limit=1, project=project)
    values = {
        "project": project_label(visit.site, project),
        "categories": schema("note")["properties"]["category"]["enum"],
    }
    return Page("knowledge/", "New note", "live/new-note.html", lambda: values)


@operation("POST", shapes.Identified, Effect.ADDS, actor="actor")
def store(
    call: Call,
    project: Name,
    title: str,
    content: str,
    category: str,
    tags: str = "",
    files: str = "",
    actor: Name | None = None,
) -> object:
    """A form has its lists as text with commas."""
    stored = call.workspace.knowledge.store(
        content,
        title=title,
        category=category,
        tags=_split(tags),
        files=_split(files),
        project=project,
    )
    return {"then": note_folder(project, stored.id)}


@operation("POST", shapes.Identified, Effect.ADDS, actor="actor")
def review(call: Call, project: Name, id: Name, holds: bool, actor: Name | None = None) -> object:
    memory = call.workspace.memory
    return (memory.confirm if holds else memory.retire)(id, project=project)


def _split(text: str) -> list[str]:
    return [word for each in text.split(",") if (word := each.strip())]
