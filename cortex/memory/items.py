"""Notes and events as the search indexes hold them. A file that is at fault has an empty id."""

from collections.abc import Iterator

from cortex.documents.schemas import schema
from cortex.memory.events import read_event
from cortex.memory.files import read_note
from cortex.memory.note import Note
from cortex.memory.places import events_folder, linked_path, notes_folder
from cortex.problems import Finding, Unreadable, error
from cortex.search import Item

FAULT_KEY = "fault"


def note_item(project: str, name: str, data: bytes) -> Item:
    note, findings = read_note(f"{notes_folder(project)}/{name}", data)
    if note is None:
        return _faulty(findings[0])
    return Item(
        id=note.id,
        text="\n".join([note.content, *_own_texts(note)]),
        title=note.title or "",
        author=note.agent_id or "",
        time=note.created_at.timestamp() if "createdAt" in note.fields else None,
        thread=note.session_id or "",
        payload=note.fields,
        keys=(id_key(note.id), *(file_key(linked_path(file) or "") for file in note.files)),
        detail=" ".join([*note.tags, *note.files]),
    )


def event_item(project: str, name: str, data: bytes) -> Item:
    path = f"{events_folder(project)}/{name}"
    try:
        event = read_event(path, data)
    except Unreadable as fault:
        return _faulty(fault.finding(path))
    return Item(event.id, "", payload=event.to_json())


def fault_of(item: Item) -> Finding:
    return error(*item.payload)


def id_key(identifier: str) -> str:
    return f"id:{identifier}"


def file_key(path: str) -> str:
    return f"file:{path}"


def _faulty(finding: Finding) -> Item:
    parts = [finding.code, finding.message, finding.path, finding.line, finding.hint]
    return Item("", "", payload=parts, keys=(FAULT_KEY,))


def _own_texts(note: Note) -> Iterator[str]:
    """What the kind's own fields say in words: a workaround is as worth finding as its blocker."""
    for key, rules in schema(note.kind.schema_name)["properties"].items():
        value = None if "enum" in rules else note.fields.get(key)
        for entry in value if isinstance(value, list) else [value]:
            parts = entry.values() if isinstance(entry, dict) else [entry]
            yield from (part for part in parts if isinstance(part, str))
