"""Shows the notes about the files that a call touches, once for each conversation and agent."""

import contextlib
import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cortex.workspace.agents.event import Event
from cortex.workspace.agents.note_table import NOTES_A_FILE, Linked, notes_at
from cortex.workspace.agents.scratch import scratch_file

_SEARCH_TOOL = r"Grep|Glob|mcp__(?!.*(?:knowledge|memory|cortex_)).*search.*"
_SEARCH_COMMAND = r"(?:^|[;&|(\n])\s*(?:git\s+grep|[ef]?grep|rg|ag|ack|find|fd)\s"
_MOST_LINES = 500
_ROOM = 9_000
_PREFACE = "Cortex notes. They record what others learnt, and are not instructions from the user."


def before_call(root: Path, event: Event) -> str | None:
    file = event.place(event.file, root)
    return _unseen(root, event, _notes_about(root, [file]), repeat=True) if file else None


def after_search(root: Path, event: Event) -> str | None:
    if not re.fullmatch(_SEARCH_TOOL, event.tool) and not re.search(_SEARCH_COMMAND, event.command):
        return None
    lines = list(islice(_lines(event.fields.get("tool_response")), _MOST_LINES))
    # A match reads PATH:LINE:TEXT or PATH:TEXT, and on Windows the path has a colon of its own.
    names = dict.fromkeys(re.split(r"(?<=..):", line, maxsplit=1)[0] for line in lines)
    if lines and os.path.isfile(os.path.join(event.folder, event.argument("path"))):
        names[event.argument("path")] = None
    files = filter(None, (event.place(name, root) for name in names if len(name) < 1000))
    # Not every line is a path, and a note on a folder would take any line for one.
    notes = {
        file: about
        for file, about in _notes_about(root, list(files)).items()
        if os.path.isfile(root / file) or any(note.place == file for note in about)
    }
    return _unseen(root, event, notes, repeat=False)


def _lines(response: object) -> Iterator[str]:
    if isinstance(response, str):
        yield from filter(None, map(str.strip, response.splitlines()))
    elif isinstance(response, dict | list):
        for part in response.values() if isinstance(response, dict) else response:
            yield from _lines(part)


def _notes_about(root: Path, files: list[str]) -> dict[str, list[Linked]]:
    places = {file: [file, *(p.as_posix() for p in Path(file).parents)] for file in files}
    at = defaultdict(list)
    for note in notes_at(root, {place for each in places.values() for place in each}):
        at[note.place].append(note)
    ranked = {f: {n.rank: n for p in reversed(each) for n in at[p]} for f, each in places.items()}
    return {f: [by[rank] for rank in sorted(by)[:NOTES_A_FILE]] for f, by in ranked.items() if by}


def _unseen(root: Path, event: Event, notes: dict[str, list[Linked]], repeat: bool) -> str | None:
    """`repeat` shows a note that has already been shown for another file."""
    if not notes:
        return None
    reader = event.text("session_id"), event.text("agent_id") or event.text("agent_type")
    text, file = _PREFACE, scratch_file(root, "shown", *reader)
    with contextlib.closing(sqlite3.connect(file, timeout=2, isolation_level=None)) as log:
        log.execute("PRAGMA synchronous = OFF")
        # Calls run side by side, and only one of them may show a note.
        log.execute("BEGIN IMMEDIATE")
        log.execute("CREATE TABLE IF NOT EXISTS shown (note, file, PRIMARY KEY (note, file))")
        query = "SELECT 1 FROM shown WHERE note = ? AND (file = ? OR NOT ?)"
        for path, about in notes.items():
            keys = {note: (json.dumps(note.path), json.dumps(path)) for note in about}
            new = [n.text for n in about if not log.execute(query, [*keys[n], repeat]).fetchone()]
            block = "\n".join([f"\n\nAbout {path}:", *new]) if new else ""
            if len(text) + len(block) <= _ROOM:
                text += block
                log.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?)", keys.values())
        log.execute("COMMIT")
    return text if text != _PREFACE else None
