"""Rewrites what must change in the header of a file that a host takes as it is."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from cortex.documents.document import parse_document
from cortex.documents.header import KeyPath
from cortex.documents.writing import splice
from cortex.model.atom import Atom
from cortex.model.programs import COMMAND_KEYS
from cortex.pins.instance import as_bytes
from cortex.problems import Unreadable


def with_name(atom: Atom, text: str, name: str) -> str:
    if atom.dialect.body_key:
        return re.sub(r"(?m)^name[ \t]*=.*$", f'name = "{name}"', text, count=1)
    try:
        return splice(as_bytes(text), ("name",), name, atom.dialect.syntax).decode()
    except Unreadable as fault:
        raise fault.refusal(atom.path) from None


def with_hooks_moved(atom: Atom, text: str, moved: Callable[[str, bool], str]) -> str:
    """`moved` gives a command or an argument its paths, and is told whether a shell reads it."""
    for path, line, is_shell in _commands(atom.fields.get("hooks"), ("hooks",)):
        if moved(line, False) != line:
            text = _with_value(atom, text, path, line, moved(line, is_shell))
    return text


def _commands(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str, bool]]:
    for key, each in value.items() if isinstance(value, dict) else ():
        if key in (*COMMAND_KEYS, "powershell") and isinstance(each, str):
            yield (*path, key), each, key != "powershell" and not value.get("args")
        else:
            yield from _commands(each, (*path, key))
    for at, each in enumerate(value) if isinstance(value, list) else ():
        if path[-1] == "args" and isinstance(each, str):
            yield (*path, at), each, False
        else:
            yield from _commands(each, (*path, at))


def _with_value(atom: Atom, text: str, path: KeyPath, old: str, new: str) -> str:
    syntax = atom.dialect.syntax
    with contextlib.suppress(Unreadable):
        return splice(as_bytes(text), path, new, syntax).decode()
    # What is left is written on several lines, where only the words that differ are changed.
    for before, after in zip(old.split(), new.split(), strict=False):
        if before != after:
            text = re.sub(rf"(?<!\S){re.escape(before)}(?!\S)", after.replace("\\", r"\\"), text)
    with contextlib.suppress(Unreadable):
        hooks = parse_document(text, syntax).fields.get("hooks")
        if any(each[:2] == (path, new) for each in _commands(hooks, ("hooks",))):
            return text
    message = "the path in a hook's command cannot be rewritten"
    hint = "Its maintainer must write the command on one line."
    raise Unreadable("cannot-splice", message, atom.source.line("hooks"), hint).refusal(atom.path)
