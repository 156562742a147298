"""The files that an atom draws in, which its hash cannot cover.

They are the programs that it has a host run, what its symlinks lead to, and its `contentRef`.
The hash also ignores the order of keys, so where the last rule wins, the atom's own file is among
them, with a digest of that order.
"""

import hashlib
import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, NamedTuple

from cortex.cache.facts import Facts, FileCache, Reader, as_is
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile, side_file
from cortex.model.terms import is_reserved, relative_path
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.scripts.languages import language_if_run, language_of
from cortex.problems import Unreadable
from cortex.storage.tree import Mode, Tree, pointed_digest

_FOLDER = re.compile(r"(?:\bcd|--directory|--cwd|--project|--prefix| -C)[ =]+([^\s;&|]+)")
_PATH = re.compile(r"[\w.@/-]+")
_MOST_THROUGH_LINKS = 2000

Word = tuple[str, bool]
"""A word of a command, and whether it is run. One that is only mentioned may name data."""


class _Content(NamedTuple):
    sha256: str
    code: str | None
    """None unless it was read as a program, and is one."""
    files: Sequence[str]
    """What it may import or run, as written."""


def _read(path: str, data: bytes | Unreadable, is_run: bool | None) -> Facts:
    """`is_run` is None for a file that no command names."""
    if isinstance(data, Unreadable):
        return Facts(("0" * 64, None, []))
    sha256 = pointed_digest(data) or side_file(path, data, Mode.FILE).sha256
    if is_run is None or not (language := (language_if_run if is_run else language_of)(path, data)):
        return Facts((sha256, None, []))
    from cortex.powers.scripts.reader import read_program

    program = read_program(language, data)
    return Facts((sha256, program.digest, list(program.script.files)))


LINKED = Reader("linked", _read, _Content._make, as_is)
PROGRAM = Reader("program", _read, _Content._make, as_is)


def command_words(command: str) -> list[Word]:
    """Any word of a command may be a path, in the syntax of any shell."""
    from cortex.powers.scripts.reader import read_command

    words = [(word, False) for word in _PATH.findall(command.replace("\\", "/"))]
    words += [(file, True) for file in read_command(command).files]
    folders = (re.sub(r"^\$[^/]*", "", re.sub("[\"']", "", f)) for f in _FOLDER.findall(command))
    return [*((f"{folder}/{w}", is_run) for folder in folders for w, is_run in words), *words]


def linked_mark(files: Iterable[SideFile]) -> str:
    """The same for two atoms whose linked files are."""
    return _digest(sorted((file.path, file.sha256, str(file.mode)) for file in files))


class LinkedFiles:
    def __init__(self, tree: Tree, cache: FileCache) -> None:
        self._tree = tree
        self._cache = cache

    def of(
        self, atom: Atom, words: Sequence[Word], reference: str, others: Container[str]
    ) -> tuple[SideFile, ...]:
        """`words` are its commands', and `others` the files that other atoms answer for."""
        source, found = atom.source, {}
        texts = dict(islice(self._through_links(atom, others), _MOST_THROUGH_LINKS))
        if reference and (path := self._beside(atom.path, reference)):
            texts.setdefault(path, path)
        requests = {target: (target, None) for target in texts.values()}
        contents = self._cache.summaries(LINKED, requests)
        own = set(map(source.side_path, source.side_files))
        for path, target in texts.items():
            if path != target or path not in own:
                found[path] = self._file(atom, path, contents[target])
        if rules := [p.meaning for p in atom.powers if p.kind is Kind.RULE]:
            found[atom.path] = self._file(atom, atom.path, _Content(_digest(rules), None, ()))
        commands = [(atom.path, words)]
        for file, powers in self._side_settings(atom):
            path, code = source.side_path(file), _digest(sorted(p.meaning for p in powers))
            found[path] = self._file(atom, path, _Content(file.sha256, code, ()))
            commands += [(path, command_words(each.command)) for each in powers if each.command]
        for path, content in self._run(commands).items():
            found[path] = self._file(atom, path, content)
        return tuple(found[path] for path in sorted(found))

    def programs(self, source: str, words: Sequence[Word]) -> Iterable[str]:
        """Those that a file's command runs, and those that they import or run in turn."""
        return self._run([(source, words)]).keys()

    def _run(self, commands: Sequence[tuple[str, Sequence[Word]]]) -> Mapping[str, _Content]:
        seen: dict[str, _Content] = {}
        while commands:
            # Where a file is both mentioned and run, the second stands.
            fresh = {
                path: (path, is_run)
                for is_run in (False, True)
                for source, words in commands
                for path in self._named(source, (w for w, runs in words if runs is is_run))
                if path not in seen
            }
            contents = self._cache.summaries(PROGRAM, fresh)
            programs = {path: content for path, content in contents.items() if content.code}
            seen |= programs
            commands = [(path, [(f, True) for f in each.files]) for path, each in programs.items()]
        return seen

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
            if "*" in relative:
                yield from next(filter(None, map(self._matching, tries)), ())
            elif path := self._first(tries):
                yield path

    def _matching(self, pattern: str) -> list[str]:
        folder, name = posixpath.split(pattern)
        paths = (
            self._tree.under(folder := self._tree.follow(folder) or "") if "/" in pattern else ()
        )
        beside = (path for path in paths if posixpath.dirname(path) == folder)
        return [path for path in beside if fnmatchcase(posixpath.basename(path), name)]

    def _beside(self, source: str, reference: str) -> str | None:
        return self._first([posixpath.join(posixpath.dirname(source), reference), reference])

    def _first(self, paths: Iterable[str]) -> str | None:
        return next((p for p in map(self._tree.follow, paths) if p in self._tree.entries), None)

    def _through_links(self, atom: Atom, others: Container[str]) -> Iterator[tuple[str, str]]:
        """Each path that a symlink gives the atom, with the file outside it that is there."""
        tree, source = self._tree, atom.source
        own = {atom.path, *map(source.side_path, source.side_files)}
        for link in (source.side_path(f) for f in source.side_files if f.mode is Mode.SYMLINK):
            # A link to a folder above would take in the atom itself, and all its neighbours.
            if not (target := tree.follow(link)) or link.startswith(f"{target}/"):
                continue
            for path in [target] if target in tree.entries else tree.under(target):
                is_foreign = path not in own and path not in others and not is_reserved(path)
                if is_foreign and not tree.is_link(path):
                    yield link + path.removeprefix(target), path

    def _side_settings(self, atom: Atom) -> Iterator[tuple[SideFile, list[Power]]]:
        from cortex.powers.formats import read_powers

        for file in atom.source.side_files if atom.dialect.members else ():
            settings = atom.dialect.side_settings(file.path, atom.fields)
            if settings and file.mode is not Mode.SYMLINK:
                try:
                    data = atom.source.read_side_file(file) or b""
                    yield file, read_powers(settings, data, file.path)
                except Unreadable:
                    yield file, [_unread(file)]

    def _file(self, atom: Atom, path: str, content: _Content) -> SideFile:
        folder = atom.source.folder
        is_inside = folder is not None and (not folder or path.startswith(f"{folder}/"))
        name = relative_path(path, folder) if is_inside else f"/{path}"
        mode = self._tree.entries[self._tree.follow(path) or path].mode
        return SideFile(name, content.sha256, mode, code=content.code)


def _unread(file: SideFile) -> Power:
    return Power(Kind.UNREAD, file.sha256, Effect.ALLOW, file.path)


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
