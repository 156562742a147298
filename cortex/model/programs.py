"""Hooks and MCP servers in no host's terms, and how a host keeps each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
COMMAND_KEYS = ("command", "bash", "linux", "osx")
EDITOR_ROOT = "${workspaceFolder}"
EDITOR_VARIABLES = ("workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator")
"""Those that an editor fills in itself. No environment has them."""
_OTHER_VARIABLE = re.compile(r"\$?\{env:(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
_ONLY = ("tools", "includeTools", "enabled_tools")
_WITHHELD = ("excludeTools", "disabled_tools", "disabledTools")
_READ = frozenset(
    {"type", "command", "args", "env", "cwd", "url", "httpUrl", "serverUrl", "headers"}
    | {"description", "enabled", "disabled", *_ONLY, *_WITHHELD}
)


class Handler(NamedTuple):
    event: str
    matcher: str
    fields: Mapping[str, Any]


def handlers(hooks: object) -> Iterator[Handler]:
    """Each one, whether it is nested in a group or stands alone."""
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        for group in groups if isinstance(groups, list) else [groups]:
            inner = group.get("hooks", [group]) if isinstance(group, dict) else ()
            for fields in inner if isinstance(inner, list) else ():
                if isinstance(fields, dict):
                    own = {key: value for key, value in fields.items() if key != "matcher"}
                    yield Handler(str(event), str(group.get("matcher") or ""), own)


def nested(matcher: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    return flat(matcher, {"hooks": [dict(fields)]})


def flat(matcher: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"matcher": matcher, **fields} if matcher else dict(fields)


class HookFile(NamedTuple):
    path: str
    """With `{}` for a name, if it is a `script`."""
    events: Mapping[str, str]
    """The host's name for each of Claude Code's events that it has."""
    root: str
    """How a hook's shell says the project's folder."""
    item: Callable[[str, Mapping[str, Any]], dict[str, Any]] = nested
    timeout: tuple[str, int] = ("timeout", 1)
    """Its key, and how many of its units are a second."""
    preamble: Mapping[str, Any] = {}
    has_comments: bool = False
    other_events: Mapping[str, str] = {}
    """Further names that it takes, each with Claude Code's."""
    script: Callable[[Mapping[str, Sequence[str]]], str] | None = None
    """For a host that has no hooks: the program that runs these commands at these events."""

    def command(self, line: str, seconds: float | None = None) -> dict[str, Any]:
        key, units = self.timeout
        return {"type": "command", "command": line} | (
            {key: int(seconds * units)} if seconds else {}
        )


class Server(NamedTuple):
    """Its variables are written `${NAME}`."""

    command: str = ""
    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = {}
    is_sse: bool = False
    only: Sequence[str] | None = None
    withheld: Sequence[str] = ()
    unread: Sequence[str] = ()
    """The keys that mean something to its own host alone."""

    @classmethod
    def read(cls, definition: Mapping[str, Any]) -> "Server":
        def at(shape: type, *keys: str) -> Any:
            return next((v for v in map(definition.get, keys) if isinstance(v, shape)), shape())

        def text(value: object) -> str:
            return _OTHER_VARIABLE.sub(lambda found: f"${{{found[1] or found[2]}}}", str(value))

        is_listed = any(isinstance(definition.get(key), list) for key in _ONLY)
        return cls(
            command=text(at(str, "command")),
            args=list(map(text, at(list, "args"))),
            env={name: text(value) for name, value in at(dict, "env").items()},
            cwd=text(at(str, "cwd")),
            url=text(at(str, "url", "httpUrl", "serverUrl")),
            headers={name: text(value) for name, value in at(dict, "headers").items()},
            is_sse=definition.get("type") == "sse",
            only=at(list, *_ONLY) if is_listed and "*" not in at(list, *_ONLY) else None,
            withheld=at(list, *_WITHHELD),
            unread=[key for key in definition if key not in _READ],
        )

    def spelt(self, form: str) -> "Server":
        """With each variable as in `form`, which has `%s` for its name. A default is its value."""

        def variable(found: re.Match[str]) -> str:
            return found[0] if found[1] in EDITOR_VARIABLES else found[2] or form % found[1]

        return self.rewritten(lambda value: VARIABLE.sub(variable, value))

    @property
    def texts(self) -> list[str]:
        """All in which a variable may stand."""
        values = (*self.env.values(), *self.headers.values())
        return [self.command, *self.args, self.cwd, self.url, *values]

    def rewritten(self, text: Callable[[str], str]) -> "Server":
        return self._replace(
            command=text(self.command),
            args=list(map(text, self.args)),
            env={name: text(value) for name, value in self.env.items()},
            cwd=text(self.cwd),
            url=text(self.url),
            headers={name: text(value) for name, value in self.headers.items()},
        )

    def usual(self) -> dict[str, Any]:
        """The definition that most hosts take."""
        if not self.command:
            kind = "sse" if self.is_sse else "http"
            return stated(type=kind, url=self.url, headers=self.headers)
        return stated(
            type="stdio", command=self.command, args=self.args, env=self.env, cwd=self.cwd
        )


def stated(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


class ServerFile(NamedTuple):
    path: str
    section: str
    write: Callable[[Server], dict[str, Any] | None] = Server.usual
    """Gives None for a server that the host cannot start."""
    lists: tuple[str, str] = ("", "")
    """Its keys for the only tools to offer, and for those to withhold, if it has them."""
    root: str = "."
    """How a server's arguments say the project's folder."""
    has_comments: bool = False
    dialect: str = ""
    """The dialect whose definitions it takes as they are."""
