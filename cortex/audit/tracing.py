"""Finds the release that a text comes from: first the atoms that it is like, then the version."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

from cortex.catalogue.linking import known_name
from cortex.documents.lists import canonical_value
from cortex.documents.text import composed
from cortex.hosts.registry import DEFAULT_HOST
from cortex.install.compiler import compile_atom
from cortex.model.atom import Atom
from cortex.model.conversion import bloc_text, profile_text, tools_dialect
from cortex.model.terms import AtomType
from cortex.powers.scripts.languages import language_of
from cortex.problems import Refusal
from cortex.releases.history import History
from cortex.releases.ledger import RELEASES, Reference, release_path
from cortex.releases.levels import order
from cortex.similarity.shingles import Collection, Index, Shingles, shingles
from cortex.storage.cache_file import CacheFile
from cortex.storage.parallel import parallel_map
from cortex.versions.script_rules import script_powers

# Divergence's two bars: for a pair that is worth investigating, and for one worth showing.
_ALIKE, _ALIKE_BY_NAME = 0.6, 0.3
# Files of settings, and those that have a fixed name, are alike wherever they were written.
_ALIKE_IF_FIXED = 0.75
_FEWEST_RUNS = 12
_BRIEF = 100
_TITLE = re.compile(r"\A#+ .*\n")
_WORD = re.compile(r"\w+")
_QUOTED_RULES = "\n\n## Governance\n\nThese rules hold whatever the task."
_NOT_TRAITS = frozenset({"id", "name", "label", "description", "type", "blocType", "metadata"})


class Fingerprint(NamedTuple):
    """As much of an atom as it takes to trace it. It is plain data, and has none of its text."""

    name: str
    """Empty where the host decides what such a file is called."""
    hash: str = ""
    body: bytes = b""
    description: bytes = b""
    scripts: frozenset[int] = frozenset()
    sample: tuple[int, bytes] = (0, b"")
    """Its shingles. They are left out if its hash is that of a release."""
    is_brief: bool = False
    """A few words, such as "Follow the guide", may be the whole text of unrelated atoms."""
    files: frozenset[int] = frozenset()
    traits: frozenset[int] = frozenset()
    """Each setting of its header, and each power of its scripts."""
    pairs: bytes = b""
    """Every two words that follow each other: a sample cannot tell two versions apart."""
    description_pairs: bytes = b""
    is_as_installed: bool = False
    """Whether its files are those that the record of a pin describes."""


class _Distance(NamedTuple):
    """From a copy to a release. Each field counts only where those before it are equal."""

    has_another_body: bool = False
    text: int = 0
    added: int = 0
    """The side files and traits that the release does not have."""
    lacking: int = 0
    """Those that only the release has. They say least, since copying often drops them."""


def words(text: str) -> str:
    """The same for two texts that differ in their line ends, indentation or wrapping."""
    return " ".join(composed(text).split())


def common_tools(atom: Atom) -> frozenset[str] | None:
    """Its list of tools, in Cortex's names."""
    tools = atom.tool_lists.tools
    translation = tools_dialect(atom).common_tools(tools or ())
    return frozenset(translation.tools) if translation and tools is not None else tools


