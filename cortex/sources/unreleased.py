"""Takes atoms from a repository that has no releases, as if its commit had released them all."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from cortex.cache.lazy import RecentMapping
from cortex.catalogue.catalogue import Catalogue, Outline
from cortex.catalogue.identity import Known
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile, side_file
from cortex.model.terms import SKILL_FILE, is_reserved
from cortex.pins.instance import UNRELEASED
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.releases.history import History
from cortex.releases.ledger import RELEASES, Summary, release_path
from cortex.releases.levels import Level
from cortex.releases.release import Action, Pin, Record, Release, ReleasedFile, Request
from cortex.sources.references import PLUGIN_ROOT, is_within, references, texts_of
from cortex.sources.source import Source
from cortex.storage.tree import Mode, SelectedTree
from cortex.versions.bump import LeftOut, left_out
from cortex.versions.script_rules import recorded_powers
from cortex.versions.state import State

_MOST_IN_A_FOLDER = 200
_TIME = datetime.fromtimestamp(0, UTC)


@dataclass
class Unreleased(Source):
    earlier: Sequence[Known] = ()
    """The atoms that are pinned from it."""

    @property
    def catalogue(self) -> Catalogue:
        return self._identified.catalogue

    @cached_property
    def _identified(self) -> State:
        """An atom keeps the id that it was pinned by, even if a namesake has come since."""
        outlines, tree = self.state.catalogue.outlines, self.state.tree
        moved = (each for each in self.earlier if each.path in tree.entries)
        if all(each.id in outlines and outlines[each.id].path == each.path for each in moved):
            return self.state
        state = State(tree, self.state.repository, earlier=self.earlier)
        state.like = self.state
        return state

    @cached_property
    def history(self) -> History:
        outlines, version = self.catalogue.outlines, self._version
        sound = {release_path(i, version): o for i, o in outlines.items() if i not in self.faults}
        summaries = {path: self._summary(outline) for path, outline in sound.items()}

        def make(paths: list[str]) -> dict[str, Record]:
            return {path: self._release(sound[path]) for path in paths}

        return History(RecentMapping(sound, make), summaries, (), self.read_blobs)

    @cached_property
    def faults(self) -> Mapping[str, LeftOut]:
        """A plugin does without a faulty member."""
        outlines = self.catalogue.outlines
        return {
            identifier: fault
            for identifier, fault in left_out(self._identified, None).items()
            if fault.code != "uses-left-out" or not DIALECTS[outlines[identifier].dialect].members
        }

    def narrowed(self, identifiers: Sequence[str]) -> Source:
        """Skills that stand alone are read without the rest, which is then never fetched."""
        tree, paths, pinned = self.state.tree, [], {each.id for each in self.earlier}
        for identifier in identifiers:
            named = [p for p in tree.named(SKILL_FILE) if p.endswith(f"/{identifier}/{SKILL_FILE}")]
            if len(named) != 1 or tree.named(f"{identifier}.md") or identifier in pinned:
                return self
            paths += tree.under(named[0].rpartition("/")[0])
        if not paths or any(tree.is_link(p) or p.endswith("plugin.json") for p in paths):
            return self
        for data in tree.read_each(paths):
            text = "" if isinstance(data, Unreadable) else data.decode(errors="replace")
            if "../" in text or PLUGIN_ROOT.search(text):
                return self
        part = SelectedTree(tree, paths)
        few = Unreleased(self.provenance, State(part, self.state.repository, self.state.settings))
        atoms = few.catalogue.atoms
        is_whole = all(i in atoms and not few.catalogue.contents.linking for i in identifiers)
        return few if is_whole and not few.faults else self

    def check_records(self, identifier: str) -> None:
        if fault := self.faults.get(identifier):
            catalogue = self.catalogue
            for finding in catalogue.errors(identifier) if identifier in catalogue.outlines else ():
                raise refusal_for(finding)
            code = "unreadable-file" if identifier in catalogue.unread else "nothing-to-install"
            message = f"{fault.path} cannot be installed: {fault.message}"
            raise Refusal(code, 422, message, f"Its maintainer must mend it in {self.name}.")

    def omissions(self, release: Release) -> Iterator[str]:
        for member in self.catalogue.outlines[release.id].uses:
            if fault := self.faults.get(member):
                yield f"{release.id} comes without {member}: {fault.path}, {fault.message}"

    def read_blobs(self, ids: Iterable[str]) -> Mapping[str, bytes]:
        if self.provenance.commit:
            return super().read_blobs(ids)
        known = [blob for blob in ids if blob in self._paths]
        contents = self.state.tree.read_each([self._paths[blob] for blob in known])
        return {b: data for b, data in zip(known, contents, strict=True) if isinstance(data, bytes)}

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Where the content of each blob is, in a folder that no commit holds."""
        return {}

    @cached_property
    def _version(self) -> str:
        hashes = ascii([each.hash for each in self.catalogue.outlines.values()])
        mark = self.provenance.commit or hashlib.sha256(hashes.encode()).hexdigest()
        return UNRELEASED + mark[:7]

    def _uses(self, outline: Outline) -> dict[str, Pin]:
        outlines = self.catalogue.outlines
        used = (i for i in outline.uses if i in outlines and i not in self.faults)
        return {i: Pin(self._version, outlines[i].hash) for i in used}

    def _summary(self, outline: Outline) -> Summary:
        uses = tuple((i, pin.version, pin.hash) for i, pin in self._uses(outline).items())
        about = RELEASES, outline.id, self._version, outline.hash, (), uses, outline.path
        return Summary(*about, dialect=outline.dialect, name=outline.name, type=outline.kind)

    def _release(self, outline: Outline) -> Release:
        atom = self.catalogue.atoms[outline.id]
        source = atom.source
        linked = {file.path: file for file in (*self._drawn_in(atom), *(source.linked or ()))}
        return Release(
            id=atom.id,
            version=self._version,
            hash=atom.hash,
            time=_TIME,
            action=Action.CREATE,
            path=atom.path,
            dialect=outline.dialect,
            type=outline.kind,
            name=outline.name,
            level=Level.MINOR,
            reasons=(),
            changed_fields=(),
            previous=None,
            merges=(),
            uses=self._uses(outline),
            requested=Request(),
            valid_yaml=outline.is_valid_yaml,
            files=tuple(self._file(atom, file) for file in source.side_files),
            source=source.document.as_written.text,
            linked=tuple(self._file(atom, file) for _, file in sorted(linked.items())),
        )

    def _drawn_in(self, atom: Atom) -> Iterator[SideFile]:
        """The files that its text names, with what those run. A skill is not among them."""
        tree, plugin, paths = self.state.tree, self.plugin_of(atom.path), set()
        for path, text in texts_of(atom, atom.source.read_side_file):
            for target in (each.path for each in references(text, path, atom, plugin)):
                found = [target] if tree.follow(target) in tree.entries else tree.under(target)
                if len(found) <= _MOST_IN_A_FOLDER and not self.skill_at(target):
                    paths.update(found)
        for path in list(paths):
            paths.update(self.catalogue.contents.programs("", f"./{path}"))
        own = atom.source.folder
        for path in sorted(paths - {atom.path}):
            real = tree.follow(path) or ""
            is_outside = (own is None or not is_within(path, own)) and not is_reserved(path)
            is_wanted = is_outside and real in tree.entries and not path.endswith(f"/{SKILL_FILE}")
            if is_wanted and isinstance(data := next(tree.read_each([real])), bytes):
                yield side_file(f"/{path}", data, tree.entries[real].mode)

    def _file(self, atom: Atom, file: SideFile) -> ReleasedFile:
        tree, path = self.state.tree, atom.source.side_path(file)
        path = path if file.mode is Mode.SYMLINK else tree.follow(path) or path
        if (blob := tree.entries[path].blob) is None or not self.provenance.commit:
            data = tree.read(path)
            blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
            self._paths[blob] = path
        powers = recorded_powers(atom, file)
        return ReleasedFile(file.path, file.sha256, file.mode, blob, powers, file.code)
