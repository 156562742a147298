"""Parses a file of settings, and finds the line of a value in it."""

import ast
import re
import tomllib
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import yaml

from cortex.documents.document import parse_document
from cortex.documents.json_text import JsonText
from cortex.powers.programs import Lines
from cortex.powers.settings import Format
from cortex.problems import Unreadable


def parse_settings(text: str, form: Format) -> tuple[Mapping[str, Any], Lines]:
    """Raises Unreadable. Starlark gives its `calls`, and Markdown its header and `body`."""
    searched = partial(_searched_line, text)
    if not text.strip():
        return {}, searched
    if form in (Format.JSON, Format.JSONC):
        header = JsonText(text, form is Format.JSONC).header
        return header.fields, header.line
    if form is Format.PATTERNS:
        rows = enumerate(map(str.strip, text.split("\n")), 1)
        return {row: line for line, row in rows if row and not row.startswith("#")}, searched
    if form is Format.MARKDOWN:
        document = parse_document(text)
        return {**document.fields, "body": document.body}, document.header.line
    try:
        if form is Format.STARLARK:
            calls, lines = _calls(text)
            return {"calls": calls}, lambda *path: lines[path[1]] if path[1:] else 1
        values = tomllib.loads(text) if form is Format.TOML else yaml.safe_load(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, yaml.YAMLError) as fault:
        found = re.search(r"line (\d+)", str(fault))
        line = int(found[1]) if found else 1
        raise Unreadable("invalid-value", f"it is not valid {form}", line, "") from None
    return values if isinstance(values, dict) else {}, searched


def _calls(text: str) -> tuple[list[dict[str, Any]], list[int]]:
    """Starlark's syntax is Python's. Only calls with literal arguments are understood."""
    calls, lines = [], []
    with warnings.catch_warnings(action="ignore"):
        statements = ast.parse(text).body
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Name(name), [], keywords)):
                arguments = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                calls.append(arguments | {"function": name})
                lines.append(statement.lineno)
            case _:
                message = "it has more than calls with named, literal arguments"
                raise Unreadable("invalid-value", message, statement.lineno, "")
    return calls, lines


def _searched_line(text: str, *path: str | int) -> int:
    """These parsers keep no places, so each key is looked for after the one above it."""
    at = 0
    for key in (key for key in path if isinstance(key, str) and key):
        pattern = rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})["']?[ \t]*[]=.:]"""
        if found := re.compile(pattern).search(text, text.rfind("\n", 0, at) + 1):
            at = found.start(1)
    return text.count("\n", 0, at) + 1
