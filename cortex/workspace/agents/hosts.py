"""What each host needs in its files. An edit works on text, in which None stands for no file."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cortex.documents.header import KeyPath
from cortex.documents.json_text import JsonText
from cortex.documents.settings import read_settings
from cortex.documents.text import unix_lines
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal, Unreadable

_NAME = "cortex"
_HOOK = {"type": "command", "command": "cortex hook claude"}
_ANY_HOOK = re.compile(r"\bcortex\b.* hook claude\b")
_MATCHERS = {
    "SessionStart": {},
    "PreToolUse": {"matcher": "*"},
    "PostToolUse": {"matcher": "Grep|Glob|Bash|PowerShell|mcp__.*search.*"},
}
_GATE = 'gate: true  # Written by "cortex setup claude --gate".'

_START = """\
---
description: Start a Cortex session, and look up what is known about the task.
argument-hint: "[task]"
---

The task: $ARGUMENTS

1. Call `cortex_session_start` with the repository's name as `repo`, and its git `branch`. If it
   lists several projects, give the one that the task is about as `repo`. Read its brief, and keep
   its `session_id` for `/ce`.
2. Call `cortex_knowledge_search` with the task as the query. If no task is given, use the next
   step in the last summary, or else the branch's name.
3. Call `cortex_memory_search` with the same query.
4. Tell the user in a few lines where the work stands, and what you found that bears on it.
"""
_END = """\
---
description: End the Cortex session, and save a summary for the next one.
argument-hint: "[anything to add]"
---

1. If this session found a fix, a risk or a decision that the team would not guess, save it with
   `cortex_knowledge_store`, naming the files that it is about.
2. Write a short summary: what was done, what was decided and why, and what comes next. Leave
   credentials out. The user adds: $ARGUMENTS
3. Call `cortex_session_end` with the session's id as `sessionId`, and that `summary`. If no
   session is open, call `cortex_session_start` first.
4. Show the user the summary.
"""


class Server(NamedTuple):
    path: str
    key: str
    entry: Mapping[str, object]
    has_comments: bool = False

    def add(self, text: str | None) -> str:
        file = _json(text, self.has_comments)
        is_there = _NAME in (file.get((self.key,), dict) or ())
        return file.text if is_there else file.adding((self.key,), _NAME, self.entry).text

    def remove(self, text: str) -> str | None:
        file, place = _json(text, self.has_comments), (self.key, _NAME)
        return _unless_empty(file.without(place)) if file.get(place) == self.entry else text


class Hooks(NamedTuple):
    path: str

    def add(self, text: str | None) -> str:
        file = _json(text)
        for event, matcher in _MATCHERS.items():
            if not _own_hooks(file, event):
                file = file.adding(("hooks", event), None, {**matcher, "hooks": [_HOOK]})
        return file.text

    def remove(self, text: str) -> str | None:
        file = original = _json(text)
        for event in _MATCHERS:
            for place in reversed(_own_hooks(file, event)):
                is_alone = len(file.get(place[:-1])) == 1
                file = file.without(place[:-2] if is_alone else place)
        return text if file is original else _unless_empty(file)


class Command(NamedTuple):
    path: str
    content: str

    def add(self, text: str | None) -> str:
        return self.content if text is None else text

    def remove(self, text: str) -> str | None:
        return None if unix_lines(text) == self.content else text


class Gate(NamedTuple):
    path: str = SETTINGS_PATH

    def add(self, text: str | None) -> str:
        text = text or ""
        settings = read_settings(text.encode()).values
        if settings.get("gate"):
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        gated, count = re.subn(r"(?im)^(gate[ \t]*:)[ \t]*[^\s#]*", r"\1 true", text)
        if not count:
            gated = text + newline * (text[-1:] not in ("", "\n")) + _GATE + newline
        try:
            if read_settings(gated.encode()).values == {**settings, "gate": True}:
                return gated
        except Refusal:
            pass
        raise Unreadable("cannot-splice", '"gate" cannot be set in place', 1, 'Add "gate: true".')

    def remove(self, text: str) -> str | None:
        return re.sub(rf"(?m)^{re.escape(_GATE)}\r?\n?", "", text)


Edit = Server | Hooks | Command | Gate

_STDIO = {"type": "stdio", "command": "cortex", "args": ["mcp"]}
HOSTS: dict[str, tuple[Edit, ...]] = {
    "claude": (
        Server(".mcp.json", "mcpServers", _STDIO),
        Hooks(".claude/settings.json"),
        Command(".claude/commands/cs.md", _START),
        Command(".claude/commands/ce.md", _END),
    ),
    "copilot": (Server(".vscode/mcp.json", "servers", _STDIO, has_comments=True),),
    # Cursor does not promise to start a server in the project's folder.
    "cursor": (
        Server(
            ".cursor/mcp.json",
            "mcpServers",
            {**_STDIO, "args": ["-C", "${workspaceFolder}", "mcp"]},
            has_comments=True,
        ),
    ),
}


def _json(text: str | None, has_comments: bool = False) -> JsonText:
    return JsonText(text if text and text.strip() else "{}\n", has_comments)


def _unless_empty(file: JsonText) -> str | None:
    return None if "".join(file.text.split()) == "{}" else file.text


def _own_hooks(file: JsonText, event: str) -> list[KeyPath]:
    """Where Cortex is run for an event: by one command line, or by a program and its `args`."""
    found: list[KeyPath] = []
    for group in range(len(file.get(("hooks", event), list) or ())):
        for number in range(len(file.get(("hooks", event, group, "hooks"), list) or ())):
            place = ("hooks", event, group, "hooks", number)
            words = [file.get((*place, "command")), *(file.get((*place, "args"), list) or ())]
            found += [place] if _ANY_HOOK.search(" ".join(map(str, words))) else []
    return found
