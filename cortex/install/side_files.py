"""Places the files that come with an atom, and makes the paths that lead to them right."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from cortex.documents.spelling import listed
from cortex.limits import FILE
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.host import Loss
from cortex.pins.instance import InstalledFile, is_plain_path
from cortex.problems import Refusal
from cortex.sources.references import PLUGIN_ROOT, is_within, references
from cortex.storage.tree import MemoryTree, Mode

ReadSideFile = Callable[[Atom, SideFile], bytes]

_MOST_COPIES = 2000
_PROJECT_ROOT = r"\$\{(?:\w+_PROJECT_DIR(?::-\.)?|workspaceFolder)\}|\$\w+_PROJECT_DIR\b"
_ROOTS = rf"{PLUGIN_ROOT.pattern}|{_PROJECT_ROOT}|\$\(git rev-parse --show-toplevel\)"
_WORD = re.compile(rf"(?P<root>{_ROOTS})(?P<below>/[\w.@+/-]*)?|(?<![\w.@+/$~}}-])[\w.@][\w.@+/-]*")


def place_side_files(
    atom: Atom, folder: str, read: ReadSideFile
) -> tuple[list[InstalledFile], list[Loss]]:
    """A symlink is never written: what it leads to is copied."""
    held = {file.path: file for file in atom.source.side_files}
    links = {path: read(atom, file) for path, file in held.items() if file.mode is Mode.SYMLINK}
    tree = MemoryTree(dict.fromkeys(held, b"") | links, {p: f.mode for p, f in held.items()})
    copies = {path: file for path, file in held.items() if path not in links}
    losses, plain, room = [], set(copies), FILE.size
    size = cache(lambda file: len(read(atom, file)))
    for link in links:
        reached = {f.path: f for f in atom.source.linked or () if is_within(f.path, link)}
        target = tree.follow(link)
        if target is None and not reached:
            raise _unsafe(atom, f'its symlink "{link}" leads to no file that its release holds')
        for path in plain.intersection((target, *tree.under(target))) if target is not None else ():
            below = path.removeprefix(target or "").lstrip("/")
            reached[f"{link}/{below}" if below else link] = held[path]
        is_too_many = len(copies) - len(plain) + len(reached) > _MOST_COPIES
        if is_too_many or (room := room - sum(map(size, reached.values()))) < 0:
            most = f"{_MOST_COPIES:,} files or {FILE.size // 2**20} MiB"
            message = f'the symlinks of "{atom.id}" would copy over {most}, which is the limit'
            raise Refusal("limit-exceeded", 413, message, "Its maintainer must use fewer links.")
        copies |= reached
        origin = target or links[link].decode(errors="replace")
        fate = f"is written as a copy of {origin}" if reached else "leads to no side file: left out"
        losses.append(Loss(atom.id, f"files/{link}", f"the symlink {link} {fate}"))
    return [copy_of(atom, f, folder, path) for path, f in sorted(copies.items())], losses


def copy_of(atom: Atom, file: SideFile, folder: str, path: str) -> InstalledFile:
    if not is_plain_path(path):
        raise _unsafe(atom, f'its side file "{path}" has a name that cannot be written here')
    return InstalledFile(
        path=posixpath.join(folder, path),
        block=None,
        atom=atom.id,
        hash=f"sha256:{file.sha256}",
        executable=file.mode is Mode.EXECUTABLE,
        side_file=file.path,
    )


def _unsafe(atom: Atom, cause: str) -> Refusal:
    hint = "Its maintainer must put a plain file there, and release it again."
    return Refusal("unsafe-path", 403, f'"{atom.id}" is refused: {cause}', hint)


@dataclass(frozen=True)
class Layout:
    """Where the files of a source have gone. Each key is a path in the source."""

    support: str
    """The folder for what an atom draws in, which keeps the source's own order below it."""
    top: str = ""
    """What goes before a path for an agent to find it: nothing in a project."""
    exists: Callable[[str], bool] = lambda _: False
    """Whether the source has a path."""
    real: Callable[[str], str] = str
    """Where an installed file is, once linked folders are followed."""
    skills: dict[str, str] = field(default_factory=dict)
    """Their folders."""
    files: dict[str, str] = field(default_factory=dict)

    def place_of(self, path: str) -> str | None:
        for folder in sorted(self.skills, key=len, reverse=True):
            if is_within(path, folder):
                return posixpath.normpath(f"{self.skills[folder]}/{path.removeprefix(folder)}")
        if path in self.files:
            return self.files[path]
        return self.support + path if any(is_within(each, path) for each in self.files) else None

    def relinked(
        self, text: str, atom: Atom, plugin: str | None, path: str, written_as: str
    ) -> tuple[str, Iterator[Loss]]:
        """The text of the source's file at `path`, for where it is written."""
        dead, folder = [], posixpath.dirname(written_as)
        for found in reversed(list(references(text, path, atom, plugin))):
            written, place = text[found.start : found.end], self.place_of(found.path)
            if place is None or not self.exists(found.path):
                dead += [written] if self.exists(found.path) else []
                continue
            if not found.is_relative:
                right = f"{self.top}{self.real(place)}{found.quote}"
            elif posixpath.normpath(posixpath.join(folder, written)) == place:
                continue
            elif place.startswith(self.support):
                # By way of the top, so that two hosts whose folders are linked get one text.
                right = "../" * self.real(written_as).count("/") + place
            else:
                right = posixpath.relpath(
                    self.real(place), posixpath.dirname(self.real(written_as))
                )
            right += "/" * written.endswith("/")
            text = text[: found.start] + right + text[found.end :]
        if not dead and (unset := PLUGIN_ROOT.search(text)):
            dead = [unset[0]]
        message = (
            f"{posixpath.basename(path)} names what is not installed: {listed(sorted({*dead}))}"
        )
        return text, iter([Loss(atom.id, "links", message)] if dead else [])

    def command(self, line: str, plugin: str | None, root: str, is_shell: bool = True) -> str:
        """A command or an argument, with its paths from `root`."""
        if is_shell:
            line = re.sub(rf'"({_ROOTS})"(?=/)', r"\1", line)

        def moved(found: re.Match[str]) -> str:
            if not found["root"]:
                place = self._script(found[0]) if re.search(r"\w[./]\w", found[0]) else None
            elif PLUGIN_ROOT.fullmatch(found["root"]):
                path = posixpath.normpath(f"./{plugin or ''}{found['below'] or ''}")
                place = self.place_of(path) or posixpath.normpath(self.support + path)
            elif (place := self._script((found["below"] or "")[1:])) is None:
                # This one means the project that the agent is in, wherever the hook is kept.
                return (
                    found[0]
                    if self.top or not is_shell
                    else quoted(root + (found["below"] or ""), found)
                )
            return found[0] if place is None else quoted(f"{root}/{place}", found)

        def quoted(path: str, found: re.Match[str]) -> str:
            before = re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""", "", line[: found.start()])
            if not is_shell or before.count('"'):
                return path
            return f"'\"{path}\"'" if before.count("'") else f'"{path}"'

        return _WORD.sub(moved, line)

    def _script(self, word: str) -> str | None:
        """A collection names its hooks' scripts by where they will be installed."""
        word = posixpath.normpath(word)
        ends = [word, *([posixpath.basename(word)] if "hooks/" in word else [])]
        named: Mapping[str, str] = self.files
        found = (named[path] for end in ends for path in named if f"/{path}".endswith(f"/{end}"))
        return named.get(word) or next(found, None)
