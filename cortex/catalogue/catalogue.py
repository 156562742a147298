"""All the atoms of one tree, with what is wrong with them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache as memoised
from functools import cached_property, partial
from typing import NamedTuple

from cortex.cache.facts import FileCache
from cortex.cache.lazy import LazyMapping, recent
from cortex.catalogue.file_facts import (
    ATOM,
    HASH,
    POINTER,
    SCREEN_CODES,
    SIDE,
    Arrangement,
    FileChecks,
    side_files,
)
from cortex.catalogue.identity import NO_PAST, Known, Past
from cortex.catalogue.linked_files import LinkedFiles, command_words, linked_mark
from cortex.catalogue.linking import known_name, less_references, link, read_atom
from cortex.documents.document import Document, read_redacted
from cortex.documents.settings import Settings, read_settings
from cortex.documents.spelling import did_you_mean
from cortex.hosts.registry import DIALECTS
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.source import SourceFile
from cortex.model.terms import AtomType, is_reserved, relative_path, unreserved_paths
from cortex.problems import (
    Finding,
    PlainFinding,
    Refusal,
    Severity,
    Unreadable,
    findings_from,
    in_order,
    plain,
    refusal_for,
)
from cortex.storage.parallel import in_background
from cortex.storage.tree import Tree

_MANY_ATOMS = 1000


class Outline(NamedTuple):
    id: str
    path: str
    dialect: str
    name: str
    """The id that it would have with no namesake and no past."""
    kind: str
    status: str
    folder: str | None
    side_paths: tuple[str, ...]
    uses: tuple[str, ...]
    hash: str
    is_valid_yaml: bool

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.side_paths)


class _Holder(NamedTuple):
    path: str
    dialect: str
    folder: str | None
    side_paths: Sequence[str]


class Contents:
    def __init__(
        self,
        tree: Tree,
        settings: Settings,
        past: Past,
        skip: Collection[str],
        like: "Contents | None",
        only: Collection[str] | None = None,
    ) -> None:
        self._tree, self._past = tree, past
        paths, entries = unreserved_paths(tree), tree.entries
        if skip or only is not None:
            paths = [path for path in paths if path not in skip and (only is None or path in only)]
        tree.prefetch(tree.links)
        self._links = [(p, target := tree.follow(p), target in entries) for p in sorted(tree.links)]
        key = ("\0".join(paths), tree.unusual, self._links, settings.mark, past.mark)
        lender: FileCache | None = like._cache if like else None
        self._cache: FileCache = FileCache(
            tree, "catalogue", key, (ATOM, SIDE, HASH), lender, only is None
        )
        self._linked = LinkedFiles(tree, self._cache)
        self._document = recent(self._read_document)
        self._plan = self._cache.derived(partial(self._arranged, paths, settings))
        self.mark = self._cache.key
        """The same for two catalogues with the same paths, links, settings and releases."""
        self.count = self._plan["count"]
        self.unread: Mapping[str, str] = self._plan["unread"]
        self.governing: Sequence[str] = self._plan["governing"]
        checks, unclaimed = self._cache.checks(ATOM), self._plan["unclaimed"]
        self._checks = {
            p: FileChecks._make(each) for p, each in checks.items() if p not in unclaimed
        }
        self.findings = list(self._findings())
        self._cache.save()

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        outlines = {}
        # The arrangement has what depends on other files. The rest changes with the atom's own.
        for identifier, path, *arranged in self._plan["outlines"]:
            digest, is_valid_yaml, _ = self._cache.detail(ATOM, path)
            outlines[identifier] = Outline._make(
                (identifier, path, *arranged, digest, is_valid_yaml)
            )
        holders = [each for each in outlines.values() if each.side_paths or not each.hash]
        hashes = self._hashes(_Holder(h.path, h.dialect, h.folder, h.side_paths) for h in holders)
        outlines |= {each.id: each._replace(hash=hashes[each.path]) for each in holders}
        outlines |= {each.id: each for each in self._as_released(outlines)}
        self._cache.save()
        return outlines

    @cached_property
    def linking(self) -> frozenset[str]:
        """The ids of the atoms that may draw in a file which their hash does not cover."""
        paths = {path for path, each in self._checks.items() if each.may_link}
        links = self._tree.links
        return frozenset(
            each.id
            for each in self.outlines.values()
            if each.path in paths
            or (each.folder == "" and each.side_paths)
            or (links and not links.isdisjoint(each.side_paths))
        )

    def linked_mark(self, identifier: str) -> str | None:
        """None if the atom's hash says all."""
        if identifier not in self.linking:
            return None
        return linked_mark(self.atoms[identifier].source.linked or ())

    def programs(self, source: str, command: str) -> Iterable[str]:
        """The files that run when a host runs the command that is written in `source`."""
        return self._linked.programs(source, command_words(command))

    @cached_property
    def atoms(self) -> LazyMapping[Atom]:
        return LazyMapping(self.outlines, self._read)

    def side_paths(self) -> dict[str, Sequence[str]]:
        """By each atom's path. `outlines` has them too, but hashes every atom that has any."""
        return {path: side_paths for _, path, *_, side_paths, _ in self._plan["outlines"]}

    def is_pointer(self, side_path: str) -> bool:
        """Whether its content is in Git LFS, and not in this clone."""
        return self._cache.detail(SIDE, side_path).startswith(POINTER)

    def declared_versions(self) -> Iterator[tuple[str, str, int]]:
        """Each version that a header declares: the path, the text as typed, and the line."""
        return (
            (path, *version) for path, each in self._checks.items() for version in each.versions
        )

    def documents(self, atoms: Sequence[Atom]) -> Iterator[Document]:
        """The documents of many atoms in turn, none of which is kept in memory."""
        contents = self._cache.contents(ATOM, [atom.path for atom in atoms])
        for atom, data in zip(atoms, contents, strict=True):
            yield read_redacted(data, atom.path, atom.dialect.syntax)

    def uses(self, identifier: str) -> Sequence[str]:
        return self.outlines[identifier].uses if identifier in self.outlines else ()

    def _arranged(self, paths: list[str], settings: Settings) -> Arrangement:
        from cortex.catalogue.arrangement import arrange
        from cortex.catalogue.discovery import Found, discover

        cache, known = self._cache, self._past.atoms()

        def hashes(files: list[Found]) -> Mapping[str, str]:
            cache.depend_on(ATOM, (each.path for each in files))
            cache.depend_on(SIDE, (path for each in files for path in each.side_paths))
            holders = (_Holder(f.path, f.summary.dialect, f.folder, f.side_paths) for f in files)
            bare = {each.path: cache.detail(ATOM, each.path).hash for each in files}
            return bare | self._hashes(
                each for each in holders if each.side_paths or not bare[each.path]
            )

        released = {entry.path: entry.dialect for entry in known}
        is_all_new = cache.is_empty and len(known) > _MANY_ATOMS
        with in_background(self._tree.known_blobs, is_all_new) as wait:
            # Each is worked out once at most, and let go once the files are found.
            clean_files, known_blobs = memoised(self._past.screened), memoised(wait)
            screened = partial(self._screened, clean_files, known_blobs)
            found, findings = discover(cache, self._tree, paths, settings, released, screened)
        plan = arrange(found, findings, self._tree, settings, known, hashes)
        plan["unclaimed"] = set(cache.paths(ATOM)) - {each.path for each in found}
        return plan

    def _screened(
        self,
        clean_files: Callable[[], Mapping[str, tuple[str, str | None]]],
        known_blobs: Callable[[], Mapping[str, str | None]],
        paths: Sequence[str],
    ) -> dict[str, tuple[str, str | None]]:
        """Those that git shows to be as they were when a release found them clean."""
        released = clean_files()
        blobs = known_blobs() if any(path in released for path in paths) else {}
        found = ((p, released[p]) for p in paths if p in released and p not in self._tree.links)
        return {path: about for path, about in found if about[0] == blobs.get(path)}

    def _as_released(self, outlines: Mapping[str, Outline]) -> Iterator[Outline]:
        """Format 1 began by giving a skill at a plugin's top the whole folder, and hashed it so.

        Such a release stands until the folder changes.
        """
        plugins = {o.folder for o in outlines.values() if DIALECTS[o.dialect].members}
        skills = [o for o in outlines.values() if o.folder in plugins and o.kind == "bloc/skill"]
        released = {each.hash for each in self._past.atoms()} if skills else set()
        for skill in (each for each in skills if each.folder is not None):
            inner = {p for o in outlines.values() if o.kind == skill.kind for p in o.paths}
            outer = (p for p in self._tree.under(skill.folder or "") if not is_reserved(p))
            paths = tuple(p for p in outer if p in skill.side_paths or p not in inner)
            requests = {path: (path, self._tree.entries[path].mode.value) for path in paths}
            if all(self._cache.summaries(SIDE, requests).values()):
                holder = _Holder(skill.path, skill.dialect, skill.folder, paths)
                if (digest := self._hashes([holder])[skill.path]) in released:
                    yield skill._replace(side_paths=paths, hash=digest)

    def _findings(self) -> Iterator[Finding]:
        rows, partial_atoms = list(self._plan["findings"]), self._plan["partial"]
        for path, checks in self._checks.items():
            rows += checks.on_the_file
            if path not in partial_atoms:
                rows += checks.on_the_atom
        rows += (row for each in self._cache.checks(SIDE).values() for row in each)
        yield from findings_from(rows)
        yield from self._link_findings(partial_atoms)

    def _link_findings(self, left_out: Collection[str]) -> list[Finding]:
        """Links may lead to any file at all, so these rest on the whole listing."""
        linking = {p: c.links for p, c in self._checks.items() if c.links and p not in left_out}

        def check() -> list[PlainFinding]:
            from cortex.catalogue.links import check_links

            held = self.side_paths()
            atoms = ((path, held[path], links) for path, links in linking.items() if path in held)
            return plain(check_links(atoms, self._tree))

        inputs = (self._tree.joined_paths, self._links, linking)
        dead = findings_from(self._cache.further("links", inputs, check) if linking else [])
        # A line moves with most edits, so what is kept has the link's position in its place.
        return [replace(f, line=self._checks[f.path].link_lines[f.line]) for f in dead]

    def _hashes(self, holders: Iterable[_Holder]) -> dict[str, str]:
        requests = {
            path: (self._tree.follow(path) or path, (dialect, self._side_files(folder, held)))
            for path, dialect, folder, held in holders
        }
        return self._cache.summaries(HASH, requests)

    def _side_files(self, folder: str | None, paths: Sequence[str]) -> list[tuple[str, str, str]]:
        entries = self._tree.entries
        return [(relative_path(p, folder), self._digest(p), str(entries[p].mode)) for p in paths]

    def _digest(self, path: str) -> str:
        digest = self._cache.detail(SIDE, path)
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

    def _read_document(self, path: str, dialect: str) -> Document:
        [data] = self._cache.contents(ATOM, [path])
        return read_redacted(data, path, DIALECTS[dialect].syntax)

    def _side_file(self, outline: Outline, file: SideFile) -> bytes | None:
        path = posixpath.join(outline.folder or "", file.path).lstrip("/")
        if path in outline.side_paths and self._tree.entries[path].mode is file.mode:
            return next(self._cache.contents(SIDE, [path]))
        data = next(self._tree.read_each([self._tree.follow(path) or path]))
        return data if isinstance(data, bytes) else None

    def _linked_files(self, outline: Outline) -> tuple[SideFile, ...]:
        if outline.id not in self.linking and not DIALECTS[outline.dialect].members:
            return ()
        checks = self._checks.get(outline.path, FileChecks())
        used = (self.outlines[i] for i in outline.uses if i in self.outlines)
        others = {path for each in used for path in each.paths}
        return self._linked.of(self.atoms[outline.id], checks.commands, checks.content_ref, others)

    def _unlinked(self, outline: Outline) -> Atom:
        path, folder, plan = outline.path, outline.folder, self._plan
        document = partial(self._document, path, outline.dialect)
        files = side_files(self._side_files(folder, outline.side_paths))
        read, linked = partial(self._side_file, outline), partial(self._linked_files, outline)
        plugin = plan["plugins"].get(path)
        source = SourceFile(path, document, folder, files, plugin, read, outline.hash, linked)
        uses, reading = plan["resolved"].get(outline.id), self._cache.detail(ATOM, path).reading
        atom = read_atom(outline.id, DIALECTS[outline.dialect], source, uses, reading)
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


