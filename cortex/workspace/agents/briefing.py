"""Notes in words for an agent, and the brief. This is the hook's slow side: it reads every note."""

from collections.abc import Iterator
from pathlib import Path

from cortex.catalogue.projects import ProjectStatus
from cortex.memory.kinds import Tier
from cortex.memory.note import Note
from cortex.problems import Refusal
from cortex.storage.head import head_mark
from cortex.workspace.context import Context
from cortex.workspace.memory.sessions import Sessions
from cortex.workspace.memory.shelf import Shelf, newest_first
from cortex.workspace.projects import Projects, project_ids

_EXCERPT = 1_500
_BRANCH = "ref: refs/heads/"
_ROOM = 9_000


def current_notes(root: Path) -> list[Note]:
    """Those of every project that are about a file, newest first."""
    context, notes = Context(root), []
    for project in _live_projects(context):
        shelf = Shelf(context, project)
        linked = (
            shelf.note(name, item)
            for name, item in shelf.snapshot.items.items()
            if item.id and item.payload.get("files")
        )
        notes += [
            n for n in linked if n.tier is not Tier.ARCHIVE and not n.is_deprecated(shelf.now)
        ]
    return newest_first(notes)


def note_text(note: Note, most: int = _EXCERPT) -> str:
    titled = note.title and note.title != note.content
    words = " ".join((f"{note.title}: {note.content}" if titled else note.content).split())
    excerpt = words if len(words) <= most else f"{words[:most]}…"
    return f"- {excerpt} ({note.created_at.date()}, {note.path})"


def brief(root: Path, agent: str | None, project: str | None, is_gated: bool) -> str:
    context = Context(root)
    opening = (
        "This is a Cortex workspace. Before you begin a task, run cortex_knowledge_search and"
        f" cortex_memory_search on it{'; edits are refused until both have run' * is_gated}."
        " The user can start a session with /cs, and save its summary with /ce."
    )
    head = (head_mark(root) or ["", ""])[1]
    branch = head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else None
    projects = [project] if project else _live_projects(context)
    parts = [part for each in projects for part in _parts(context, each, agent, branch)]
    # Each part has its share, so that long summaries cannot crowd the blockers out.
    room = _ROOM // max(1, len(parts))
    blocks = (
        "\n".join([title, *(note_text(n, max(80, room // len(notes) - 160)) for n in notes)])
        for title, notes in parts
    )
    return "\n\n".join([opening, *blocks])


def _parts(
    context: Context, project: str, agent: str | None, branch: str | None
) -> Iterator[tuple[str, list[Note]]]:
    found = Sessions(context).brief(agent, branch=branch, project=project)
    for title, views in (
        ("Identity", found.identity),
        ("Last summaries", found.summaries),
        (f"Open blockers ({found.open_blockers})", found.blockers),
    ):
        if views:
            yield f"{title} in the project {project}:", [view.note for view in views]


def _live_projects(context: Context) -> list[str]:
    def is_live(project: str) -> bool:
        try:
            return Projects(context).show(project).status is not ProjectStatus.ARCHIVED
        except Refusal:
            return False

    return list(filter(is_live, project_ids(context) or ["default"]))
