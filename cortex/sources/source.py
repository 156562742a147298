"""A catalogue that releases are taken from. Nothing in it is believed before it is checked."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from cortex.cache.lazy import is_full
from cortex.catalogue.catalogue import Catalogue
from cortex.documents.spelling import did_you_mean
from cortex.hosts.registry import DIALECTS
from cortex.model.hashing import SideDigest, has_digest
from cortex.model.host import Host
from cortex.model.terms import AtomType, NearestFolder, Status
from cortex.pins.instance import HERE, Provenance
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.releases.history import History
from cortex.releases.ledger import missing_record, record_owner, release_path
from cortex.releases.release import Release, ReleasedFile, Yank
from cortex.secrets import find_secrets
from cortex.sources.references import references, texts_of
from cortex.storage.tree import Mode, pointed_digest
from cortex.versions.bump import LeftOut
from cortex.versions.state import State


@dataclass
class Source:
    provenance: Provenance
    state: State
    _blobs: dict[str, bytes] = field(default_factory=dict)
    _named: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def history(self) -> History:
        return self.state.history

    @property
    def catalogue(self) -> Catalogue:
        return self.state.catalogue

    @cached_property
    def faults(self) -> Mapping[str, LeftOut]:
        """The atoms that have an error, and so are not on offer. A release has none."""
        return {}

    def narrowed(self, identifiers: Sequence[str]) -> "Source":
        """A source that is good for these atoms alone, if that is quicker to read."""
        return self

    def omissions(self, release: Release) -> Iterator[str]:
        return iter(())

    def read_blobs(self, ids: Iterable[str]) -> Mapping[str, bytes]:
        return self.state.repository.read_blobs(ids) if self.state.repository else {}

    def with_content(self, records: Iterable[Release]) -> History:
        """A pin's records, whose side files are then read from here."""
        return History.of(records, self.read_blobs)

    def plugin_of(self, path: str) -> str | None:
        """The folder of the nearest plugin above a path."""
        return NearestFolder(self._folders[True])[path]

    def skill_at(self, path: str) -> str | None:
        """The id of the atom whose folder holds a path."""
        folder = NearestFolder(self._folders[False])[path]
        return self._folders[False][folder] if folder else None

    @cached_property
    def _folders(self) -> dict[bool, dict[str, str]]:
        """The ids of the plugins, and of the other atoms, by their folders."""
        found: dict[bool, dict[str, str]] = {True: {}, False: {}}
        for atom in (each for each in self.history.known if each.dialect in DIALECTS):
            dialect = DIALECTS[atom.dialect]
            if (folder := dialect.folder(atom.path)) is not None:
                found[bool(dialect.members)].setdefault(folder, atom.id)
        return found

    def needed(self, release: Release) -> tuple[Release, ...]:
        """The release, what it uses, and the skills that any of these tells an agent to read."""
        found = {each.id: each for each in self.closure(release)}
        waiting = list(found.values())
        while waiting:
            for identifier in self._skills_named(waiting.pop()):
                if identifier not in found and (other := next(self.offered(identifier), None)):
                    fresh = [each for each in self.closure(other) if each.id not in found]
                    found |= {each.id: each for each in fresh}
                    waiting += fresh
        return tuple(found.values())

    def companions(self, release: Release) -> tuple[Release, ...]:
        """What it needs, and does not use."""
        return self.needed(release)[len(self.closure(release)) :]

    def _skills_named(self, release: Release) -> list[str]:
        if release.record_path not in self._named:
            atom, plugin = self.history.atom(release), self.plugin_of(release.path)
            self.prefetch([release])
            blobs = {file.path: self._blobs.get(file.blob or "") for file in release.files}
            texts = texts_of(atom, lambda file: blobs[file.path])
            paths = (r.path for path, text in texts for r in references(text, path, atom, plugin))
            named = map(self.skill_at, filter(self.state.tree.exists, paths))
            self._named[release.record_path] = sorted(set(filter(None, named)))
        return self._named[release.record_path]

    @property
    def name(self) -> str:
        return "this workspace" if self.provenance.url == HERE else self.provenance.url

    def choose(self, identifier: str, version: str | None) -> Release:
        """That version, or else the highest that has not been withdrawn."""
        self.check_records(identifier)
        latest = self.history.latest(identifier)
        if latest is None:
            raise self._never_released(identifier)
        release = self.history.get(identifier, version) if version is not None else latest
        if release.is_tombstone:
            last = release.previous.version if release.previous else release.version
            message = f'"{identifier}" has been removed from {self.name}'
            raise Refusal("unknown-atom", 404, message, f"Its last content is {identifier}@{last}.")
        if version is not None:
            return release
        for offered in self.offered(identifier):
            return offered
        message = f'every release of "{identifier}" is yanked, or uses one that is'
        hint = f"To take one all the same, name it: {identifier}@{latest.version}"
        raise Refusal("unknown-version", 404, message, hint)

    def offered(self, identifier: str) -> Iterator[Release]:
        """From the highest down, the releases that neither are yanked nor use one that is."""
        self.check_records(identifier)
        for release in reversed(self.history.releases.get(identifier, ())):
            if not release.is_tombstone and not self.yanks(self.closure(release)):
                yield release

    def yanks(self, releases: Iterable[Release]) -> list[Yank]:
        return list(filter(None, (self.history.yanked(r.id, r.version) for r in releases)))

    def closure(self, release: Release) -> tuple[Release, ...]:
        """The release, then every release that it uses."""
        found = {release.record_path: release}
        waiting = [release]
        while waiting:
            user = waiting.pop()
            for identifier, pin in user.uses.items():
                path = release_path(identifier, pin.version)
                used = self.history.find(identifier, pin.version)
                if used is None:
                    self.check_records(identifier)
                    raise refusal_for(missing_record(path, f"{user.id} {user.version} uses it"))
                if used.hash != pin.hash:
                    raise self._altered(f"{path} is not the release that {user.id} was made with")
                if path not in found:
                    found[path] = used
                    waiting.append(used)
        return tuple(found.values())

    def check_records(self, identifier: str) -> None:
        """An unreadable record may be the newest, so an older one must not stand in for it."""
        for fault in self.history.faults:
            if record_owner(fault.path) == identifier:
                raise refusal_for(fault)

    def active_governance(self) -> list[Release]:
        ids = (i for i, each in self.history.standings.items() if each.type == "governance")
        latest = (next(self.offered(i), None) for i in ids if self.history.current(i))
        return [r for r in latest if r and self.history.atom(r).status is Status.ACTIVE]

    def prefetch(self, releases: Iterable[Release]) -> None:
        blobs = {file.blob for r in releases for file in (*r.files, *r.linked) if file.blob}
        if wanted := blobs - self._blobs.keys():
            if is_full(self._blobs):
                self._blobs = {blob: self._blobs[blob] for blob in blobs - wanted}
            self._blobs |= self.read_blobs(wanted)

    def side_file(self, release: Release, path: str, mode: Mode = Mode.FILE) -> bytes:
        """From git, or from the catalogue's own folder while the release is not yet committed."""
        # A symlink and what it leads to have the same path.
        named = [each for each in (*release.files, *release.linked) if each.path == path]
        file = min(
            named, key=lambda f: (f.mode is Mode.SYMLINK) != (mode is Mode.SYMLINK), default=None
        )
        if file is None:
            raise self._altered(f'{release.id} {release.version} has no side file "{path}"')
        self.prefetch([release])
        blob = self._blobs.get(file.blob or "")
        is_pointer = blob is not None and pointed_digest(blob) is not None
        if blob and is_pointer and (git := self.state.repository):
            blob = self._blobs[file.blob or ""] = git.download(blob) or blob
        if blob is not None and _is_content(file, blob):
            return blob
        if (present := self._present(release, path, file.mode)) is not None and _is_content(
            file, present
        ):
            return present
        about = f"{path} of {release.id} {release.version}"
        if is_pointer:
            message = f"{about} is in Git LFS, and its content cannot be had from {self.name}"
            hint = 'Install Git LFS. If you have it, the maintainer must "git lfs push", and bump.'
            raise Refusal("content-missing", 404, message, hint)
        if blob is not None:
            raise self._altered(f"{about} does not have the hash in its record")
        hint = "Use a full clone of the catalogue (git fetch --unshallow), or a newer release."
        message = f"{self.name} lacks the content of {about} (git blob {file.blob or 'unknown'})"
        raise Refusal("content-missing", 404, message, hint)

    def credential_in(self, releases: Iterable[Release]) -> str | None:
        """Where the first one is that the catalogue does not silence as a dummy."""
        for release in releases:
            folder = DIALECTS[release.dialect].folder(release.path) or ""
            sides = (
                (
                    posixpath.join(folder, f.path).lstrip("/"),
                    SideDigest(self.side_file(release, f.path, f.mode), f.mode),
                )
                for f in (*release.files, *release.linked)
                if f.path != f"/{release.path}"
            )
            texts = ((path, text) for path, side in sides for text in side.texts())
            for path, text in chain([(release.path, release.source or "")], texts):
                if find_secrets(text, path) and not self.state.settings.silences("secret", path):
                    return f"{path} of {release.id} {release.version} holds a credential"
        return None

    def _present(self, release: Release, path: str, mode: Mode) -> bytes | None:
        place = self.history.place(self.history.current(release.id) or release)
        dialect = DIALECTS.get(release.dialect)
        try:
            folder = (dialect and dialect.folder(place)) or ""
            tree, path = self.state.tree, posixpath.join(folder, path).lstrip("/")
            return tree.get(path if mode is Mode.SYMLINK else tree.follow(path) or path)
        except Unreadable:
            return None

    def _altered(self, cause: str) -> Refusal:
        hint = "The catalogue's maintainer must restore its records from git."
        return Refusal("record-altered", 422, f"in {self.name}, {cause}", hint)

    def _never_released(self, identifier: str) -> Refusal:
        atoms, is_here = self.catalogue.atoms, self.provenance.url == HERE
        if identifier in atoms:
            hint = 'Run "cortex bump".' if is_here else 'Run "cortex bump" there, and commit.'
            message = f'"{identifier}" has no release in {self.name}'
            return Refusal("unknown-version", 404, message, hint)
        namesakes = [f'"{i}"' for i in sorted(atoms) if i.endswith(f".{identifier}")]
        otherwise = "Name the source with --from." if is_here else "With no ID, install lists them."
        hint = did_you_mean(identifier, atoms, otherwise)
        hint = f"Did you mean {' or '.join(namesakes[:8])}?" if namesakes else hint
        return Refusal("unknown-atom", 404, f'{self.name} has no atom "{identifier}"', hint)


def quotes_governance(releases: Iterable[Release], target: Host | None) -> bool:
    """Whether any of these is a profile that must be compiled for the target."""
    profiles = (release for release in releases if release.type == AtomType.PROFILE)
    return target is not None and any(
        not target.takes_unchanged(DIALECTS.get(p.dialect)) for p in profiles
    )


def _is_content(file: ReleasedFile, data: bytes) -> bool:
    return not pointed_digest(data) and has_digest(data, file.sha256, file.mode)
