"""Checks values against the JSON Schemas that ship with Cortex, and words the faults.

`accepts` says quickly that a value is valid, so that jsonschema is needed only to word a fault.
Every command checks cortex.yml, and importing even jsonschema-rs would add a twentieth to a warm
`validate`. It knows the keywords of Cortex's own schemas, and a test holds it to jsonschema.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from cortex.documents.spelling import did_you_mean
from cortex.layout import shipped
from cortex.problems import Finding, error
from cortex.secrets import redact

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError


Find = Callable[[str, str], tuple[Any, str]]
"""Given a `$ref` and the name of the schema that has it, gives its target and that one's name."""
# Each has the type that it concerns, and what breaks it.
_LIMITS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "minLength": ("string", lambda value, least: len(value) < least),
    "maxLength": ("string", lambda value, most: len(value) > most),
    "pattern": ("string", lambda value, pattern: not re.search(pattern, value)),
    "minItems": ("array", lambda value, least: len(value) < least),
    "required": ("object", lambda value, keys: any(key not in value for key in keys)),
    "minimum": ("number", lambda value, least: value < least),
    "maximum": ("number", lambda value, most: value > most),
    "exclusiveMinimum": ("number", lambda value, bound: value <= bound),
}
_IDLE = frozenset({"$schema", "$id", "$defs", "title", "description", "then", "else"})
_SCALARS = (str, int, float, type(None))
_JSON = (*_SCALARS, list, dict)

_TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a mapping",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "null": "empty",
}


_TYPES: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: isinstance(value, str),
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "boolean": lambda value: isinstance(value, bool),
    "null": lambda value: value is None,
    "number": lambda value: _is_number(value),
    "integer": lambda value: _is_number(value) and (isinstance(value, int) or value.is_integer()),
}


class _Unsure(Exception):
    """A keyword or a value that is left to jsonschema."""


def accepts(rules: Any, name: str, value: object, find: Find) -> bool:
    """True only if the value is valid. False if it is not, or if that is not certain."""
    try:
        return _fits(rules, value, name, find)
    except (_Unsure, RecursionError):
        return False


def _fits(rules: Any, value: Any, name: str, find: Find) -> bool:
    if isinstance(rules, bool):
        return rules
    if not isinstance(value, _JSON):
        raise _Unsure
    for keyword, given in rules.items():
        if keyword in _IDLE or keyword.startswith("x-"):
            continue
        if limit := _LIMITS.get(keyword):
            if _TYPES[limit[0]](value) and limit[1](value, given):
                return False
        elif not _holds(keyword, rules, value, name, find):
            return False
    return True


def _holds(keyword: str, rules: Any, value: Any, name: str, find: Find) -> bool:
    given = rules[keyword]
    match keyword:
        case "type":
            kinds = (given,) if isinstance(given, str) else given
            return any(_TYPES[kind](value) for kind in kinds)
        case "enum" | "const":
            return any(_is_same(value, each) for each in (given if keyword == "enum" else [given]))
        case "properties":
            members = value.items() if isinstance(value, dict) else ()
            return all(_fits(given[k], each, name, find) for k, each in members if k in given)
        case "additionalProperties":
            members = value.items() if isinstance(value, dict) else ()
            known = rules.get("properties", ())
            return all(_fits(given, each, name, find) for k, each in members if k not in known)
        case "items":
            return not isinstance(value, list) or all(_fits(given, v, name, find) for v in value)
        case "$ref":
            target, owner = find(given, name)
            return _fits(target, value, owner, find)
        case "if":
            branch = "then" if _fits(given, value, name, find) else "else"
            return _fits(rules.get(branch, True), value, name, find)
        case "allOf" | "anyOf" | "oneOf":
            count = sum(_fits(each, value, name, find) for each in given)
            return {"allOf": count == len(given), "anyOf": count > 0, "oneOf": count == 1}[keyword]
    raise _Unsure


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_same(value: object, choice: object) -> bool:
    """In JSON, true is not 1."""
    if not isinstance(choice, _SCALARS):
        raise _Unsure
    return value == choice and isinstance(value, bool) == isinstance(choice, bool)