class Tracer:
    def __init__(self, history: History, cache: CacheFile | None = None) -> None:
        self.history = history
        self._cache = cache
        self._details: dict[Reference, list[Fingerprint]] = {}

    def prepare(self) -> None:
        """Read the releases now, so that each of several processes need not."""
        _ = self._index

    def fingerprint(self, name: str, subject: Atom | str) -> Fingerprint:
        """With no more than tracing it takes today."""
        if isinstance(subject, Atom) and subject.hash in self._by_hash:
            known = Fingerprint(_name(subject), subject.hash)
            return _detailed(known, subject, "") if len(self._by_hash[known.hash]) > 1 else known
        text = _text(subject) if isinstance(subject, Atom) else subject
        outline = _outline(name, subject, text)
        return _detailed(outline, subject, text) if self._candidates(outline) else outline

    def trace(self, mark: Fingerprint | None, pin: Reference | None = None) -> Reference | None:
        """A pin is believed if we made its release, and its files are no nearer to another."""
        if pin and (pinned := self._ours(pin)):
            return (mark and self._overwriting(mark, pinned)) or pinned
        if mark is None or not (candidates := self._candidates(mark)):
            return None
        if len(candidates) == 1:
            return candidates[0]
        versions = defaultdict(list)
        for each in sorted(candidates, key=lambda each: order(each[1]), reverse=True):
            versions[each[0]].append(each)
        best = (min(each, key=lambda r: self._rank(mark, r)) for each in versions.values())
        return min(best, key=lambda release: self._rank_of_atom(mark, release))

    def still_holds(
        self, release: Reference | None, mark: Fingerprint | None, pin: Reference | None
    ) -> bool:
        """Whether what was traced against other records would be traced to the same today."""
        # A fingerprint leaves out what there was no need for then.
        is_partial = mark is not None and not (mark.traits or mark.pairs)
        if mark and is_partial and pin and mark.hash not in self._by_hash:
            return not self._candidates(mark) and self.trace(mark, pin) == release
        if mark and is_partial and len(self._candidates(mark)) > 1:
            return self.is_pinned(release, pin) and self.trace(mark, pin) == release
        return self.trace(mark, pin) == release

    def is_pinned(self, release: Reference | None, pin: Reference | None) -> bool:
        return release is not None and pin is not None and self._ours(pin) == release

    def _ours(self, pin: Reference) -> Reference | None:
        equal = [each for each in self._by_hash.get(pin[2] or "", ()) if each[0] == pin[0]]
        return pin if pin in equal else next(reversed(equal), None)

    def _overwriting(self, mark: Fingerprint, pinned: Reference) -> Reference | None:
        """The release that has taken a pin's place. No edit clears a pin of a yanked one."""
        equal = self._by_hash.get(mark.hash, [])
        if pinned in equal or self._is_yanked(pinned):
            return None
        if mark.is_as_installed:
            # What a host cannot hold may be all that sets its release apart from another.
            return self.trace(mark) if equal and all(map(self._is_yanked, equal)) else None
        if (nearest := self.trace(mark)) is None or equal:
            return nearest
        theirs, ours = (self._distance(mark, r)._replace(lacking=0) for r in (nearest, pinned))
        # A text that was written anew is nearest to the shortest release, and owes it nothing.
        is_alike = not theirs.has_another_body or theirs.text < len(array("I", mark.pairs))
        return nearest if is_alike and theirs < ours else None

    def _candidates(self, mark: Fingerprint) -> list[Reference]:
        if equal := self._by_hash.get(mark.hash):
            return equal
        text = Shingles._make(mark.sample)
        is_long = len(text.runs) >= _FEWEST_RUNS
        found = {
            identifier
            for identifier, known in self._by_body.get(mark.body, ())
            if not mark.is_brief or mark.name == known.name or mark.description == known.description
        }
        for identifier, known in self._by_name.get(mark.name, ()):
            is_described_alike = mark.description and mark.description == known.description
            if is_described_alike or mark.scripts & known.scripts:
                found.add(identifier)
        if text.runs and self._index.near(text, 0.15):
            for number, overlap in Collection([text]).overlaps(0, self._collection, self._index):
                for identifier, known in self._by_text[self._collection.texts[number]]:
                    is_namesake = mark.name and mark.name == known.name
                    bar = _ALIKE if mark.name or known.name else _ALIKE_IF_FIXED
                    if overlap.confidence >= (_ALIKE_BY_NAME if is_namesake else bar):
                        found.update([identifier] if is_long or is_namesake else ())
        return [release for identifier in sorted(found) for release in self._by_id[identifier]]

    def _rank(self, mark: Fingerprint, release: Reference) -> tuple[_Distance, int]:
        """Of versions that are as near, a yanked one comes first, unless it was released again."""
        distance = self._distance(mark, release)
        if not self._is_yanked(release):
            return distance, 0
        is_reissued = not all(map(self._is_yanked, self._by_hash[release[2] or ""]))
        is_cleared = not any(distance) or (is_reissued and not distance.has_another_body)
        return distance, 1 if is_cleared else -1

    def _rank_of_atom(self, mark: Fingerprint, release: Reference) -> tuple[_Distance, bool, bool]:
        is_namesake = any(mark.name == known.name for known in self._detailed(release))
        return self._distance(mark, release), not is_namesake, not self._is_yanked(release)

    def _distance(self, mark: Fingerprint, release: Reference) -> _Distance:
        return min(_distance(mark, known) for known in self._detailed(release))

    def _is_yanked(self, release: Reference) -> bool:
        return self.history.yanked(*release[:2]) is not None

    def _detailed(self, release: Reference) -> list[Fingerprint]:
        if release not in self._details:
            atom = self.history.atom(self.history.get(*release[:2]))
            outlines = map(Fingerprint._make, self._outlines[release])
            self._details[release] = [
                _detailed(outline, atom, text)
                for outline, text in zip(outlines, _texts(atom), strict=True)
            ]
        return self._details[release]

    @cached_property
    def _by_id(self) -> dict[str, list[Reference]]:
        found = defaultdict(list)
        for each in map(self.history.summary, self.history.records):
            if each.folder == RELEASES and not each.is_tombstone:
                found[each.id].append((each.id, each.version, each.hash))
        return {i: sorted(each, key=lambda r: order(r[1])) for i, each in found.items()}

    @cached_property
    def _by_hash(self) -> dict[str, list[Reference]]:
        found = defaultdict(list)
        for release in (release for each in self._by_id.values() for release in each):
            found[release[2] or ""].append(release)
        return dict(found)

    @cached_property
    def _outlines(self) -> dict[Reference, list[tuple[Any, ...]]]:
        """A release never changes, so each is read once."""

        def outline(some: Sequence[Reference]) -> list[Any]:
            self.history.records.some([release_path(*each[:2]) for each in some])
            atoms = (self.history.atom(self.history.get(*each[:2])) for each in some)
            return [[tuple(_outline(a.id, a, text)) for text in _texts(a)] for a in atoms]

        kept = (self._cache and self._cache.load()) or {}
        releases = [release for each in self._by_id.values() for release in each]
        if fresh := [release for release in releases if release not in kept]:
            kept.update(zip(fresh, parallel_map(outline, fresh), strict=True))
            if self._cache:
                self._cache.save({release: kept[release] for release in releases}, "")
        return {release: kept[release] for release in releases}

    def _grouped(self, key: str) -> dict[Any, list[tuple[str, Fingerprint]]]:
        found = defaultdict(list)
        for release, outlines in self._outlines.items():
            for known in map(Fingerprint._make, outlines):
                found[getattr(known, key)].append((release[0], known))
        return {value: each for value, each in found.items() if value}

    @cached_property
    def _by_body(self) -> dict[bytes, list[tuple[str, Fingerprint]]]:
        return self._grouped("body")

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, Fingerprint]]]:
        return self._grouped("name")

    @cached_property
    def _by_text(self) -> dict[Shingles, list[tuple[str, Fingerprint]]]:
        return {Shingles._make(s): each for s, each in self._grouped("sample").items() if s[1]}

    @cached_property
    def _collection(self) -> Collection:
        return Collection(list(self._by_text))

    @cached_property
    def _index(self) -> Index:
        return Index(None, self._collection.texts)