@dataclass(frozen=True)
class Catalogue:
    tree: Tree
    settings: Settings
    contents: Contents
    findings: tuple[Finding, ...] = ()
    silenced: tuple[Finding, ...] = ()
    """The findings that cortex.yml silences. They hold nothing back."""
    remarks: tuple[Finding, ...] = ()

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        """By id, each after the atoms that it uses."""
        return self.contents.outlines

    @cached_property
    def atoms(self) -> Mapping[str, Atom]:
        """In the same order. Each is unpacked when it is asked for, and read when its text is."""
        return self.contents.atoms

    @property
    def unread(self) -> Mapping[str, str]:
        """Ids whose file cannot be read or told apart, with its path. They are not deleted."""
        return self.contents.unread

    def get(self, identifier: str) -> Atom:
        if identifier in self.atoms:
            return self.atoms[identifier]
        for finding in self.errors_by_path.get(self.unread.get(identifier, ""), ()):
            raise refusal_for(finding)
        namesakes = sorted(i for i in self.atoms if i.endswith(f".{identifier}"))
        at_path = [each.id for each in self.outlines.values() if each.path == identifier]
        hint = did_you_mean(identifier, self.atoms, 'See "cortex list".')
        if choices := at_path or namesakes:
            hint = "Did you mean " + " or ".join(f'"{choice}"' for choice in choices[:8]) + "?"
        raise Refusal("unknown-atom", 404, f'there is no atom "{identifier}"', hint)

    @property
    def known(self) -> list[Known]:
        """The atoms, for a catalogue that is compared with this one to keep their ids."""
        return [Known(a.id, a.path, a.dialect, a.name, a.hash) for a in self.outlines.values()]

    def governing(self) -> list[Atom]:
        """The atoms that are rules, or that may have been meant as one."""
        return [self.atoms[identifier] for identifier in self.contents.governing]

    def with_findings(self, findings: Iterable[Finding]) -> "Catalogue":
        if not (findings := list(findings)):
            return self
        reported, silenced, remarks = list(self.findings), list(self.silenced), list(self.remarks)
        for finding in findings:
            if self.settings.silences(finding.code, finding.path):
                silenced.append(finding)
            else:
                (remarks if finding.severity is Severity.REMARK else reported).append(finding)
        return replace(
            self, findings=in_order(reported), silenced=in_order(silenced), remarks=tuple(remarks)
        )

    def is_clean(self, identifier: str) -> bool:
        """Whether the search of its files' text finds nothing, not even what is silenced."""
        atom = self.outlines[identifier]
        is_all_seen = not any(map(self.contents.is_pointer, atom.side_paths))
        return is_all_seen and self._searched_out.isdisjoint(atom.paths)

    @cached_property
    def _searched_out(self) -> set[str]:
        return {f.path for f in self.contents.findings if f.code in SCREEN_CODES}

    def errors(self, identifier: str) -> list[Finding]:
        """The errors in an atom's file and side files."""
        paths = self.outlines[identifier].paths
        return [finding for path in paths for finding in self.errors_by_path.get(path, ())]

    @cached_property
    def errors_by_path(self) -> Mapping[str, list[Finding]]:
        errors = defaultdict(list)
        # Silence cannot make a file readable, and a refusal must still say what is wrong with it.
        unread = set(self.unread.values())
        for finding in (*self.findings, *(f for f in self.silenced if f.path in unread)):
            if finding.is_error:
                errors[finding.path].append(finding)
        return dict(errors)

    @cached_property
    def users(self) -> Mapping[str, list[str]]:
        """The ids of the atoms that use each id directly."""
        users = defaultdict(list)
        for identifier in sorted(i for i, each in self.outlines.items() if each.uses):
            for used in self.outlines[identifier].uses:
                users[used].append(identifier)
        return dict(users)

    def dependents(self, identifier: str) -> list[str]:
        """Every atom that uses this one, at any remove."""
        return sorted(closure([identifier], lambda i: self.users.get(i, ())) - {identifier})

    def dependencies(self, identifiers: Iterable[str]) -> set[str]:
        """These ids, with every id that they use at any remove."""
        return closure(identifiers, self.contents.uses)

    def profiles_using(self, identifier: str) -> list[str]:
        return [i for i in self.dependents(identifier) if self.outlines[i].kind == AtomType.PROFILE]


def load_settings(tree: Tree) -> Settings:
    if SETTINGS_PATH not in tree.entries:
        return Settings()
    try:
        return read_settings(tree.get(tree.follow(SETTINGS_PATH) or "") or tree.read(SETTINGS_PATH))
    except Unreadable as fault:
        raise fault.refusal(SETTINGS_PATH) from None


def load_catalogue(
    tree: Tree,
    settings: Settings,
    past: Past = NO_PAST,
    skip: Collection[str] = (),
    like: Catalogue | None = None,
    only: Collection[str] | None = None,
) -> Catalogue:
    """`past` has the atoms whose ids must be kept, and `skip` the paths that are no atoms.

    `like` is a catalogue that has many of the same files, which then need not be examined again.
    With `only`, no other file is looked at.
    """
    contents = Contents(tree, settings, past, skip, like.contents if like else None, only)
    return Catalogue(tree, settings, contents).with_findings(
        [*settings.findings, *contents.findings]
    )


def as_known(atom: Atom) -> Known:
    name = atom.id if atom.dialect.is_native else known_name(atom.dialect, atom.source)
    return Known(atom.id, atom.path, atom.dialect.name, name, atom.hash)
