"""A snapshot as one file, for a team that cannot reach the repository."""

import base64
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cortex.catalogue.dialects import DIALECTS
from cortex.divergence.ancestry import history_of, place_of
from cortex.divergence.side import Lesson, Side
from cortex.divergence.snapshots import state_hash
from cortex.documents.long_records import read_long_record, write_long_record
from cortex.documents.records import read_record, write_record
from cortex.documents.schemas import check_schema
from cortex.jsonable import jsonable
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.secrets import REDACTED, redact
from cortex.storage.repository import Repository
from cortex.storage.tree import Entry, Mode, Tree
from cortex.versions.places import RELEASES, record_paths
from cortex.versions.state import State

_MOST_COMMITS = 10_000
_BATCH = 1000


@dataclass(frozen=True, slots=True)
class Export:
    side: Side
    hash: str
    dialects: tuple[str, ...]


def write_export(side: Side) -> Iterator[bytes]:
    """It holds the atoms' files, the releases, the lessons and its commits' ids, and no more."""
    catalogue, tree = side.state.catalogue, side.state.tree
    for finding in (f for f in catalogue.findings if f.code == "secret"):
        raise refusal_for(finding)
    for lesson in (each for each in side.lessons.values() if REDACTED in each.text):
        message = f'the note "{lesson.id}" holds a credential'
        raise Refusal("secret", 422, message, "Take it out, and revoke it.")
    paths = {SETTINGS_PATH, *record_paths(tree), *catalogue.unread.values()}
    for atom in side.atoms.values():
        paths |= {atom.path, tree.follow(atom.path) or atom.path}
        paths |= {atom.source.side_path(file) for file in atom.source.side_files}
    present = sorted(paths & tree.entries.keys())
    content = {
        "snapshot": side.name,
        "commit": side.commit,
        "hash": state_hash(side),
        "dialects": list(DIALECTS),
        "pinned": sorted(side.pinned),
        "lessons": jsonable(list(side.lessons.values())),
        "place": place_of(side),
        "history": history_of(side)[:_MOST_COMMITS],
    }
    files = zip(present, tree.read_each(present), strict=True)
    entries = ((path, _packed(path, tree.entries[path].mode, data)) for path, data in files)
    return write_long_record(content, "files", entries)


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(1000).replace(b"\0", b"")
    # The second is how it starts once its keys have been sorted.
    return b'"snapshot"' in opening[:400] or all(
        k in opening for k in (b'"checksum"', b'"dialects"')
    )


def read_export(path: Path, repository: Repository | None) -> Export:
    """`repository` may know the export's commit, and so its ancestors."""
    name = path.name
    if not is_export(path):
        message = f"{name} is not a snapshot that Cortex exported"
        raise Refusal("invalid-value", 422, message, 'Make one with "cortex snapshot export".')
    try:
        record = read_long_record(path, "files")
    except Unreadable as fault:
        hint = fault.hint if fault.code == "format-too-new" else "Ask for a fresh export."
        raise Refusal(fault.code, 422, f"{name}: {fault.message}", hint) from None
    entries = _checked_entries(name, record)
    lessons = {lesson["id"]: Lesson(**lesson) for lesson in record["lessons"]}
    side = Side(
        name,
        State(_ExportedTree(record["files"], entries), repository),
        lessons,
        record["commit"],
        frozenset(record["pinned"]),
        exported_history=tuple(record.get("history", ())),
        exported_place=record.get("place"),
    )
    return Export(side, record["hash"], tuple(record["dialects"]))


class _ExportedTree(Tree):
    def __init__(self, files: Mapping[str, Any], entries: Mapping[str, Entry]) -> None:
        self._files = files
        self._entries = entries

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, path: str) -> bytes:
        packed = self._files[path]
        if "base64" in packed:
            return base64.b64decode(packed["base64"])
        return str(packed.get("text", "")).encode(errors="replace")


def _checked_entries(name: str, record: Mapping[str, Any]) -> dict[str, Entry]:
    """The record is held to its schema with a batch of its files at a time."""

    def check(part: Mapping[str, Any]) -> None:
        for finding in check_schema("snapshot", part, name):
            raise refusal_for(finding)

    is_mapping = isinstance(record.get("files"), Mapping)
    check({**record, "files": {}} if is_mapping else record)
    rest, files = {**record, "history": [], "lessons": []}, iter(record["files"].items())
    entries: dict[str, Entry] = {}
    while batch := dict(islice(files, _BATCH)):
        check({**rest, "files": batch})
        entries |= {path: Entry(Mode(packed["mode"])) for path, packed in batch.items()}
    return entries


def _redacted_release(data: bytes) -> bytes:
    """A record is never edited, so a credential that was once released is still in it."""
    with contextlib.suppress(Unreadable, KeyError):
        record = read_record(data)
        source = record["source"] and redact(record["source"], record["path"])
        # A reason may quote a part of one that is in the release before.
        reasons = [reason | {"message": ""} for reason in record["reasons"]]
        return write_record(record | {"source": source, "reasons": reasons})
    return data


def _packed(path: str, mode: Mode, data: bytes | Unreadable) -> dict[str, str]:
    if isinstance(data, Unreadable):
        raise data.refusal(path)
    if path.startswith(RELEASES):
        data = _redacted_release(data)
    try:
        return {"mode": mode.value, "text": data.decode()}
    except UnicodeDecodeError:
        return {"mode": mode.value, "base64": base64.b64encode(data).decode()}