def _distance(mark: Fingerprint, known: Fingerprint) -> _Distance:
    if mark.hash == known.hash:
        return _Distance()
    text = _apart(mark.pairs, known.pairs)
    if mark.description_pairs:
        text += _apart(mark.description_pairs, known.description_pairs)
    return _Distance(
        # A change of one sign, as from "./" to "/", leaves every word as it was.
        mark.body != known.body,
        text,
        2 * len(mark.files - known.files) + len(mark.traits - known.traits),
        2 * len(known.files - mark.files) + len(known.traits - mark.traits),
    )


def _apart(copied: bytes, released: bytes) -> int:
    """An edit often deletes what sets a version apart, and seldom writes it by chance."""
    ours, theirs = set(array("I", copied)), set(array("I", released))
    return 2 * len(ours - theirs) + len(theirs - ours)


def _texts(atom: Atom) -> Iterator[str]:
    """A profile of Cortex's own reaches a host with the text of its blocs in it."""
    yield _text(atom)
    if atom.dialect.is_native and atom.type is AtomType.PROFILE:
        try:
            written = compile_atom(atom, DEFAULT_HOST).files[0].text or ""
        except Refusal:
            return
        yield written.partition("\n---\n")[2]


def _text(atom: Atom) -> str:
    if atom.dialect.is_settings or atom.dialect.members:
        return str(canonical_value(atom.fields))
    if atom.type is AtomType.PROFILE:
        return profile_text(atom, (), (), (), False).partition(_QUOTED_RULES)[0]
    return bloc_text(atom)


def _name(atom: Atom) -> str:
    if atom.dialect.is_settings or atom.dialect.is_always_read:
        return ""
    return atom.id if atom.dialect.is_native else known_name(atom.dialect, atom.source)


def _outline(name: str, subject: Atom | str, text: str) -> Fingerprint:
    # A title is often added on the way to another host.
    untitled = _TITLE.sub("", text)
    body, is_brief = _digest(untitled), len(untitled) < _BRIEF
    if isinstance(subject, str):
        return Fingerprint(name, body=body, sample=(*shingles(text),), is_brief=is_brief)
    sample, description = (*shingles(f"{subject.description}\n{text}"),), subject.description
    scripts = _codes(f.sha256 for f in subject.source.side_files if language_of(f.path, b""))
    return Fingerprint(
        _name(subject), subject.hash, body, _digest(description), scripts, sample, is_brief
    )


def _detailed(outline: Fingerprint, subject: Atom | str, text: str) -> Fingerprint:
    if isinstance(subject, str):
        return outline._replace(pairs=_pairs(text))
    return outline._replace(
        files=_codes(f"{path} {file.sha256}" for path, file in subject.source.files.items()),
        traits=_codes(_traits(subject)),
        pairs=_pairs(text),
        description_pairs=_pairs(subject.description),
    )


def _pairs(text: str) -> bytes:
    found = _WORD.findall(text.casefold().replace("_", " "))
    return array("I", _codes(map(" ".join, pairwise(["", *found])))).tobytes()


def _traits(atom: Atom) -> Iterator[str]:
    settings = {**atom.extras, **atom.values, "tools": sorted(common_tools(atom) or ())}
    for key, value in settings.items():
        for entry in () if key in _NOT_TRAITS else value if isinstance(value, list) else [value]:
            yield f"{key} {canonical_value(entry)}"
    for path, file in atom.source.files.items():
        yield from (f"{path} {power.identity}" for power in script_powers(atom, file))


def _codes(texts: Iterable[str]) -> frozenset[int]:
    return frozenset([crc32(text.encode(errors="replace")) for text in texts])


def _digest(text: str) -> bytes:
    plain = words(text).encode(errors="replace")
    return blake2b(plain, digest_size=12).digest() if plain else b""
