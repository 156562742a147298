"""A snapshot: an annotated tag with a hash of the whole workspace, or the same as one file."""

import base64
import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from cortex.catalogue.file_facts import screen
from cortex.divergence.side import Lesson, Side, history_of, place_of
from cortex.documents.records import (
    FORMAT,
    canonical_json,
    digest,
    read_long_record,
    read_record,
    write_long_record,
    write_record,
)
from cortex.documents.schemas import check_schema
from cortex.documents.text import as_text
from cortex.hosts.registry import DIALECTS
from cortex.jsonable import jsonable
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.releases.ledger import RELEASES, record_paths
from cortex.secrets import REDACTED, redact
from cortex.storage.repository import Repository
from cortex.storage.tree import Entry, Mode, Tree
from cortex.versions.state import State

_TRAILER = re.compile(r"^Cortex-(\w+): *(.*)$", re.MULTILINE)
_FIELDS = ("refname:strip=2", "*objectname", "taggerdate:unix", "contents")

_MOST_COMMITS = 10_000
_BATCH = 1000


@dataclass(frozen=True, slots=True)
class Snapshot:
    name: str
    commit: str
    hash: str
    time: datetime
    message: str
    dialects: tuple[str, ...]
    """Those that the hash covers. A later Cortex may adopt more files from the same commit."""


def state_hash(side: Side, dialects: Collection[str] = DIALECTS) -> str:
    """It owes nothing to ids, paths, versions or times, which all depend on history."""
    outlines = side.state.catalogue.outlines
    covered = (atom for atom in side.atoms.values() if atom.dialect.name in dialects)
    atoms = sorted(_entry(atom, outlines[atom.id].name, dialects) for atom in covered)
    tree = side.state.tree
    unread = (path for path in side.state.catalogue.unread.values() if path in tree.entries)
    form = {
        "atoms": atoms,
        "unreadable": sorted(digest(tree.read(path)) for path in unread),
        "lessons": sorted([each.kind, each.text, each.details] for each in side.lessons.values()),
    }
    return digest(canonical_json(form))


def create_tag(repository: Repository, snapshot: Snapshot) -> None:
    trailers = {
        "Snapshot": snapshot.hash,
        "Format": FORMAT,
        "Workspace": _prefix(repository),
        "Dialects": " ".join(snapshot.dialects),
    }
    text = f"{snapshot.message}\n\n" + "".join(f"Cortex-{k}: {v}\n" for k, v in trailers.items())
    tag = ("tag", "--annotate", "--cleanup=whitespace", "--file=-")
    repository.run(*tag, "--", snapshot.name, snapshot.commit, stdin=text.encode(errors="replace"))


def check_name(repository: Repository, name: str) -> None:
    is_valid = (
        "\0" not in name and repository.ask("check-ref-format", f"refs/tags/{name}") is not None
    )
    if not is_valid or name.startswith("-") or name == "HEAD" or "#" in name:
        hint = "Use letters, digits, dots and hyphens, as in 2027-q1."
        raise Refusal("invalid-value", 422, f'"{name}" cannot be the name of a tag', hint)
    if any(
        repository.ask("show-ref", "--verify", f"refs/{kind}/{name}") for kind in ("tags", "heads")
    ):
        message = f'there is a tag or a branch called "{name}" already'
        raise Refusal(
            "snapshot-exists", 409, message, "Choose another name: a snapshot never moves."
        )


def read_snapshots(repository: Repository) -> Iterator[Snapshot]:
    """This workspace's snapshots, newest first."""
    layout = "".join(f"%({field})%00" for field in _FIELDS)
    listing = repository.run(
        "for-each-ref", "--sort=-taggerdate", f"--format={layout}", "refs/tags"
    )
    prefix = _prefix(repository)
    for row in listing.decode(errors="replace").split("\0\n")[:-1]:
        name, commit, time, text = row.split("\0", 3)
        trailers = dict(_TRAILER.findall(text))
        if commit and "Snapshot" in trailers and trailers.get("Workspace") == prefix:
            if trailers.get("Format") != str(FORMAT):
                message = f'the snapshot "{name}" has a format that this Cortex does not read'
                raise Refusal("format-too-new", 422, message, "Upgrade Cortex.")
            moment = datetime.fromtimestamp(int(time or 0), UTC)
            note = text[: text.rindex("Cortex-Snapshot:")].strip()
            dialects = tuple(trailers.get("Dialects", "").split())
            yield Snapshot(name, commit, trailers["Snapshot"], moment, note, dialects)


def _entry(atom: Atom, name: str, dialects: Collection[str]) -> tuple[str, str, str, list[str]]:
    used = (use.target for use in atom.uses if use.target and use.target.dialect.name in dialects)
    return atom.kind, name, atom.hash, sorted(each.hash for each in used)


def _prefix(repository: Repository) -> str:
    return repository.prefix.rstrip("/") or "."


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
        for file in atom.source.linked or ():
            paths.add(path := tree.follow(atom.source.side_path(file)) or "")
            # No check has looked at a file that is outside the atom's folder.
            for finding in screen(path, as_text(atom.source.read_side_file(file) or b"") or ""):
                if finding.code == "secret" and not side.state.settings.silences("secret", path):
                    raise refusal_for(finding)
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
