"""The powers in one tree's files of settings, and the programs that they have a host run."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cortex.documents.text import decode
from cortex.hosts.files import INSTRUCTION_FILES, is_run_unasked, settings_file
from cortex.hosts.registry import DEFAULT_HOST, DIALECTS
from cortex.limits import DOCUMENT, FILE, Limit
from cortex.model.atom import Dialect
from cortex.model.terms import relative_path
from cortex.powers.power import Kind, Power
from cortex.powers.scripts.languages import language_if_run, language_of
from cortex.powers.settings import SettingsFile
from cortex.problems import Unreadable
from cortex.review.places import aliases
from cortex.storage.tree import cannot_read
from cortex.versions.manifests import Manifests
from cortex.versions.state import State

if TYPE_CHECKING:
    from cortex.powers.scripts.reader import Program

_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_OUTSIDE = re.compile(r"(?<!\S)@((?:~|\.\.|/(?:etc|home|root|Users|var|proc))/[\w./-]*\w)")
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")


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
        from cortex.powers.formats import read_powers

        return read_powers(file, self.data(path, DOCUMENT) or b"", path)

    def settings_file(self, path: str) -> SettingsFile | None:
        """By its name, or by its place in a plugin."""
        if (file := settings_file(path)) or not path.endswith((".json", ".toml")):
            return file
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            for dialect, fields in self._plugins.get(folder, ()):
                if file := dialect.side_settings(relative_path(path, folder), fields()):
                    return file
        return None

    def program(self, path: str) -> "Program | None":
        from cortex.powers.scripts.reader import read_program

        try:
            data = self.data(path)
        except Unreadable:
            return None
        if data is None:
            return None
        language = language_of(path, data) or (
            path in self.programs and language_if_run(path, data)
        )
        return read_program(language, data) if language else None

    def outside_imports(self, path: str) -> dict[str, int]:
        """What instructions pull in from the reader's own machine, each with its line."""
        text = _CODE.sub(
            lambda code: "\n" * code[0].count("\n"), decode(self.data(path) or b"").text
        )
        folder = posixpath.dirname(path)
        return {
            found[1]: text.count("\n", 0, found.start()) + 1
            for found in _OUTSIDE.finditer(text)
            if not found[1].startswith("..") or not self.tree.follow(f"{folder or '.'}/{found[1]}")
        }

    @cached_property
    def aliases(self) -> dict[str, str]:
        return aliases(self.tree)

    @cached_property
    def settings_files(self) -> dict[str, SettingsFile]:
        files = {path: file for path in self.tree.paths if (file := self.settings_file(path))}
        self.tree.prefetch(files)
        linked = (path for path, target in self.aliases.items() if target not in files)
        files |= {path: file for path in linked if (file := settings_file(path))}
        return files

    @cached_property
    def programs(self) -> dict[str, Power | None]:
        """Each file that is run unasked, with the hook or the server that leads to it."""
        reached = self.state.catalogue.contents.programs
        found: dict[str, Power | None] = {}
        for path in filter(is_run_unasked, [*self.tree.paths, *self.aliases]):
            found |= dict.fromkeys(reached(path, shlex.quote(posixpath.basename(path))))
        for source, power in self._commands():
            for path in reached(source, power.command):
                # Of several that run it, a guard matters the most.
                if path not in found or power.kind is Kind.GUARD:
                    found[path] = power
        return found

    @cached_property
    def imported(self) -> set[str]:
        """The files that instructions pull in with `@path`, at any remove."""
        waiting = [p for p in self.tree.paths if p.rpartition("/")[2] in INSTRUCTION_FILES]
        found: set[str] = set()
        while waiting:
            self.tree.prefetch(self._files(waiting))
            named = (name for path in waiting for name in (path, *self._imports(path)))
            waiting = sorted(self._files(named) - found)
            found.update(waiting)
        return found

    def _files(self, paths: Iterable[str]) -> set[str]:
        return {
            target
            for path in paths
            if (target := self.tree.follow(path) or "") in self.tree.entries
        }

    def _imports(self, path: str) -> list[str]:
        try:
            text = decode(self.data(path) or b"").text
        except Unreadable:
            return []
        names = _IMPORT.findall(text) if "@" in text else ()
        return [posixpath.join(posixpath.dirname(path), name) for name in names]

    def _commands(self) -> Iterator[tuple[str, Power]]:
        for path, file in self.settings_files.items():
            try:
                yield from ((path, power) for power in self.settings(path, file) if power.command)
            except Unreadable:
                continue
        catalogue = self.state.catalogue
        for atom in map(catalogue.atoms.__getitem__, sorted(catalogue.contents.linking)):
            yield from ((atom.path, power) for power in atom.powers if power.command)

    @cached_property
    def _plugins(self) -> Mapping[str, Sequence[tuple[Dialect, Callable[[], Mapping[str, Any]]]]]:
        """Each definition of a plugin, by its folder, with a way to read its fields."""
        catalogue = self.state.catalogue
        found = defaultdict(list)
        for each in catalogue.outlines.values():
            if (dialect := DIALECTS[each.dialect]).members:
                found[each.folder or ""].append((dialect, partial(self._fields, each.id)))
        if marketplace := DEFAULT_HOST.marketplace:
            for entry in Manifests(self.state).bare_entries:
                found[entry.folder or ""].append((marketplace.dialect, partial(dict, entry.fields)))
        return found

    def _fields(self, identifier: str) -> Mapping[str, Any]:
        return self.state.catalogue.atoms[identifier].fields
