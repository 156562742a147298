"""Turns results into the plain data that every door serves as JSON."""

import dataclasses
from collections.abc import Mapping
from datetime import UTC, date, datetime
from enum import Enum
from pathlib import PurePath
from typing import Any


def jsonable(value: object) -> Any:
    """Dataclass fields get camelCase keys, unless the class has a `to_json` of its own.

    A field declared with `repr=False` is for Python callers, and is left out.
    """
    if isinstance(found := outermost(value), dict):
        return {key: jsonable(item) for key, item in found.items()}
    return list(map(jsonable, found)) if isinstance(found, list) else found


def outermost(value: object) -> Any:
    """As `jsonable`, but what a list or a mapping holds is left as it is."""
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "to_json"):
        return outermost(value.to_json())
    if dataclasses.is_dataclass(value):
        shown = (field.name for field in dataclasses.fields(value) if field.repr)
        return {camel_case(name): getattr(value, name) for name in shown}
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(jsonable(item) for item in value)
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, date | PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def timestamp(moment: datetime) -> str:
    """A moment as records store it: UTC, to the second."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
