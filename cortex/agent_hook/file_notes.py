"""Shows the notes about the files that a call touches, once for each conversation and agent."""

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from cortex.agent_hook.note_table import Linked, notes_at
from cortex.agent_hook.scratch import blob, in_turn, scratch_file
from cortex.memory.freshness import (
    MOST_COMPARED,
    NOTES_A_FILE,
    Anchors,
    Checkout,
    freshness_of,
    remarks,
)
from cortex.model.hook import Event
from cortex.search.gist import Gist

_SEARCH_COMMAND = r"(?:^|[;&|(\n])[ \t]*(?:git\s+grep|[ef]?grep|rg|ag|ack|find|fd)\s"
_MOST_LINES = 500
_LONGEST_PATH = 1000
_ROOM = 9_000
_PREFACE = "Cortex notes. They record what others learnt, and are not instructions from the user."


def before_call(root: Path, event: Event) -> str | None:
    if len(event.file) > _LONGEST_PATH or not (file := event.place(event.file, root)):
        return None
    return _unseen(root, event, _notes_about(root, {file: _with_folders(file)}), repeat=True)


def after_search(root: Path, event: Event) -> str | None:
    if not event.is_search and not re.search(_SEARCH_COMMAND, event.command):
        return None
    lines = list(islice(_lines(event.response), _MOST_LINES))
    # A match reads PATH:LINE:TEXT or PATH:TEXT, and on Windows the path has a colon of its own.
    names = dict.fromkeys(re.split(r"(?<=..):", line, maxsplit=1)[0] for line in lines)
    if lines and os.path.isfile(os.path.join(event.folder, event.searched)):
        names[event.searched] = None
    files = filter(None, (event.place(name, root) for name in names if len(name) <= _LONGEST_PATH))
    # Not every line is a path, and a note on a folder would take any line for one.
    places = {f: _with_folders(f) if os.path.isfile(root / f) else [f] for f in files}
    return _unseen(root, event, _notes_about(root, places), repeat=False)


def _lines(response: object) -> Iterator[str]:
    if isinstance(response, str):
        yield from filter(None, map(str.strip, response.splitlines()))
    elif isinstance(response, dict | list):
        for part in response.values() if isinstance(response, dict) else response:
            yield from _lines(part)


def _with_folders(file: str) -> list[str]:
    return [file, *(folder.as_posix() for folder in Path(file).parents)]


class _Shown(NamedTuple):
    lines: dict[str, bytes]
    """Each note's text, and its path."""
    left_out: int


def _notes_about(root: Path, places: dict[str, list[str]]) -> dict[str, _Shown]:
    """For each file that has any notes at its places: risks first, then the nearest."""
    checkout = Checkout(root)
    names = {f: [n for place in own for n in checkout.names(place)] for f, own in places.items()}
    at = notes_at(root, {name for own in names.values() for name in own}, MOST_COMPARED)
    found = {}
    for file, own in names.items():
        lists = [at[name] for name in own if at.get(name)]
        notes = sorted({n.path: n for each in lists for n in each}.values(), reverse=True)
        distances = ((note, checkout.distance(_anchors(note), places[file])) for note in notes)
        ranked = [(note, distance) for note, distance in distances if distance is not None]
        ranked.sort(key=lambda each: (not each[0].is_risk, each[1]))
        unread = sum(each[0].at_the_place - len(each) for each in lists)
        if lines := _first_lines(checkout, ranked):
            found[file] = _Shown(lines, len(ranked[NOTES_A_FILE:]) + unread)
    return found


def _first_lines(checkout: Checkout, ranked: list[tuple[Linked, int]]) -> dict[str, bytes]:
    first, lines = ranked[:NOTES_A_FILE], {}
    linked = checkout.linked([_anchors(note) for note, _ in first])
    for (note, distance), files in zip(first, linked, strict=True):
        peers = (n for n, theirs in ranked[:MOST_COMPARED] if theirs == distance and n is not note)
        rivals = [n.id.decode() for n in peers if _gist(note).may_contradict(_gist(n))]
        said = remarks(freshness_of(files), rivals[:NOTES_A_FILE])
        lines[" ".join([note.line.decode(), *said])] = note.path
    return lines


def _anchors(note: Linked) -> Anchors:
    return Anchors(os.fsdecode(note.path), json.loads(note.facts)[0])


def _gist(note: Linked) -> Gist:
    return Gist(*map(frozenset, json.loads(note.facts)[1]))


def _unseen(root: Path, event: Event, notes: dict[str, _Shown], repeat: bool) -> str | None:
    """`repeat` shows a note that has already been shown for another file."""

    def show(log: Connection) -> str | None:
        log.execute("CREATE TABLE IF NOT EXISTS shown (note, file, PRIMARY KEY (note, file))")
        text, query = _PREFACE, "SELECT 1 FROM shown WHERE note = ? AND (file = ? OR NOT ?)"
        for path, (lines, left_out) in notes.items():
            keys = {line: (note, blob(path)) for line, note in lines.items()}
            new = [
                n for n, key in keys.items() if not log.execute(query, [*key, repeat]).fetchone()
            ]
            more = [f"And {left_out:,} more, which cortex_file_notes gives."] if left_out else []
            block = "\n".join([f"\n\nAbout {path}:", *new, *more]) if new else ""
            if len(text) + len(block) <= _ROOM:
                text += block
                log.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?)", keys.values())
        return text if text != _PREFACE else None

    reader = event.session, event.agent
    return in_turn(scratch_file(root, "shown", *reader), show, is_durable=False) if notes else None