@cache
def schema(name: str) -> Mapping[str, Any]:
    text = shipped(f"schemas/{name}.schema.json").read_text(encoding="utf-8")
    loaded: Mapping[str, Any] = json.loads(text)
    return loaded


@cache
def referred(reference: str, owner: str) -> tuple[Any, str]:
    """What a `$ref` in the schema `owner` points to, and the name of the schema that holds that."""
    file, _, pointer = reference.partition("#")
    name = file.removesuffix(".schema.json") or owner
    target: Any = schema(name)
    for part in pointer.split("/")[1:]:
        target = target[part]
    return target, name


def _faults(name: str, value: object) -> Iterable["ValidationError"]:
    is_valid = accepts(schema(name), name, value, referred)
    return () if is_valid else _validator(name).iter_errors(value)


@cache
def _validator(name: str) -> "Draft202012Validator":
    # Imported here, because it takes longer than the rest of many a command.
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    @cache
    def retrieve(uri: str) -> Resource[Any]:
        return Resource.from_contents(schema(uri.removesuffix(".schema.json")))

    registry: Registry[Any] = Registry(retrieve=retrieve)  # type: ignore[call-arg]
    return Draft202012Validator(schema(name), registry=registry)


def check_schema(
    name: str, value: object, path: str, line: Callable[..., int] = lambda *_: 1
) -> list[Finding]:
    """Every fault of `value`. `line` gives the line of a key path, as `Header.line` does."""
    findings = []
    for fault in _faults(name, value):
        for code, where, message, hint in _describe(fault):
            findings.append(error(code, message, path, line(*where), hint))
    return list(dict.fromkeys(findings))


def faulty_keys(name: str, value: Mapping[str, Any]) -> set[str | int]:
    """The top-level keys whose values break the schema."""
    return {fault.absolute_path[0] for fault in _faults(name, value) if fault.absolute_path}


def _describe(fault: "ValidationError") -> Iterator[tuple[str, tuple[str | int, ...], str, str]]:
    where = tuple(fault.absolute_path)
    name = '"' + ".".join(str(part) for part in where if isinstance(part, str)) + '"'
    subject = f"an entry of {name}" if where and isinstance(where[-1], int) else name
    rules: Any = fault.schema
    expected: Any = fault.validator_value
    instance: Any = fault.instance
    about = rules.get("description", "") if isinstance(rules, dict) else ""
    shown = redact(json.dumps(instance, ensure_ascii=False, default=str))[:60]
    match fault.validator:
        case "required":
            for key in (key for key in expected if key not in instance):
                meaning = rules.get("properties", {}).get(key, {})
                detail = meaning.get("description", "") if isinstance(meaning, dict) else ""
                place = f" from {subject}" if where else ""
                hint = f'Add "{key}". {detail}'.strip()
                yield "missing-field", where, f'"{key}" is missing{place}', hint
        case "additionalProperties":
            known = rules.get("properties", {})
            for key in (key for key in instance if key not in known):
                hint = did_you_mean(key, known, f"The keys here are: {', '.join(known)}.")
                yield "unknown-key", (*where, key), f'"{key}" is not a known key', hint
        case "enum":
            choices = [str(choice) for choice in expected]
            hint = f"{did_you_mean(str(instance), choices)} Use one of: {', '.join(choices)}."
            yield "invalid-value", where, f"{subject} cannot be {shown}", hint.strip()
        case "type":
            kinds = [expected] if isinstance(expected, str) else expected
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in kinds)
            quote = isinstance(instance, dict) and "string" in kinds
            hint = "If it is text with a colon in it, put it in quotes." if quote else about
            yield "invalid-value", where, f"{subject} must be {wanted}, not {shown}", hint
        case "minLength" | "minItems" if not instance:
            yield "invalid-value", where, f"{subject} is empty", about or "Fill it in."
        case "maxLength":
            yield "invalid-value", where, f"{subject} is over {expected} characters", "Shorten it."
        case "pattern" | "anyOf" | "oneOf" | "not" | "const":
            yield "invalid-value", where, f"{subject} cannot be {shown}", about
        case _:
            yield "invalid-value", where, f"{subject}: {fault.message[:200]}", about
