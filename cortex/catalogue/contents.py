"""What a tree's catalogue holds. Each part is unpacked, or read, when it is first asked for."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from cortex.cache.facts import LazyMapping, Study
from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.examining import (
    ATOM,
    EXAMINERS,
    HASH,
    LIMITS,
    POINTER,
    SIDE,
    side_files,
    unpacked,
)
from cortex.catalogue.hashing import SideFile
from cortex.catalogue.identity import Past
from cortex.catalogue.linking import less_references, link
from cortex.catalogue.naming import relative_path
from cortex.catalogue.outline import Outline
from cortex.catalogue.reading import read_atom
from cortex.catalogue.sketch import Remarks
from cortex.catalogue.source import SourceFile, no_side_file
from cortex.catalogue.terms import unreserved_paths
from cortex.documents.document import Document, read_redacted
from cortex.documents.settings import Settings
from cortex.problems import PlainFinding, findings_from, plain
from cortex.storage.tree import Mode, Tree

_Holder = tuple[str, str, str | None, Sequence[str]]
"""An atom's path, dialect, folder and side files."""


class Contents:
    def __init__(
        self,
        tree: Tree,
        settings: Settings,
        past: Past,
        skip: Collection[str],
        like: "Contents | None",
    ) -> None:
        self._tree, self._past = tree, past
        paths, entries, usual = unreserved_paths(tree), tree.entries, Mode.FILE
        if skip:
            paths = [path for path in paths if path not in skip]
        tree.prefetch(tree.links)
        self._links = [(p, target := tree.follow(p), target in entries) for p in sorted(tree.links)]
        unusual = [path for path in paths if entries[path].mode is not usual]
        situation = ("\0".join(paths), unusual, self._links, repr(settings.values), past.mark)
        lender: Study | None = like._study if like else None
        self._study: Study = Study(tree, "catalogue", situation, EXAMINERS, lender, LIMITS)
        self._plan = self._study.conclusion(partial(self._arranged, paths, settings, past))
        self.count: int = self._plan["count"]
        self.unread: Mapping[str, str] = self._plan["unread"]
        self.governing: Sequence[str] = self._plan["governing"]
        remarks, unclaimed = self._study.remarks(ATOM), self._plan["unclaimed"]
        self._remarks = {
            p: Remarks._make(each) for p, each in remarks.items() if p not in unclaimed
        }
        self.findings = findings_from(self._findings())
        self._study.save()

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        rows, inward = self._plan["outlines"], partial(self._study.inward, ATOM)
        # A row has all that other files bear on. The rest is the file's own, and changes with it.
        outlines = {i: Outline(i, path, *rest, *inward(path)[:2]) for i, path, *rest in rows}
        holders = [each for each in outlines.values() if each.side_paths]
        hashes = self._hashes((h.path, h.dialect, h.folder, h.side_paths) for h in holders)
        self._study.save()
        return outlines | {each.id: each._replace(hash=hashes[each.path]) for each in holders}

    @cached_property
    def atoms(self) -> LazyMapping[Atom]:
        return LazyMapping(self.outlines, self._read)

    def declared_versions(self) -> Iterator[tuple[str, str, int]]:
        """Each version that a header declares: the path, the text as typed, and the line."""
        return (
            (path, *version) for path, each in self._remarks.items() for version in each.versions
        )

    def documents(self, atoms: Sequence[Atom]) -> Iterator[Document]:
        """The documents of many atoms in turn, none of which is kept in memory."""
        contents = self._study.contents(ATOM, [atom.path for atom in atoms])
        for atom, data in zip(atoms, contents, strict=True):
            yield read_redacted(data, atom.path, DIALECTS[atom.dialect].syntax)

    def uses(self, identifier: str) -> Sequence[str]:
        return self.outlines[identifier].uses if identifier in self.outlines else ()

    def _arranged(self, paths: list[str], settings: Settings, past: Past) -> dict[str, Any]:
        from cortex.catalogue.arranging import arrange
        from cortex.catalogue.discovery import Found, discover

        study, known = self._study, past.atoms()

        def hashes(files: list[Found]) -> Mapping[str, str]:
            study.pin(ATOM, (each.path for each in files))
            study.pin(SIDE, (path for each in files for path in each.side_paths))
            holders = ((f.path, f.sketch.dialect, f.folder, f.side_paths) for f in files)
            bare = {each.path: study.inward(ATOM, each.path)[0] for each in files}
            return bare | self._hashes(each for each in holders if each[3])

        released = {entry.path: entry.dialect for entry in known}
        found, findings = discover(study, self._tree, paths, settings, released)
        plan = arrange(found, findings, self._tree, settings, known, hashes)
        return plan | {"unclaimed": set(study.examined(ATOM)) - {each.path for each in found}}

    def _findings(self) -> Iterator[PlainFinding]:
        yield from self._plan["findings"]
        partial_atoms = self._plan["partial"]
        for path, remarks in self._remarks.items():
            yield from remarks.on_the_file
            if path not in partial_atoms:
                yield from remarks.on_the_atom
        for findings in self._study.remarks(SIDE).values():
            yield from findings
        yield from self._link_findings(partial_atoms)

    def _link_findings(self, left_out: Collection[str]) -> list[PlainFinding]:
        """Links may lead to any file at all, so these rest on the whole listing."""
        linking = {p: r.links for p, r in self._remarks.items() if r.links and p not in left_out}

        def check() -> list[PlainFinding]:
            from cortex.catalogue.links import check_links

            # The plan's rows will do, where `outlines` would hash every atom with side files.
            held = {path: side_paths for _, path, *_, side_paths, _ in self._plan["outlines"]}
            atoms = ((path, held[path], links) for path, links in linking.items() if path in held)
            return plain(check_links(atoms, self._tree))

        inputs = (self._tree.joined_paths, self._links, linking)
        dead = self._study.remembered("links", inputs, check) if linking else []
        # A line moves with most edits, so what is kept has the link's position in its place.
        return [(*f[:4], self._remarks[f[3]].link_lines[f[4]], f[5]) for f in dead]

    def _hashes(self, holders: Iterable[_Holder]) -> dict[str, str]:
        jobs = {
            path: (self._tree.follow(path) or path, (dialect, self._side_files(folder, held)))
            for path, dialect, folder, held in holders
        }
        return self._study.examine(HASH, jobs)

    def _side_files(self, folder: str | None, paths: Sequence[str]) -> list[tuple[str, str, str]]:
        entries = self._tree.entries
        return [(relative_path(p, folder), self._digest(p), str(entries[p].mode)) for p in paths]

    def _digest(self, path: str) -> str:
        digest: str = self._study.inward(SIDE, path)
        if not digest.startswith(POINTER):
            return digest
        # A pointer has the digest of the bytes, which is not that of a text with CRLF in it.
        blob = self._tree.blob_ids([path])[path]
        return self._past.released_digest(path, blob) or digest.removeprefix(POINTER)

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        return {identifier: position for position, identifier in enumerate(self.outlines)}

    def _read(self, identifiers: list[str]) -> dict[str, Atom]:
        """These atoms and all that they use, each linked to those that come before it."""
        positions, earlier = self._positions, self.atoms.made
        needed = closure(identifiers, lambda i: () if i in earlier else self.uses(i))
        wanted = sorted((i for i in needed if i in positions), key=positions.__getitem__)
        outlines = [self.outlines[i] for i in wanted if i not in earlier]
        made: dict[str, Atom] = {}

        def find(limit: int, used: str) -> Atom | None:
            return made.get(used) or earlier[used] if positions.get(used, limit) < limit else None

        for outline in outlines:
            made[outline.id] = link(self._unlinked(outline), partial(find, positions[outline.id]))
        return made

    def _document(self, path: str, dialect: str) -> Document:
        [data] = self._study.contents(ATOM, [path])
        return read_redacted(data, path, DIALECTS[dialect].syntax)

    def _side_file(self, folder: str | None, file: SideFile) -> bytes:
        [data] = self._study.contents(SIDE, [f"{folder}/{file.path}" if folder else file.path])
        return data

    def _unlinked(self, outline: Outline) -> Atom:
        path, folder, plan = outline.path, outline.folder, self._plan
        document = partial(self._document, path, outline.dialect)
        files = side_files(self._side_files(folder, outline.side_paths))
        read = partial(self._side_file, folder) if files else no_side_file
        source = SourceFile(
            path, document, folder, files, plan["plugins"].get(path), read, outline.hash
        )
        packed = self._study.inward(ATOM, path)[2]
        uses, reading = plan["resolved"].get(outline.id), unpacked(packed)
        atom = read_atom(outline.id, outline.dialect, source, uses, reading)
        if excused := self._plan["excused"].get(outline.id):
            return replace(atom, values=less_references(atom.values, excused))
        return atom


def closure(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    found, waiting = set(), list(starts)
    while waiting:
        if (identifier := waiting.pop()) not in found:
            found.add(identifier)
            waiting += following(identifier)
    return found
