"""The shapes of results, their pages, and their JSON Schemas."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, RootModel

from cortex.jsonable import camel_case, jsonable

PAGE = 20
LARGEST_PAGE = 100
# Claude Code puts a result of over 50,000 characters or 25,000 tokens in a file. Bytes bound both.
PAGE_BYTES = 45_000


def compact_json(data: object) -> str:
    """Half a character, which UTF-8 cannot hold, is written as its escape."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def json_bytes(data: object) -> int:
    return len(compact_json(data).encode())


def fitting(items: Sequence[object], limit: int, room: int = PAGE_BYTES) -> list[Any]:
    """The first items, as JSON data: those that a list has room for, and never none of some."""
    taken: list[Any] = []
    for item in map(jsonable, items[: min(limit, LARGEST_PAGE)]):
        room -= json_bytes(item) + len("," if taken else "[]")
        if taken and room < 0:
            break
        taken.append(item)
    return taken


def page(
    items: Sequence[object], limit: int, offset: int, key: str = "results", room: int = PAGE_BYTES
) -> dict[str, Any]:
    shown = fitting(items[offset:], limit, room)
    end = offset + len(shown)
    return {key: shown, "total": len(items), "nextOffset": end if end < len(items) else None}


class Shape(BaseModel):
    model_config = ConfigDict(extra="allow", alias_generator=camel_case)


class Identified(Shape):
    id: str


class Paged(Shape):
    next_offset: int | None = None


class Listing(Paged):
    results: list[Identified]


class Note(Identified):
    content: str


class Hit(Note):
    score: float


class Hits(Paged):
    results: list[Hit]


class Walk(Shape):
    results: list[Hit]


class NotesByPath(RootModel[dict[str, list[Note]]]):
    pass


class Export(RootModel[list[Note]]):
    pass


class Session(Shape):
    session_id: str = Field(alias="session_id")


class Reflection(Shape):
    stale: list[Note]
    recent: list[Note]
    weakly_linked: list[Note]
    near_duplicates: list[dict[str, Any]]


class Atom(Identified):
    markdown: str
    content_hash: str


class Profile(Identified):
    text: str
    governance: list[Identified]


class Change(Identified):
    level: str


class Changes(Paged):
    changes: list[Change]


class Powers(Paged):
    powers: list[dict[str, Any]]


class Proposal(Identified):
    path: str
    changes: list[Change]


class Pin(Identified):
    state: str


class Drift(Paged):
    instances: list[Pin]


class Subject(Identified):
    status: str


class Board(Shape):
    missions: list[Subject]
    odms: list[Subject]
    tasks: list[Subject]


class Advice(Shape):
    task: dict[str, Any]
    prediction: dict[str, Any]


class Refused(Shape):
    code: str
    status: int
    message: str
    hint: str


class Failure(Shape):
    error: Refused


def compact_schema(model: type[BaseModel], nullable: bool) -> dict[str, Any]:
    """With no reference and no title. Unless `nullable`, an optional value is just left out."""
    whole = model.model_json_schema()
    definitions = whole.pop("$defs", {})

    def compact(node: dict[str, Any]) -> dict[str, Any]:
        node = {**definitions.get(node.get("$ref", "").rpartition("/")[2], {}), **node}
        if choices := node.pop("anyOf", None):
            (only,) = (compact(choice) for choice in choices if choice != {"type": "null"})
            node |= only | ({"type": [only["type"], "null"]} if nullable else {})
        if "properties" in node:
            node["properties"] = {key: compact(each) for key, each in node["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = compact(node[key])
        idle = {"title", "$ref"} | {key for key in ("default", "items") if not node.get(key)}
        idle |= {"additionalProperties"} if node.get("additionalProperties") is True else set()
        return {key: value for key, value in node.items() if key not in idle}

    return compact(whole)
