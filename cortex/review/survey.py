"""The powers in one tree's files of settings, and the programs that they have a host run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from cortex.documents.text import decode, decode_document, unix_lines
from cortex.hosts.files import INSTRUCTION_FILES, is_run_unasked, settings_file
from cortex.limits import DOCUMENT, FILE, Limit
from cortex.powers.power import Kind, Power
from cortex.powers.scripts.languages import language_of
from cortex.powers.settings import SettingsFile
from cortex.problems import Unreadable
from cortex.secrets import REDACTED, find_secrets
from cortex.storage.tree import cannot_read
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.powers.scripts.reader import Program

_MAY_RUN = re.compile(rb"(?m)^(hooks|mcpServers|mcp-servers):|!`|```!")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_FOLDER = re.compile(r"(?:\bcd|--directory|--cwd|--project|--prefix| -C)[ =]+([^\s;&|]+)")
_PATH = re.compile(r"[\w.@/-]+")


class Survey:
    def __init__(self, state: State) -> None:
        self.state = state
        self.tree = state.tree

    def data(self, path: str, limit: Limit = FILE) -> bytes | None:
        """Through any symlink. None if the file is not there. Raises Unreadable."""
        target = self.tree.follow(path)
        if target in self.tree.entries and target is not None:
            if isinstance(data := next(self.tree.read_each([target], limit)), Unreadable):
                raise data
            return data
        if self.tree.is_link(path):
            raise cannot_read("it is a symlink to something that is no file of this repository")
        return None

    def settings(self, path: str, file: SettingsFile) -> list[Power]:
        """A file that is not there has the powers of its host's defaults. Raises Unreadable."""
        from cortex.powers.formats import parse_settings

        text = unix_lines(decode_document(self.data(path, DOCUMENT) or b"").text)
        powers = list(file.powers(*parse_settings(text, file.format)))
        for secret in find_secrets(text, path) if powers else ():
            value = text[secret.start : secret.end]
            powers = [
                _without(power, value) if value in power.subject else power for power in powers
            ]
        return powers

    def program(self, path: str) -> "Program | None":
        from cortex.powers.scripts.reader import read_program

        try:
            data = self.data(path)
        except Unreadable:
            return None
        language = language_of(path, data) if data is not None else None
        return read_program(language, data) if language and data is not None else None

    @cached_property
    def settings_files(self) -> dict[str, SettingsFile]:
        files = {path: file for path in self.tree.paths if (file := settings_file(path))}
        self.tree.prefetch(files)
        return files

    @cached_property
    def programs(self) -> dict[str, Power | None]:
        """Each file that is run unasked, with the hook or the server that leads to it."""
        found: dict[str, Power | None] = {}
        waiting: list[tuple[str, Power | None]] = [
            (path, None) for path in self.tree.paths if is_run_unasked(path)
        ]
        for source, power in self._commands():
            waiting += [(path, power) for path in self._named(source, _words(power.command))]
        while waiting:
            path, cause = waiting.pop()
            # Of several that run it, a guard matters the most.
            is_graver = cause and cause.kind is Kind.GUARD
            if path in found:
                found[path] = cause if is_graver else found[path]
            elif program := self.program(path):
                found[path] = cause
                waiting += [(each, cause) for each in self._named(path, program.script.files)]
        return found

    @cached_property
    def imported(self) -> set[str]:
        """The files that instructions pull in with `@path`, at any remove."""
        waiting = [p for p in self.tree.paths if p.rpartition("/")[2] in INSTRUCTION_FILES]
        found: set[str] = set()
        while waiting:
            try:
                text = decode(self.data(path := waiting.pop()) or b"").text
            except Unreadable:
                continue
            names = (posixpath.join(posixpath.dirname(path), n) for n in _IMPORT.findall(text))
            targets = {self.tree.follow(name) or "" for name in (path, *names)}
            fresh = (targets & self.tree.entries.keys()) - found
            found |= fresh
            waiting += fresh
        return found

    def _commands(self) -> Iterator[tuple[str, Power]]:
        for path, file in self.settings_files.items():
            try:
                yield from ((path, power) for power in self.settings(path, file) if power.command)
            except Unreadable:
                continue
        catalogue = self.state.catalogue
        ids = {
            self.tree.follow(each.path) or each.path: i for i, each in catalogue.outlines.items()
        }
        for path, data in zip(ids, self.tree.read_each(list(ids)), strict=True):
            if isinstance(data, bytes) and _MAY_RUN.search(data):
                powers = catalogue.atoms[ids[path]].powers
                yield from ((path, power) for power in powers if power.command)

    def _named(self, source: str, names: Iterable[str]) -> Iterator[str]:
        """A variable before a path stands for some folder above the file that names it."""
        folders = [source := posixpath.dirname(source)]
        while source:
            folders.append(source := posixpath.dirname(source))
        for name in dict.fromkeys(names):
            relative = re.sub(r"^.*(\$_|\{\})/", "", name).lstrip("/")
            tries = [posixpath.join(folder, relative) for folder in folders]
            # A collection names its hooks' scripts by where they will be installed.
            if "hooks/" in relative:
                tries.append(posixpath.join(folders[0], posixpath.basename(relative)))
            paths = map(self.tree.follow, tries)
            if path := next((path for path in paths if path in self.tree.entries), None):
                yield path


def _words(command: str) -> list[str]:
    """Any word of a command may be a path, in the syntax of any shell."""
    from cortex.powers.scripts.reader import read_command

    words = [*_PATH.findall(command.replace("\\", "/")), *read_command(command).files]
    folders = (re.sub(r"^\$[^/]*", "", re.sub("[\"']", "", f)) for f in _FOLDER.findall(command))
    return [*(f"{folder}/{word}" for folder in folders for word in words), *words]


def _without(power: Power, secret: str) -> Power:
    subject = power.subject.replace(secret, REDACTED)
    return replace(power, subject=subject, identity=power.identity or power.subject)
