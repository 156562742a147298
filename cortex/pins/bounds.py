"""Holds an installed agent to the commands in its list of tools, where its host would not."""

import json
import re
from collections.abc import Collection

from cortex.model.limits import is_bounded

_SHELL = "Bash"
# Nothing by which a shell would run another command, or write a file.
_WORDS = r"""(?:[^;&|<>$`()\n\r\\'"]|'[^']*'|"[^"$`\\]*")*"""
_THEN = r"[ \t]*(?:&&|\|\||[;|\n])\s*"


def bounded_commands(tools: Collection[str]) -> list[str]:
    """The entries such as `Bash(git log:*)`, which are those that Cortex can enforce."""
    return sorted(t for t in tools if re.fullmatch(rf"{_SHELL}\(.+\)", t) and is_bounded(t, tools))


def denial(agent: str, entries: Collection[str]) -> str:
    """A rule's expression. Each command of a line must be one that an entry allows."""
    one = f"(?:{'|'.join(_pattern(entry[len(_SHELL) + 1 : -1]) for entry in entries)})"
    line = json.dumps(rf"^\s*{one}(?:{_THEN}{one})*\s*$", ensure_ascii=False)
    return (
        f'profile == {json.dumps(agent, ensure_ascii=False)} && tool.name == "{_SHELL}"'
        f" && !(has(tool.input.command) && tool.input.command.matches({line}))"
    )


def _pattern(bounds: str) -> str:
    prefix = re.sub(r"[: ]\*$", "", bounds)
    parts = (re.sub(r"([^\w\s])", r"\\\1", part) for part in prefix.split("*"))
    return _WORDS.join(parts) + (rf"(?:[ \t]{_WORDS})?" if prefix != bounds else "")
