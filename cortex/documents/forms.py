"""Reads what a person or a program submits, as a file or a mapping, against its schema."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cortex.documents.document import Syntax, parse_document
from cortex.documents.header import MAX_DEPTH, Header, KeyPath, too_deep
from cortex.documents.schemas import check_schema, schema
from cortex.documents.spelling import closest, counted
from cortex.documents.text import decode_document
from cortex.documents.vocabulary import Conformed, conform
from cortex.jsonable import jsonable
from cortex.limits import DOCUMENT
from cortex.problems import Finding, Refusal, Unreadable, error, in_order

Submission = Mapping[str, Any] | str | os.PathLike[str] | bytes
"""The values themselves, the path of a YAML, JSON or Markdown file, or such a file's content."""

_NEAR_MISS = 0.82
_CODE_BLOCK = re.compile(r"(\s*)```\w*+(.*[\r\n])```\s*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Form:
    name: str
    """The file that it came from, or "" for a mapping."""
    conformed: Conformed
    body: str = ""

    @property
    def values(self) -> dict[str, Any]:
        return self.conformed.values


def read_form(submission: Submission, schema_name: str) -> Form:
    """Raises one Refusal, which holds every fault as `problems`."""
    name = ""
    try:
        if isinstance(submission, bytes | str | os.PathLike):
            name = "<input>" if isinstance(submission, bytes) else os.fspath(submission)
            header, body = _parsed(submission if isinstance(submission, bytes) else _read(name))
        elif isinstance(submission, Mapping):
            header, body = Header(_plain(submission, 0)), ""
        else:
            message = f"expected a mapping of keys to values, not {type(submission).__name__}"
            raise Unreadable("invalid-value", message)
        conformed = conform(header, schema_name)
    except Unreadable as fault:
        raise refusal_of([fault.finding(name)]) from None
    # What YAML drops here would be lost for good, since the submitted file is not kept.
    lost = [r for r in header.remarks if r.code == "yaml-surprise"]
    findings = [error(r.code, r.message, name, r.line, r.hint) for r in lost]
    if findings := findings + form_faults(conformed, schema_name, name):
        raise refusal_of(findings)
    return Form(name, conformed, body)


def form_faults(conformed: Conformed, schema_name: str, path: str) -> list[Finding]:
    """The schema's faults, and keys that look like slips. Any other unknown key is the user's."""
    slips = _slips(conformed.values, schema(schema_name), ())
    return [
        *(error("unknown-key", text, path, conformed.line(*at), hint) for at, text, hint in slips),
        *check_schema(schema_name, conformed.values, path, conformed.line),
    ]


def refusal_of(findings: Sequence[Finding]) -> Refusal:
    first, *rest = problems = in_order(findings)
    message = _placed(first)
    if rest:
        message += f" (and {counted(len(rest), 'more fault')}: {'; '.join(map(_placed, rest))})"
    status = 413 if first.code == "limit-exceeded" else 422
    return Refusal(first.code, status, message, first.hint, problems=jsonable(problems))


def _placed(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}: {finding.message}" if finding.path else finding.message


def _read(path: str) -> bytes:
    try:
        return DOCUMENT.read_file(path)
    except (OSError, ValueError) as fault:
        message = f"the file cannot be read: {getattr(fault, 'strerror', None) or fault}"
        raise Unreadable("unreadable-file", message, 1, "Check the path.") from None


def _parsed(data: bytes) -> tuple[Header, str]:
    text = decode_document(data).text
    # Text copied from a chat often comes with its code fence.
    if fenced := _CODE_BLOCK.fullmatch(text):
        text = fenced[1] + fenced[2]
    fences = [line for line in text.splitlines() if line.rstrip() == "---"]
    if text.lstrip().startswith("---") and len(fences) > 1:
        syntax = Syntax.MARKDOWN
    else:
        syntax = Syntax.JSON if _is_json(text) else Syntax.YAML
    document = parse_document(text, syntax)
    if syntax is Syntax.JSON:
        # A header keeps 1e-05 as text, but here it is a program's way to write a number.
        return replace(document.header, fields=_plain(json.loads(text), 0)), ""
    return document.header, document.body


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _plain(value: object, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep(1)
    if isinstance(value, Mapping):
        # A person may type "yes", but from a program anything but a flag is a mistake.
        if not isinstance(value.get("passed"), bool | None):
            raise Unreadable("invalid-value", '"passed" must be true or false')
        present = ((key, item) for key, item in value.items() if item is not None)
        return {str(key): _plain(item, depth + 1) for key, item in present}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    try:
        json.dumps(plain := jsonable(value), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        message = f"a value of type {type(value).__name__} is not valid text or a finite number"
        raise Unreadable("invalid-value", message) from None
    return plain


def _slips(value: Any, rules: Mapping[str, Any], at: KeyPath) -> Iterator[tuple[KeyPath, str, str]]:
    if isinstance(value, list):
        for number, item in enumerate(value):
            yield from _slips(item, rules.get("items", {}), (*at, number))
    elif isinstance(value, dict) and (known := _properties(rules)):
        for key, item in value.items():
            message = f'"{key}" is not a known key'
            if key in known:
                yield from _slips(item, known[key], (*at, key))
            elif meant := closest(key, known.keys() - value.keys(), _NEAR_MISS):
                yield (*at, key), message, f'Did you mean "{meant}"?'
            elif item is None:
                yield (*at, key), message, "If it follows a comma in a text, quote that text."


def _properties(rules: Mapping[str, Any]) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    if "$ref" in rules:
        file, _, pointer = rules["$ref"].partition("#/$defs/")
        target = schema(file.removesuffix(".schema.json"))
        inherited = _properties(target["$defs"][pointer] if pointer else target)
    return inherited | dict(rules.get("properties", {}))
