"""Reads `cortex.yml`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cortex.documents.document import Syntax, read_document
from cortex.documents.header import Header
from cortex.documents.records import check_format
from cortex.documents.schemas import check_schema, schema
from cortex.documents.spelling import did_you_mean, fold
from cortex.documents.vocabulary import conform
from cortex.layout import SETTINGS_PATH
from cortex.problems import Finding, Refusal, Unreadable, refusal_for, warning

_CODE = re.compile(r"[\w -]+")


@dataclass(frozen=True)
class Settings:
    values: Mapping[str, Any] = field(default_factory=dict)
    """The file's content, valid against the `settings` schema."""
    findings: tuple[Finding, ...] = ()
    header: Header = field(default_factory=Header)

    def section(self, name: str) -> Mapping[str, Any]:
        section: Mapping[str, Any] = self.values.get(name, {})
        return section

    @property
    def mark(self) -> str:
        """The same for two settings that take the same files in the same way."""
        return repr(self.values)

    @property
    def judging(self) -> "Settings":
        """Those that a change is held to."""
        return self

    def allows_nested(self, path: str) -> bool:
        """Whether the settings at this path make their folder another workspace."""
        return True

    def last_resort_for(self, path: str) -> str | None:
        """The dialect of a file that no dialect claims."""
        return None

    def includes(self, path: str) -> bool:
        return not self.values.get("include") or self._included(path)

    def excludes(self, path: str) -> bool:
        return self._excluded(path)

    def dialect_for(self, path: str) -> str | None:
        """The dialect that the last matching glob sets."""
        for matches, name in reversed(self._dialects):
            if matches(path):
                return name
        return None

    def silences(self, code: str, path: str) -> bool:
        if not self.section("silence"):
            return False
        if code not in self._silencers:
            self._silencers[code] = glob_matcher(self._silencing_globs(fold(code)))
        return self._silencers[code](path)

    def audible(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """The findings that are not silenced."""
        return (finding for finding in findings if not self.silences(finding.code, finding.path))

    def _silencing_globs(self, code: str) -> Iterator[str]:
        for key, entries in self.section("silence").items():
            if fold(key) == code and _CODE.fullmatch(key):
                yield from entries
            elif any(fold(entry) == code and _CODE.fullmatch(entry) for entry in entries):
                yield key

    @cached_property
    def _silencers(self) -> dict[str, Callable[[str], bool]]:
        return {}

    @cached_property
    def _included(self) -> Callable[[str], bool]:
        return glob_matcher(self.values.get("include", ()))

    @cached_property
    def _excluded(self) -> Callable[[str], bool]:
        return glob_matcher(self.values.get("exclude", ()))

    @cached_property
    def _dialects(self) -> list[tuple[Callable[[str], bool], str]]:
        return [(glob_matcher([glob]), name) for glob, name in self.section("dialects").items()]


@dataclass(frozen=True)
class ReviewSettings(Settings):
    """A branch's settings, less whatever would hide or excuse more than its base's do."""

    base: Settings = field(default_factory=Settings)
    nested: frozenset[str] = frozenset()
    """The other workspaces' settings that both sides have."""

    @property
    def mark(self) -> str:
        return repr((self.values, self.base.values, sorted(self.nested)))

    @property
    def judging(self) -> Settings:
        return self.base

    def allows_nested(self, path: str) -> bool:
        return path in self.nested

    def includes(self, path: str) -> bool:
        return self.base.includes(path) or super().includes(path)

    def excludes(self, path: str) -> bool:
        return self.base.excludes(path) and super().excludes(path)

    def dialect_for(self, path: str) -> str | None:
        return self.base.dialect_for(path)

    def last_resort_for(self, path: str) -> str | None:
        return super().dialect_for(path)

    def silences(self, code: str, path: str) -> bool:
        return self.base.silences(code, path)


@dataclass(frozen=True, slots=True)
class SettingsChange:
    path: str
    line: int
    message: str


def glob_matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Match paths as `.gitignore` does. Windows' backslashes and a leading `./` are understood."""
    patterns = [glob.replace("\\", "/") for glob in globs]
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(p[1:] if p.startswith("./") else p for p in patterns)
    except Exception as fault:  # pathspec lets `re.error` through as well as its own.
        message = f"{SETTINGS_PATH}: a glob among {', '.join(patterns)} is not valid: {fault}"
        raise Refusal("invalid-value", 422, message, "Write globs as in .gitignore.") from None
    return spec.match_file


def read_settings(data: bytes | None) -> Settings:
    """Faulty settings are refused: any answer given without them could be wrong."""
    if data is None:
        return Settings()
    try:
        header = read_document(data, Syntax.YAML).header
        conformed = conform(header, "settings")
        check_format(conformed.values.get("format"), conformed.line("format"))
    except Unreadable as fault:
        raise fault.refusal(SETTINGS_PATH) from None
    values = conformed.values
    for finding in check_schema("settings", values, SETTINGS_PATH, conformed.line):
        raise refusal_for(finding)
    known = schema("settings")["properties"]
    findings = [
        warning(
            "unknown-key",
            f'"{key}" is not a setting, so it has no effect',
            SETTINGS_PATH,
            header.line(key),
            did_you_mean(key, known, f"The settings are: {', '.join(known)}."),
        )
        for key in values
        if key not in known
    ]
    return Settings(values, tuple(findings), header)
