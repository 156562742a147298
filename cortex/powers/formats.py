"""Reads the powers in a file of settings, whatever its format."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cortex.documents.document import Syntax, parse_document
from cortex.documents.text import decode_document, unix_lines
from cortex.documents.toml_text import key_offset
from cortex.powers.power import Power
from cortex.powers.programs import Lines
from cortex.powers.settings import Format, SettingsFile
from cortex.problems import Unreadable
from cortex.secrets import REDACTED, find_secrets

_SYNTAXES = {
    Format.JSON: Syntax.JSON,
    Format.JSONC: Syntax.JSONC,
    Format.TOML: Syntax.TOML,
    Format.MARKDOWN: Syntax.MARKDOWN,
}


def read_powers(file: SettingsFile, data: bytes, path: str) -> list[Power]:
    """An empty file has the powers of its host's defaults. Raises Unreadable."""
    text = unix_lines(decode_document(data).text)
    powers = list(file.powers(*_parsed(text, file.format)))
    for secret in find_secrets(text, path) if powers else ():
        value = text[secret.start : secret.end]
        powers = [_without(power, value) if value in power.subject else power for power in powers]
    return powers


def _without(power: Power, secret: str) -> Power:
    subject = power.subject.replace(secret, REDACTED)
    return replace(power, subject=subject, identity=power.identity or power.subject)


def _parsed(text: str, form: Format) -> tuple[Mapping[str, Any], Lines]:
    """Starlark gives its calls as `rules`, and Markdown its header and `body`."""
    searched = partial(_searched_line, text)
    if not text.strip():
        return {}, searched
    if form in _SYNTAXES:
        document = parse_document(text, _SYNTAXES[form])
        body = {"body": document.body} if form is Format.MARKDOWN else {}
        return {**document.fields, **body}, document.header.line
    if form is Format.PATTERNS:
        rows = enumerate(map(str.strip, text.split("\n")), 1)
        return {row: line for line, row in rows if row and not row.startswith("#")}, searched
    import yaml

    try:
        if form is Format.STARLARK:
            calls, lines = _calls(text)
            return {"rules": calls}, lambda *path: lines[path[1]] if path[1:] else 1
        # It keeps `on` as text, and takes any tag, such as GitLab's `!reference`.
        values = yaml.load(text, yaml.BaseLoader)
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
    at = 0
    for key in (key for key in path if isinstance(key, str) and key):
        at = key_offset(text, key, at)
    return text.count("\n", 0, at) + 1
