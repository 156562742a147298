"""Writes an atom's hooks, MCP servers and permissions as entries of a host's own settings."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cortex.documents.json_text import JsonText
from cortex.documents.spelling import listed
from cortex.documents.text import decode
from cortex.hosts.calls import STAGES
from cortex.hosts.files import settings_file
from cortex.hosts.registry import DEFAULT_HOST, HOSTS
from cortex.hosts.relay import ROOT
from cortex.install.side_files import Layout, ReadSideFile
from cortex.model.atom import Atom
from cortex.model.conversion import dropped_fields, hyphenated
from cortex.model.edits import Entry
from cortex.model.host import Host, Loss, hook_entry, server_entry
from cortex.model.programs import (
    COMMAND_KEYS,
    EDITOR_ROOT,
    EDITOR_VARIABLES,
    VARIABLE,
    Handler,
    HookFile,
    Server,
    ServerFile,
    handlers,
)
from cortex.pins.instance import InstalledFile, entry_file, text_file
from cortex.powers.power import diff
from cortex.powers.programs import hook_powers, may_block, server_powers
from cortex.problems import Refusal, Unreadable
from cortex.sources.references import is_prose
from cortex.storage.tree import Mode

_ROOT_VARIABLE = re.compile(rb"\b(?:[A-Z]+_)?PLUGIN_ROOT\b")
_PROJECT = re.compile(r"\$\{(?:\w+_PROJECT_DIR(?::-\.)?|workspace(?:Folder|Root|Path))\}")
_OUTSIDE_AN_EDITOR = {"${userHome}": "${HOME}", "${pathSeparator}": "/", "${/}": "/"}
_SHAPES: Mapping[str, tuple[type, str]] = {
    **dict.fromkeys((*COMMAND_KEYS, "cwd", "url", "httpUrl", "serverUrl"), (str, "text")),
    **dict.fromkeys(("env", "headers"), (dict, "an object of texts")),
    **dict.fromkeys(("args", "includeTools", "enabled_tools"), (list, "a list of texts")),
    **dict.fromkeys(("excludeTools", "disabled_tools", "disabledTools"), (list, "a list of texts")),
}
_STARTS = {"startup", "resume", "clear", "compact"}
_MERGED_KEYS = {
    "hooks",
    "permissions",
    "mcpServers",
    "servers",
    "version",
    "description",
    "$schema",
}
_IDLE_KEYS = {
    "type",
    "args",
    "cwd",
    "timeout",
    "timeoutSec",
    "name",
    "description",
    "statusMessage",
}
_IDLE_KEYS |= {"async", "powershell", "windows", "commandWindows", "comment", *COMMAND_KEYS}


@dataclass
class Programs:
    """What an atom of settings, or a plugin, has a host run or connect to."""

    atom: Atom
    hooks: list[Handler] = field(default_factory=list)
    servers: dict[str, Any] = field(default_factory=dict)
    paths: set[str] = field(default_factory=set)
    """The side files that say so."""
    losses: list[Loss] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    """The names by which its scripts ask for the plugin's folder."""

    @classmethod
    def of(cls, atom: Atom, read: ReadSideFile) -> "Programs":
        found = cls(atom)
        found._take(atom.values.get("hooks"), atom.values.get("mcpServers"))
        for file in atom.source.side_files if atom.dialect.members else ():
            settings = atom.dialect.side_settings(file.path, atom.fields)
            if settings is None or file.mode is Mode.SYMLINK:
                named = () if is_prose(file) else _ROOT_VARIABLE.findall(read(atom, file))
                found.variables.update(name.decode() for name in named)
                continue
            found.paths.add(file.path)
            holds_servers = "" in settings.keys and "lsp" not in file.path
            if not (holds_servers or "hooks" in settings.keys):
                message, is_limit = f"only a plugin can hold {file.path}", "rule" in settings.keys
                found.losses.append(Loss(atom.id, f"files/{file.path}", message, is_limit))
                continue
            try:
                fields = JsonText(decode(read(atom, file)).text, True).header.fields
            except Unreadable as fault:
                raise fault.refusal(atom.source.side_path(file)) from None
            if holds_servers:
                found._take(None, fields.get("mcpServers") or fields.get("servers") or fields)
            else:
                found._take(fields.get("hooks"), None)
        return found

    def _take(self, hooks: object, servers: object) -> None:
        for handler in handlers(hooks):
            self._check(f"its {handler.event} hook", handler.fields, hooks=(type(None), "absent"))
            self.hooks.append(handler)
        for name, server in servers.items() if isinstance(servers, dict) else ():
            if isinstance(server, dict) and any(server_powers({name: server}, "")):
                tools = (str, "") if server.get("tools") == "*" else _SHAPES["args"]
                self._check(f"its server {name}", server, tools=tools)
                self.servers.setdefault(name, server)

    def _check(self, what: str, fields: Mapping[str, Any], **more: tuple[type, str]) -> None:
        for key, (shape, wanted) in {**_SHAPES, **more}.items():
            if (value := fields.get(key)) is None:
                continue
            inner = value.values() if isinstance(value, dict) else value
            if not isinstance(value, shape) or not all(
                isinstance(each, str | int | float) for each in inner
            ):
                message = f'"{self.atom.id}" is refused: in {what}, "{key}" must be {wanted}'
                raise Refusal("invalid-value", 422, message, "Its maintainer must correct that.")

    @property
    def commands(self) -> list[str]:
        """What a host would run unasked."""
        hooks = ({each.event: [{"matcher": each.matcher, **each.fields}]} for each in self.hooks)
        powers = [next(hook_powers(hook, "")) for hook in hooks]
        told = [f"{power.place}: {power.subject}" for power in powers]
        return told + [f"server {p.subject}" for p in server_powers(self.servers, "") if p.command]


