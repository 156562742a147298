"""Brings a header to its schema's spelling, so that people can type it their own way.

Keys and enumerated values may differ in letter case, accents and separators, or be one of the
words that the schema lists under `x-keys` (for a key) or `x-aliases` (for a value). One entry
stands for a list of one, `x-split` lets a string hold several, a number stands for its text, and
an empty value is no value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cortex.documents.header import Header, KeyPath, duplicate_key
from cortex.documents.lists import comma_list, scalar_text, tool_list
from cortex.documents.schemas import schema
from cortex.documents.spelling import fold

_SPLITTERS = {"commas": comma_list, "tools": tool_list}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, slots=True)
class Conformed:
    values: dict[str, Any]
    header: Header
    written: Mapping[KeyPath, KeyPath]
    """Where each value stands in the header, under the user's spelling."""

    def line(self, *path: str | int) -> int:
        while path and path not in self.written:
            path = path[:-1]
        return self.header.line(*self.written.get(path, ()))


def conform(header: Header, schema_name: str) -> Conformed:
    """Raises Unreadable if two keys turn out to be one. The schema is not checked here."""
    walk = _Walk(header)
    values = walk.value(dict(header.fields), _resolved(schema(schema_name), schema_name), (), ())
    return Conformed(values, header, walk.written)


def known_keys(schema_name: str) -> list[str]:
    return list(_resolved(schema(schema_name), schema_name)["properties"])


def choose(text: str, choices: list[str], aliases: Mapping[str, str] | None = None) -> str | None:
    """The choice that the text names, however it is spelt."""
    spellings = {fold(alias): choice for alias, choice in (aliases or {}).items()}
    return (spellings | {fold(choice): choice for choice in choices}).get(fold(text))


def flag(value: object) -> bool | None:
    return _FLAGS.get(scalar_text(value).strip().lower())


def _resolved(rules: Any, owner: str) -> dict[str, Any]:
    """A schema with its `$ref` merged in, noting which file each nested rule comes from."""
    if not isinstance(rules, Mapping):
        return {"$owner": owner}
    owner = rules.get("$owner", owner)
    own = {"$owner": owner, **rules}
    if "properties" in own:
        nested = own["properties"].items()
        own["properties"] = {k: {"$owner": owner, **v} for k, v in nested if isinstance(v, dict)}
    if "$ref" not in own:
        return own
    file, _, pointer = own.pop("$ref").partition("#")
    name = file.removesuffix(".schema.json") or owner
    target: Any = schema(name)
    for part in pointer.split("/")[1:]:
        target = target[part]
    base = _resolved(target, name)
    properties = base.get("properties", {}) | own.get("properties", {})
    return base | own | {"$owner": base["$owner"], "properties": properties}


class _Walk:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.written: dict[KeyPath, KeyPath] = {}

    def value(self, value: Any, rules: dict[str, Any], path: KeyPath, written: KeyPath) -> Any:
        self.written[path] = written
        kinds = rules.get("type", ())
        kinds = (kinds,) if isinstance(kinds, str) else kinds
        if "x-split" in rules and (entries := _SPLITTERS[rules["x-split"]](value)) is not None:
            value = entries
        if isinstance(value, dict):
            return self.mapping(value, rules, path, written)
        if isinstance(value, list) or tuple(kinds) == ("array",):
            item_rules = _resolved(rules.get("items"), rules["$owner"])
            items = value if isinstance(value, list) else [value]
            present = [(n, item) for n, item in enumerate(items) if item is not None or not kinds]
            return [
                self.value(item, item_rules, (*path, position), (*written, n))
                for position, (n, item) in enumerate(present)
            ]
        return _scalar(value, rules, kinds)

    def mapping(
        self, fields: dict[str, Any], rules: dict[str, Any], path: KeyPath, written: KeyPath
    ) -> dict[str, Any]:
        properties = {
            key: _resolved(nested, rules["$owner"])
            for key, nested in rules.get("properties", {}).items()
        }
        others = _resolved(rules.get("additionalProperties"), rules["$owner"])
        aliases = {
            alias: key for key, nested in properties.items() for alias in nested.get("x-keys", ())
        }
        values: dict[str, Any] = {}
        seen: dict[str, str] = {}
        for typed, value in fields.items():
            key = (
                typed if typed in properties else choose(typed, list(properties), aliases) or typed
            )
            if key in seen:
                lines = (self.header.line(*written, name) for name in (seen[key], typed))
                raise duplicate_key(key, *lines)
            seen[key] = typed
            if key not in properties or value is not None:
                nested = properties.get(key, others)
                values[key] = self.value(value, nested, (*path, key), (*written, typed))
        return values


def _scalar(value: Any, rules: dict[str, Any], kinds: tuple[str, ...]) -> Any:
    text = scalar_text(value).strip()
    if "enum" in rules:
        choices = [choice for choice in rules["enum"] if isinstance(choice, str)]
        return choose(text, choices, rules.get("x-aliases")) or value
    if value is None:
        return None
    if "boolean" in kinds and flag(value) is not None:
        return flag(value)
    if {"integer", "number"} & set(kinds) and text.replace(".", "", 1).lstrip("-").isdecimal():
        try:
            return float(text) if "." in text else int(text)
        except ValueError:
            return value
    return text if "string" in kinds else value
