"""Notes in words for an agent, and the brief that a conversation starts with."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from cortex.agent_hook.note_table import notes_to_brief
from cortex.memory.freshness import Checkout, freshness_of, remarks
from cortex.memory.note import Note, note_text
from cortex.memory.selection import BriefNotes, brief_notes
from cortex.storage.head import head_mark

_BRANCH = "ref: refs/heads/"
_ROOM = 9_000


def brief(root: Path, agent: str | None, project: str | None, is_gated: bool) -> str:
    opening = (
        "This is a Cortex workspace. Before you begin a task, run cortex_knowledge_search and"
        f" cortex_memory_search on it{'; edits are refused until both have run' * is_gated}."
        " The user can start a session with /cs, and save its summary with /ce."
    )
    wanted = (each for each in briefs(root, agent).items() if project in (None, each[0]))
    parts = [part for each in wanted for part in _parts(*each)]
    # Each part has its share, so that long summaries cannot crowd the blockers out.
    room = _ROOM // max(1, len(parts))
    checkout = Checkout(root)
    blocks = [[title, *_lines(checkout, notes, room)] for title, notes in parts]
    is_crowded = sum(len(line) + 1 for lines in blocks for line in lines) > _ROOM
    shown = (_within(room, lines) if is_crowded else lines for lines in blocks)
    return "\n\n".join([opening, *map("\n".join, shown)])


def _lines(checkout: Checkout, notes: list[Note], room: int) -> Iterator[str]:
    for note, files in zip(notes, checkout.linked([n.anchors for n in notes]), strict=True):
        text = note_text(note, max(80, room // len(notes) - 160))
        yield " ".join([text, *remarks(freshness_of(files))])


def _within(room: int, lines: list[str]) -> list[str]:
    """The title, the first note, and as many more as fit."""
    ends = accumulate(len(line) + 1 for line in lines)
    kept = max(2, sum(end <= room for end in ends))
    return lines if kept == len(lines) else [*lines[:kept], f"- and {len(lines) - kept} more"]


def briefs(root: Path, agent: str | None) -> dict[str, BriefNotes]:
    """By project, for the branch that is checked out."""
    head = (head_mark(root) or ["", ""])[1]
    branch = head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else None
    projects, now = defaultdict(list), datetime.now(UTC)
    for project, path, fields, undated in notes_to_brief(root):
        projects[project].append(Note(project, path, fields, datetime.fromisoformat(undated)))
    return {each: brief_notes(projects[each], agent, branch, now) for each in sorted(projects)}


def _parts(project: str, found: BriefNotes) -> Iterator[tuple[str, list[Note]]]:
    for title, notes in (
        ("Identity", found.identity),
        ("Last summaries", found.summaries),
        (f"Open blockers ({found.open_blockers})", found.blockers),
        ("Conventions", found.conventions),
        ("Decisions", found.decisions),
    ):
        if notes:
            yield f"{title} in the project {project}:", notes