@dataclass
class ProgramWriter:
    programs: Programs
    target: Host
    layout: Layout
    plugin: str | None
    home: str | None
    """The home folder, for an install that is a person's."""
    name: str | None = None
    """What its one server is to be called, or what goes before the name of each of several."""
    losses: list[Loss] = field(default_factory=list)

    def files(self) -> list[InstalledFile]:
        atom, target = self.programs.atom, self.target
        permissions = target.permissions(atom)
        kept = atom.values.keys() - {"lspServers"} if permissions else ("hooks", "mcpServers")
        self.losses += (*self.programs.losses, *dropped_fields(atom, target.title, kept))
        servers = self.programs.servers
        if self.name and len(servers) == 1:
            servers = dict.fromkeys([self.name], *servers.values())
        elif self.name:
            servers = {f"{self.name}-{name}": server for name, server in servers.items()}
        entries = [*permissions, *(e for each in servers.items() for e in self._server(*each))]
        return [*self._hooks(), *(entry_file(atom, entry) for entry in entries)]

    def _lose(self, key: str, message: str, is_limit: bool = False) -> None:
        self.losses.append(Loss(self.programs.atom.id, key, message, is_limit))

    def _server(self, name: str, definition: Mapping[str, Any]) -> list[Entry]:
        entries, server, title = [], Server.read(definition), self.target.title
        if server.command and self.programs.variables:
            folders = dict.fromkeys(sorted(self.programs.variables), "${PLUGIN_ROOT}")
            definition = {**definition, "env": folders | dict(definition.get("env") or {})}
        for file in self.target.servers:
            moved = self._moved(
                definition, self.home or file.root, ("command", "args", "env", "cwd")
            )
            if file.dialect == self.programs.atom.dialect.name or (
                self.target.name == DEFAULT_HOST.name
                and self.programs.atom.dialect in self.target.dialects
            ):
                entries.append(server_entry(file, name, moved))
            elif (written := _translated(placed := _placed(moved, file), file)) is not None:
                entries.append(server_entry(file, name, written))
                self._lose_defaults(name, placed, str(written))
                if server.unread:
                    self._lose(
                        "mcpServers",
                        f"{title} has no place for {listed(server.unread)}, in the server {name}",
                        "sandboxEnabled" in server.unread,
                    )
                if "${input:" in str(written):
                    self._lose("mcpServers", f"nothing asks for the inputs of the server {name}")
        if not entries:
            self._lose(
                "mcpServers", f"{title} cannot start the server {name} as it is defined: left out"
            )
        return entries

    def _lose_defaults(self, name: str, server: Server, written: str) -> None:
        for found in (each for text in server.texts for each in VARIABLE.finditer(text)):
            if found[2] and found[0] not in written:
                fate = "always has its default" if found[2] in written else "has no default"
                cause = f"{self.target.title} cannot choose between a variable and a default"
                self._lose("mcpServers", f"{cause}, so in the server {name}, {found[1]} {fate}")

    def _moved(
        self, fields: Mapping[str, Any], root: str, keys: Sequence[str], shell: Sequence[str] = ()
    ) -> dict[str, Any]:
        def moved(value: Any, is_shell: bool) -> Any:
            if isinstance(value, str):
                return self.layout.command(value, self.plugin, root, is_shell)
            if isinstance(value, dict):
                return {key: moved(each, False) for key, each in value.items()}
            return [moved(each, False) for each in value] if isinstance(value, list) else value

        return {k: moved(v, k in shell) if k in (*keys, *shell) else v for k, v in fields.items()}

    def _hooks(self) -> Iterator[InstalledFile]:
        atom, file, scripted = self.programs.atom, self.target.hooks, defaultdict(list)
        speaker = _speaker(atom, self.programs.hooks)
        for handler in self.programs.hooks:
            if file and speaker.name == self.target.name:
                entry = hook_entry(file, handler.event, handler.matcher, self._own(handler, file))
                yield entry_file(atom, entry)
            elif not file or not (translated := self._translated(handler, speaker, file)):
                only = f' only for "{handler.matcher}"' if file and handler.matcher else ""
                message = f"{self.target.title} cannot run its {handler.event} hook{only}: left out"
                self._lose("hooks", message, may_block(handler.event))
            elif file.script:
                scripted[translated.event].append(translated.fields["command"])
            else:
                yield entry_file(atom, hook_entry(file, *translated))
        if file and file.script and scripted:
            yield text_file(atom, file.path.format(hyphenated(atom.id)), file.script(scripted))

    def _own(self, handler: Handler, file: HookFile) -> dict[str, Any]:
        """As it was written, unless a script has moved."""
        root, fields = "$HOME" if self.home else file.root, handler.fields
        stays = self.plugin is None and all(a == b for a, b in self.layout.files.items())
        if stays and not self.home:
            return dict(fields)
        if fields.get("args"):
            return self._moved(fields, self.home or root, ("command", "args"))
        moved = self._moved(fields, root, ("powershell",), COMMAND_KEYS)
        return moved | {k: self._exported(root) + moved[k] for k in COMMAND_KEYS if moved.get(k)}

    def _exported(self, root: str) -> str:
        folder = posixpath.normpath(self.layout.support + (self.plugin or ""))
        return "".join(f'export {v}="{root}/{folder}"; ' for v in sorted(self.programs.variables))

    def _translated(self, handler: Handler, speaker: Host, file: HookFile) -> Handler | None:
        theirs = speaker.hooks
        assert theirs is not None
        fields, usual = handler.fields, {own: name for name, own in theirs.events.items()}
        event = {**usual, **theirs.other_events}.get(handler.event, "")
        line = next((str(fields[key]) for key in COMMAND_KEYS if fields.get(key)), "")
        is_usual = theirs.events["PreToolUse"] == "PreToolUse" and event == handler.event
        is_plain = fields.keys() <= _IDLE_KEYS and (is_usual or not handler.matcher)
        if event not in file.events or not line or not is_plain:
            return None
        if arguments := fields.get("args"):
            line = " ".join(
                f'"{word}"' if "$" in str(word) else shlex.quote(str(word))
                for word in (line, *arguments)
            )
        is_relayed = event in STAGES and self.target.name != DEFAULT_HOST.name
        if is_relayed and event == "SessionStart" and handler.matcher not in ("", "*", ".*"):
            # The relay tells of every start as the first.
            if "startup" not in (starts := set(re.findall(r"\w+", handler.matcher))):
                return None
            if not starts >= _STARTS:
                message = f'its {event} hook is for "{handler.matcher}", and runs at every start'
                self._lose("hooks", message)
        root = "$HOME" if self.home else f"${ROOT}" if is_relayed else file.root
        line = self._exported(root) + self.layout.command(line, self.plugin, root)
        if fields.get("cwd") not in (None, "."):
            line = f"cd {shlex.quote(str(fields['cwd']))} && {line}"
        is_understood = is_usual and (is_relayed or file.events["PreToolUse"] == "PreToolUse")
        if not is_understood:
            message = f"its {handler.event} hook expects {speaker.title}'s events, and gets others"
            self._lose("hooks", message, may_block(handler.event))
        matcher = handler.matcher
        if is_relayed and event != "SessionStart":
            matcher, line = "", f"{shlex.quote(line)} --matcher {shlex.quote(matcher or '*')}"
        elif is_relayed:
            matcher, line = "", shlex.quote(line)
        line = f"cortex hook {self.target.name} --run {line}" if is_relayed else line
        limit = fields.get(theirs.timeout[0], fields.get("timeout"))
        seconds = limit / theirs.timeout[1] if isinstance(limit, int | float) else None
        # A guard that runs out of time lets the call through, and Cortex takes a moment to start.
        seconds = seconds and max(1, seconds) + 2 * is_relayed
        return Handler(file.events[event], matcher, file.command(line, seconds))


