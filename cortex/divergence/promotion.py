"""Plans bringing an atom, and what it needs, from another side into the working tree."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from cortex.catalogue.arrangement import declared_familles
from cortex.divergence.merge import (
    MAIN,
    File,
    Files,
    files_of,
    merge_files,
    own_source,
    source_of,
    stamped,
)
from cortex.divergence.score import is_same
from cortex.divergence.side import Side, common_ancestor
from cortex.documents.document import Syntax
from cortex.documents.spelling import fold
from cortex.documents.text import as_text, decode
from cortex.model.atom import Atom, Form
from cortex.model.terms import is_reserved
from cortex.problems import Finding, Refusal, Unreadable, refusal_for
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.tree import Mode

Action = Literal["added", "updated", "merged", "kept", "same"]


@dataclass(frozen=True, slots=True)
class Promoted:
    id: str
    path: str
    action: Action
    """`kept` leaves ours: only this side changed it, or it is a need with no base to merge from."""


@dataclass(frozen=True, slots=True)
class Promotion:
    atoms: tuple[Promoted, ...]
    plan: Plan
    problems: tuple[Finding, ...] = ()
    """The errors that the promoted files have here."""


@dataclass(frozen=True, slots=True)
class Promoter:
    here: Side
    there: Side
    origin: str
    """What `sourceDocId` starts with. The atom's path there follows it."""
    base_of: Callable[[Atom, Atom], Atom | None]
    """Given ours and theirs, the state that both come from."""
    is_taken: Callable[[str], bool]
    """Whether anything is on the disk at a path, even a file that git ignores."""
    take_theirs: bool = False

    def plan(self, identifier: str) -> Promotion:
        wanted = self.there.state.catalogue.get(identifier)
        atoms = []
        steps: list[Step] = []
        for theirs in self._needs(wanted):
            for finding in self.there.state.catalogue.errors(theirs.id):
                raise refusal_for(finding)
            ours = self.here.atoms.get(theirs.id)
            action, files = self._decide(ours, theirs, is_named=theirs is wanted)
            path = ours.path if ours else _new_path(theirs, wanted)
            atoms.append(Promoted(theirs.id, path, action))
            if files is not None:
                steps += self._steps(ours, theirs, path, files)
        return Promotion(tuple(atoms), tuple(steps))

    def _needs(self, wanted: Atom) -> list[Atom]:
        catalogue = self.there.state.catalogue
        atoms = [
            catalogue.get(i)
            for i in sorted(catalogue.dependencies([wanted.id]))
            if i in catalogue.atoms or i in catalogue.unread
        ]
        named = {(a.famille, a.sous_famille) for a in atoms if a.dialect.is_native and a.famille}
        missing = [
            pair for pair in named if not _declares([*self.here.atoms.values(), *atoms], *pair)
        ]
        taxonomies = (
            a for a in catalogue.atoms.values() if "familles" in a.values and a not in atoms
        )
        return atoms + [a for a in taxonomies if any(_declares([a], *pair) for pair in missing)]

    def _decide(
        self, ours: Atom | None, theirs: Atom, is_named: bool
    ) -> tuple[Action, Files | None]:
        if ours is None:
            return "added", files_of(theirs, None)
        if is_same(ours, theirs):
            return "same", None
        if ours.dialect != theirs.dialect:
            message = (
                f'"{theirs.id}" is a {ours.dialect} file here, and a {theirs.dialect} file there'
            )
            raise Refusal("promotion-conflict", 409, message, "Give ours another id, or delete it.")
        incoming = files_of(theirs, ours)
        base = ours if self._came_from_there(ours, theirs) else self.base_of(ours, theirs)
        # Our edits of what it only needs are given up where they cannot be merged, and no sooner.
        if self.take_theirs and (is_named or base is None):
            return "updated", incoming
        if base is None and is_named:
            message = (
                f'"{theirs.id}" differs here, and the two have no common ancestor to merge from'
            )
            raise Refusal("promotion-conflict", 409, message, "Replace ours with --theirs.")
        if base is None or is_same(base, theirs):
            return "kept", None
        if is_same(base, ours):
            return "updated", incoming
        try:
            merged = merge_files(theirs.id, files_of(base, ours), files_of(ours, ours), incoming)
        except Refusal as refusal:
            if self.take_theirs and refusal.code == "promotion-conflict":
                return "updated", incoming
            raise
        return "merged", merged

    def _came_from_there(self, ours: Atom, theirs: Atom) -> bool:
        """Whether that side has had our very files since the two parted.

        An atom with a `sourceDocId` of its own has no stamp to say what was promoted last time.
        """
        git, commit = self.there.state.repository, self.there.commit
        if not (git and commit and own_source(theirs)):
            return False
        shared = common_ancestor(self.here, self.there)
        place = posixpath.join(self.there.folder, theirs.source.folder or theirs.path)
        since = [f"^{shared.commit}"] if shared else []
        listing = git.ask("rev-list", "--objects", commit, *since, "--", place) or ""
        earlier = git.ask("ls-tree", "-r", shared.commit, "--", place) if shared else None
        paths = [ours.path, *map(ours.source.side_path, ours.source.side_files)]
        blobs = self.here.state.tree.blob_ids(paths).values()
        is_new = any(blob and blob in listing for blob in blobs)
        return is_new and all(blob and blob in f"{listing} {earlier}" for blob in blobs)

    def _steps(self, ours: Atom | None, theirs: Atom, path: str, files: Files) -> Iterator[Step]:
        folder = theirs.dialect.folder(path)
        if folder is None and len(files) > 1:
            message = f'"{theirs.id}" has side files there, and is a single file here'
            raise Refusal("promotion-conflict", 409, message, "Move ours into a folder of its own.")
        present = files_of(ours, ours) if ours else {}
        for name in present.keys() - files.keys():
            yield Delete(posixpath.join(folder or "", name))
        for name, file in files.items():
            target = posixpath.join(folder or "", name) if name != MAIN else path
            if name != MAIN and present.get(name) == file:
                continue
            if file.mode is Mode.SYMLINK or is_reserved(target):
                message = f"{target} would be a symlink, or one of Cortex's own files"
                raise Refusal("unsafe-path", 403, message, "Copy this atom by hand.")
            if name not in present and self.is_taken(target):
                message = f'{target} exists, and is no part of "{theirs.id}"'
                raise Refusal("path-taken", 409, message, "Move it, then promote again.")
            data = self._main_file(ours, theirs, file) if name == MAIN else file.data
            yield Write(target, data, None if name == MAIN else file.mode is Mode.EXECUTABLE)

    def _main_file(self, ours: Atom | None, theirs: Atom, file: File) -> bytes:
        text = as_text(file.data) or ""
        # A manifest's host rejects keys that it does not know, and AGENTS.md has no header.
        if theirs.dialect.syntax is Syntax.MARKDOWN and not theirs.dialect.is_always_read:
            written = theirs.source.document.as_written.text
            try:
                # A file that comes as it is there merges cleanly when that side pulls it back.
                if ours is None and source_of(written):
                    text = written
                elif not source_of(text):
                    source = (ours and own_source(ours)) or f"{self.origin}:{theirs.path}"
                    text = stamped(text, source, theirs.dialect.form is Form.SKILL)
            except Unreadable as fault:
                raise fault.refusal(theirs.path) from None
        if ours and "\r\n" in decode(self.here.state.tree.read(ours.path)).text:
            text = text.replace("\n", "\r\n")
        return text.encode()


def _new_path(atom: Atom, wanted: Atom) -> str:
    """A skill or a plugin that is a whole repository there gets a folder of its own here."""
    for top in (wanted, atom):
        if top.source.folder == "":
            home = "skills" if top.dialect.form is Form.SKILL else "plugins"
            return f"{home}/{top.id.removeprefix('plugin.')}/{atom.path}"
    return atom.path


def _declares(atoms: list[Atom], famille: str | None, child: str | None) -> bool:
    return any(
        fold(name) == fold(famille or "") and (not child or fold(child) in map(fold, children))
        for name, children in declared_familles(atoms).items()
    )
