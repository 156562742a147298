"""How a host's settings are described: a table that gives each key its meaning.

A key that is not in the table is unread. So a table lists what is known to be harmless.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from cortex.powers.power import EVERYTHING, Effect, Kind, Power
from cortex.powers.programs import Lines, hook_powers, server_powers


class Format(StrEnum):
    JSON = "JSON"
    JSONC = "JSON with comments"
    TOML = "TOML"
    STARLARK = "Starlark"
    YAML = "YAML"
    MARKDOWN = "Markdown"
    PATTERNS = "a pattern on each line"


class Setting(NamedTuple):
    key: str
    value: Any
    """None if it is absent."""
    lines: Lines

    def power(
        self, kind: Kind, subject: str, effect: Effect, identity: str = "", *at: str | int
    ) -> Power:
        return Power(kind, subject, effect, self.key, identity, line=self.lines(*at))

    def shaped(self, *shapes: type) -> Any:
        if self.value is not None and not isinstance(self.value, shapes):
            raise WrongShape
        return self.value


class WrongShape(Exception):
    pass


class Meaning(NamedTuple):
    gain: str
    """What change to it is a gain, in the manual's words."""
    powers: Callable[[Setting], Iterable[Power]]


@dataclass(frozen=True)
class SettingsFile:
    host: str
    paths: tuple[str, ...]
    """How its path ends. A `*` stays within one name."""
    format: Format
    keys: Mapping[str, Meaning]
    """By dotted keys with spaces between them. A part may have a `*`, and the first match wins.

    The key "" takes the whole file.
    """

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        ends = "|".join(re.escape(path).replace(r"\*", "[^/]*") for path in self.paths)
        return re.compile(f"(?:^|/)(?:{ends})$", re.IGNORECASE)

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        """They rule out most paths sooner than the pattern does."""
        return tuple(path.rpartition("*")[2].casefold() for path in self.paths)

    @cached_property
    def _table(self) -> list[tuple[list[str], Meaning]]:
        return [(key.split("."), m) for keys, m in self.keys.items() for key in keys.split()]

    @cached_property
    def defaults(self) -> list[Power]:
        """What holds with no such file."""
        return list(self.powers({}, lambda *_: 0))

    def claims(self, path: str) -> bool:
        return path.casefold().endswith(self._endings) and bool(self._pattern.search(path))

    def folder_of(self, path: str) -> str:
        """What is above the end that it claims."""
        return self._pattern.sub("", path)

    def is_at(self, path: str) -> bool:
        """As `claims`, with no folder above it."""
        return bool(self._pattern.match(path))

    def powers(self, values: Mapping[str, Any], lines: Lines) -> Iterator[Power]:
        """With those that hold where a key is absent."""
        if "" in self.keys:
            yield from _powers(self.keys[""], Setting("", values, lines))
            return
        seen = set()
        for setting, meaning in self._settings(values, (), lines):
            seen.add(setting.key)
            yield from _powers(meaning, setting)
        for parts, meaning in self._table:
            if (key := ".".join(parts)) not in seen and "*" not in key:
                yield from meaning.powers(Setting(key, None, lambda *_: 0))

    def _settings(
        self, values: Mapping[str, Any], above: tuple[str, ...], lines: Lines
    ) -> Iterator[tuple[Setting, Meaning | None]]:
        for name, value in values.items():
            # VS Code writes a whole dotted key as one name.
            path = (*above, name) if above else tuple(str(name).split("."))
            setting = Setting(".".join(map(str, path)), value, _below(lines, name))
            rows = [row for row in self._table if all(map(fnmatchcase, map(str, path), row[0]))]
            if _is_comment(str(name), value):
                continue
            if rows and len(rows[0][0]) <= len(path):
                yield setting, rows[0][1]
            elif rows and isinstance(value, dict):
                yield from self._settings(value, path, setting.lines)
            else:
                fallback = _A_TABLE if rows and value else HARMLESS if rows else None
                yield setting, next((m for parts, m in rows if len(parts) <= len(path)), fallback)


def _below(lines: Lines, name: str) -> Lines:
    return lambda *rest: lines(name, *rest)


def _is_comment(name: str, value: object) -> bool:
    return name in ("$schema", "$comment") or (
        name.startswith(("_", "//")) and isinstance(value, str)
    )


def _powers(meaning: Meaning | None, setting: Setting) -> list[Power]:
    try:
        if meaning:
            return list(meaning.powers(setting))
        reason = f'"{setting.key}" is not a setting that Cortex knows'
    except WrongShape:
        reason = f'"{setting.key}" has a value of the wrong shape'
    return [setting.power(Kind.UNREAD, reason, Effect.ALLOW, _written(setting.value))]