def other_settings(atom: Atom, data: bytes) -> Iterator[Loss]:
    """What else its file has. That is not merged, since it would replace the user's choices."""
    if (table := settings_file(atom.path)) is None:
        return
    for key, value in JsonText(decode(data).text, True).header.fields.items():
        if key not in _MERGED_KEYS:
            powers = table.powers({key: value}, lambda *_: 1)
            is_limit = "" not in table.keys and bool(diff(powers, table.defaults).gained)
            yield Loss(atom.id, key, f'its setting "{key}" is not installed', is_limit)


def _speaker(atom: Atom, hooks: Sequence[Handler]) -> Host:
    """The host that the hooks were written for. A collection's events must tell."""
    events = {handler.event for handler in hooks}
    hosts = sorted(HOSTS.values(), key=lambda host: atom.dialect not in host.dialects)
    for host in hosts:
        names = {*host.hooks.events.values(), *host.hooks.other_events} if host.hooks else set()
        is_owner = atom.dialect in host.dialects
        if host.hooks and (is_owner or events <= names):
            return host
    return DEFAULT_HOST


def _placed(definition: Mapping[str, Any], file: ServerFile) -> Server:
    """With the project's folder and the person's as this host says them."""

    def text(value: str) -> str:
        for variable, usual in () if file.root == EDITOR_ROOT else _OUTSIDE_AN_EDITOR.items():
            value = value.replace(variable, usual)
        return _PROJECT.sub(file.root, value)

    return Server.read(definition).rewritten(text)


def _translated(server: Server, file: ServerFile) -> dict[str, Any] | None:
    """None if the host would offer more of its tools than were meant, or lacks a variable."""
    variables = {found[1] for text in server.texts for found in VARIABLE.finditer(text)}
    if file.root != EDITOR_ROOT and not variables.isdisjoint(EDITOR_VARIABLES):
        return None
    only, withheld = file.lists
    lists = {only: server.only, withheld: server.withheld or None}
    if (server.only is not None and not only) or (server.withheld and not withheld):
        return None
    written = file.write(server)
    return written and written | {key: list(v) for key, v in lists.items() if v is not None}