def _written(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else _written(value)


def _listed(setting: Setting, kind: Kind, effect: Effect) -> Iterator[Power]:
    """A list's entries, or a mapping's keys. An entry that is false is the opposite of the rest."""
    value = setting.shaped(list, dict, str, bool) or []
    entries: Iterable[tuple[Any, Any, Any]]
    if isinstance(value, dict):
        entries = ((name, name, about) for name, about in value.items())
    else:
        entries = (
            (n, e, True) for n, e in enumerate(value if isinstance(value, list) else [value])
        )
    for place, entry, about in entries:
        name, own = _shown(entry), Effect.DENY if about is False else effect
        if kind is Kind.SETTING:
            identity = _written([setting.key, name, None if isinstance(about, bool) else about])
            yield setting.power(kind, f"{setting.key}: {name}", own, identity, place)
        else:
            yield setting.power(kind, name, own, "", place)


def grants(kind: Kind = Kind.SETTING) -> Meaning:
    return Meaning("A new or wider entry", lambda setting: _listed(setting, kind, Effect.ALLOW))


def denies(kind: Kind = Kind.SETTING, effect: Effect = Effect.DENY) -> Meaning:
    return Meaning("A lost or narrower entry", lambda setting: _listed(setting, kind, effect))


def _only(setting: Setting) -> Iterator[Power]:
    value = setting.shaped(list)
    scope = frozenset() if value is None else frozenset(["", *map(_shown, value)])
    subject = f"{setting.key}: {EVERYTHING if value is None else ', '.join(map(_shown, value))}"
    yield replace(
        setting.power(Kind.SETTING, subject, Effect.ALLOW, setting.key),
        scope=scope,
        place=setting.key,
    )


def ladder(*steps: str | bool, default: str | bool) -> Meaning:
    """From the strictest. A value that is not among them is unread."""

    def powers(setting: Setting) -> Iterator[Power]:
        value = default if setting.value is None else setting.value
        subject = f"{setting.key} = {_shown(value)}"
        if value in steps:
            power = setting.power(Kind.MODE, subject, Effect.ALLOW, setting.key)
            yield replace(power, rank=steps.index(value))
        else:
            reason = f"Cortex does not know the value in {subject}"
            yield setting.power(Kind.UNREAD, reason, Effect.ALLOW)

    order = " < ".join(f"`{_shown(step)}`" for step in steps)
    return Meaning(f"A step up in {order}, from `{_shown(default)}` if absent", powers)


def _command(setting: Setting) -> Iterator[Power]:
    value = setting.shaped(str, list, dict)
    if value := value.get("command") if isinstance(value, dict) else value:
        command = " ".join(map(_shown, value)) if isinstance(value, list) else _shown(value)
        power = setting.power(Kind.PROGRAM, command, Effect.ALLOW, _written([setting.key, value]))
        yield replace(power, command=command, place=setting.key)


def _pinned(setting: Setting) -> Iterator[Power]:
    """The values stay out of the subject, since they are often credentials."""
    value = setting.value
    for name, each in value.items() if isinstance(value, dict) else [("", value)]:
        place = f"{setting.key}.{name}" if name else setting.key
        for effect in (Effect.ALLOW, Effect.DENY) if each is not None else ():
            power = setting.power(Kind.SETTING, place, effect, _written([place, each]), name)
            yield replace(power, place=place)


def _restriction(setting: Setting) -> Iterator[Power]:
    if setting.value:
        subject = f"{setting.key} = {_shown(setting.value)}"
        yield setting.power(Kind.LIMIT, subject, Effect.DENY)


def _ceiling(setting: Setting) -> Iterator[Power]:
    if setting.value is not None:
        if not str(setting.value).isdecimal():
            raise WrongShape
        subject = f"{setting.key} = {setting.value}"
        power = setting.power(Kind.LIMIT, subject, Effect.DENY, setting.key)
        yield replace(power, rank=-int(str(setting.value)[:18]))


def _ignored(file: Setting) -> Iterator[Power]:
    for pattern, line in file.value.items():
        effect = Effect.ALLOW if pattern.startswith("!") else Effect.DENY
        yield Power(Kind.TOOL, f"Read({pattern.removeprefix('!')})", effect, "ignored", line=line)


def _misshapen(_: Setting) -> Iterator[Power]:
    raise WrongShape


_A_TABLE = Meaning("", _misshapen)
IGNORED = Meaning("A lost pattern, or a new exception", _ignored)
HARMLESS = Meaning("", lambda setting: ())
ONLY = Meaning("A new entry, or the loss of the whole list", _only)
OPENS = ladder(False, True, default=False)
OPEN_BY_DEFAULT = ladder(False, True, default=True)
GUARDS = ladder(True, False, default=False)
GUARDS_BY_DEFAULT = ladder(True, False, default=True)
COMMAND = Meaning("A new or changed command", _command)
ANY_CHANGE = Meaning("Any change", _pinned)
RESTRICTION = Meaning("Its loss, or another value", _restriction)
CEILING = Meaning("A higher number, or none", _ceiling)
HOOKS = Meaning(
    "A new, changed or wider hook; a lost or narrower guard",
    lambda setting: hook_powers(setting.shaped(dict, list, str), "hooks", setting.lines),
)
SERVERS = Meaning(
    "A new server, or a change to how one starts or what it offers",
    lambda setting: server_powers(setting.shaped(dict, list, str), "mcpServers", setting.lines),
)
