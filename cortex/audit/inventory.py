"""Lists all that the hosts load in one tree, with its powers. No catalogue plays a part yet."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cortex.audit.loaded import PIN, SUBMODULES, linked_paths, loaded_paths
from cortex.audit.locks import Locks
from cortex.audit.report import Grant, Outside
from cortex.audit.targets import without_credentials
from cortex.catalogue.linking import known_name
from cortex.catalogue.projects import EXPORT_RECORD
from cortex.documents.marked_blocks import BEGIN, read_block
from cortex.documents.settings import Settings
from cortex.hosts.files import INSTRUCTION_FILES, is_in_host_folder
from cortex.hosts.registry import DIALECTS
from cortex.install.placement import Copies
from cortex.model.atom import Atom
from cortex.model.source import Candidate, Claim, shown_text
from cortex.model.terms import CONTAINERS, is_reserved, slug
from cortex.pins.instance import Instance, load_instances
from cortex.powers.entries import Entry, PowerDiff
from cortex.powers.power import Kind
from cortex.powers.sentences import Tense
from cortex.problems import Finding, Unreadable, refusal_for
from cortex.releases.ledger import Reference
from cortex.releases.release import Release
from cortex.review.atom_powers import granted, report_on
from cortex.review.places import linked_atoms
from cortex.review.powers import powers_today
from cortex.storage.tree import SelectedTree, Subtree, Tree
from cortex.versions.script_rules import script_powers
from cortex.versions.state import State

_BLOCK = re.compile(rf"(?m)^{BEGIN}[ \t]*([\w.-]+)")


class Found(NamedTuple):
    path: str
    name: str
    powers: tuple[Grant, ...] = ()
    atom: Atom | None = None
    text: str | None = None
    """What there is to go by without an atom: a marked block, or a file that cannot be parsed."""
    is_block: bool = False
    pin: Reference | None = None
    """The release that an instance record says this is."""
    instance: Instance | None = None
    is_edited: bool = False
    """Whether its files differ from that record."""
    unread: tuple[Grant, ...] = ()
    """What cannot be compared with its release."""
    outside: Outside | None = None

    @property
    def own_name(self) -> str:
        """Without what sets its id apart from a namesake's."""
        if self.atom is None or self.atom.dialect.is_native:
            return self.name
        return known_name(self.atom.dialect, self.atom.source)


@dataclass(frozen=True)
class _AsHostsRead(Settings):
    """Takes the place of a repository's cortex.yml, which could hide what its hosts still load."""

    paths: frozenset[str] = field(default=frozenset(), repr=False)

    def includes(self, path: str) -> bool:
        return path in self.paths

    def allows_nested(self, path: str) -> bool:
        return False


def inventory(tree: Tree) -> list[Found]:
    """Raises Refusal if a pin's record cannot be read: it may be that of a yanked release."""
    loaded = loaded_paths(tree)
    tree.prefetch(loaded | tree.links)
    tree.prefetch(linked := linked_paths(tree, loaded))
    loaded |= linked
    # Without its records, what was installed or exported is read like any other file.
    visible = (p for p in tree.paths if not (is_reserved(p) or p.endswith(EXPORT_RECORD)))
    state, locks = _state(SelectedTree(tree, visible), loaded), Locks(tree)
    found = [*_atoms(state, locks)]
    for path in _left_over(state, loaded):
        found = [each for each in found if each.path != path]
        found += _by_itself(state, path, locks)
    found += (block for path in loaded for block in _blocks(tree, path))
    found = _with_broken_links(tree, loaded, [*found, *_submodules(tree)])
    return sorted(_with_pins(tree, loaded, found), key=lambda each: (each.path, each.name))


def grants(entries: Iterable[Entry]) -> tuple[Grant, ...]:
    told = (entry.to_json() | {"line": entry.line} for entry in entries)
    return tuple(
        dict.fromkeys(
            Grant(
                str(each.get("kind", Kind.UNREAD)),
                str(each.get("subject") or each.get("reason") or ""),
                str(each["path"]),
                int(str(each["line"])),
                str(each["message"]),
            )
            for each in told
        )
    )


def _state(tree: Tree, paths: Iterable[str]) -> State:
    return State(tree, settings=_AsHostsRead(paths=frozenset(paths)))


def _atoms(state: State, locks: Locks) -> Iterator[Found]:
    """A file that grants a power is listed even if it is no atom, as some settings are not."""
    powers, by_path = powers_today(state, ()), defaultdict(list)
    for entry in (*powers.powers, *powers.unread):
        by_path[entry.path].append(entry)
    others = dict(by_path)
    for atom in (*state.catalogue.atoms.values(), *linked_atoms(state)):
        # A script that several atoms run is a power of each.
        paths = [atom.path, *map(atom.source.side_path, atom.source.files.values())]
        held = grants(entry for path in paths for entry in by_path.get(path, ()))
        yield Found(atom.path, atom.id, held, atom, outside=locks.source_of(atom))
        for path in paths:
            others.pop(path, None)
    for path, entries in others.items():
        yield Found(path, _name_of(path), grants(entries))


def _left_over(state: State, loaded: Iterable[str]) -> list[str]:
    """Files that cannot be parsed or told apart, and those that lie in another atom's folder."""
    catalogue = state.catalogue
    faulty = (p for p, faults in catalogue.errors_by_path.items() if any(map(_is_clash, faults)))
    listed = {each.path for each in catalogue.outlines.values()} | state.tree.links
    held = (path for each in catalogue.outlines.values() for path in each.side_paths)
    strays = filter(_is_at_home, set(held).intersection(loaded))
    return sorted({*catalogue.unread.values(), *faulty, *strays} - listed)


def _is_clash(fault: Finding) -> bool:
    return fault.code == "duplicate-id"


def _is_at_home(path: str) -> bool:
    if not (path.endswith((".md", ".mdc", ".toml")) and is_in_host_folder(path)):
        return False
    candidate = Candidate(path, None, b"")
    return any(dialect.claims(candidate) is Claim.HOME for dialect in DIALECTS.values())


def _by_itself(state: State, path: str, locks: Locks) -> Iterator[Found]:
    alone = _state(state.tree, [path])
    found = next((each for each in _atoms(alone, locks) if each.path == path), None)
    if found and found.atom:
        yield found
        return
    faults = alone.catalogue.errors_by_path.get(path) or state.catalogue.errors_by_path.get(path)
    if faults or path in state.catalogue.unread.values():
        reason, line = (faults[0].message, faults[0].line) if faults else ("a file is missing", 1)
        unread = Grant(Kind.UNREAD.value, reason, path, line, f"It was not understood: {reason}.")
        unparsed = (*alone.catalogue.unread.items(), *state.catalogue.unread.items())
        names = (name for name, place in unparsed if place == path)
        powers, text = found.powers if found else (unread,), _text(state.tree, path)
        yield Found(path, next(names, _name_of(path)), powers, text=text, unread=(unread,))


def _blocks(tree: Tree, path: str) -> Iterator[Found]:
    if path.rpartition("/")[2] not in INSTRUCTION_FILES or tree.is_link(path):
        return
    text = _text(tree, path, BEGIN.encode()) or ""
    for name in dict.fromkeys(_BLOCK.findall(text)):
        try:
            yield Found(path, name, text=read_block(text, name), is_block=True)
        except Unreadable:
            continue  # With no end it is no block, and its text is the file's own.


def _submodules(tree: Tree) -> Iterator[Found]:
    """A host loads what is in them, and this tree does not have it."""
    text = _text(tree, SUBMODULES) if SUBMODULES in tree.entries else None
    for section in re.split(r"(?m)^\s*\[", text or ""):
        keys = dict(re.findall(r'(?m)^\s*(path|url)\s*=\s*"?(.*?)"?\s*$', section))
        path, url = keys.get("path", ""), without_credentials(keys.get("url", ""))
        if _holds_atoms(path) and not tree.under(path):
            unread = _not_read(path, "it is a submodule, to be audited by its own URL")
            name = slug(path.rpartition("/")[2]) or "unnamed"
            yield Found(path, name, (unread,), outside=Outside("git submodule", url))


def _with_broken_links(tree: Tree, loaded: set[str], found: list[Found]) -> list[Found]:
    """Where the repository is checked out, such a link may well lead to something."""
    listed = {each.path for each in found}
    folders = {each.atom.source.folder: n for n, each in enumerate(found) if each.atom}
    for path in sorted(tree.links - listed):
        if not (path in loaded or _holds_atoms(path)) or tree.exists(path):
            continue
        unread = _not_read(path, "it is a symlink to something that the repository does not have")
        above = ("/".join(path.split("/")[:end]) for end in range(path.count("/"), -1, -1))
        number = next((folders[folder] for folder in above if folder in folders), None)
        if number is None:
            found.append(Found(path, _name_of(path), (unread,)))
        else:
            owner = found[number]
            powers = (*owner.powers, unread)
            found[number] = owner._replace(powers=powers, unread=(*owner.unread, unread))
    return found


def _holds_atoms(folder: str) -> bool:
    return is_in_host_folder(f"{folder}/") or not CONTAINERS.isdisjoint(folder.split("/"))


def _not_read(path: str, reason: str) -> Grant:
    return Grant(Kind.UNREAD.value, reason, path, 1, f"It was not read: {reason}.")


def _text(tree: Tree, path: str, mark: bytes = b"") -> str | None:
    data = next(tree.read_each([path]))
    return shown_text(data, path) if isinstance(data, bytes) and mark in data else None


def _name_of(path: str) -> str:
    stem = posixpath.splitext(path)[0]
    return ".".join(filter(None, map(slug, stem.split("/")))) or "unnamed"


def _with_pins(tree: Tree, loaded: Iterable[str], found: list[Found]) -> list[Found]:
    places = {(each.path, each.name if each.is_block else None): each for each in found}
    elsewhere: dict[tuple[Reference, str], Found] = {}
    for folder in sorted({record[1] for record in map(PIN.fullmatch, loaded) if record}):
        workspace = Subtree(tree, folder[:-1]) if folder else tree
        instances, faults = load_instances(workspace)
        for fault in (fault for fault in faults if _is_a_record(workspace, fault.path)):
            raise refusal_for(replace(fault, path=folder + fault.path))
        copies = Copies.in_tree(workspace)
        for instance, release in ((i, r) for i in instances for r in (*i.records, *i.governance)):
            files = tuple(file for file in instance.files if file.atom == release.id)
            changed, missing = copies.differences(files)
            source, pin = instance.source, (release.id, release.version, release.hash)
            outside = Outside("cortex", without_credentials(source.url), source.ref)
            about: dict[str, Any] = {"pin": pin, "instance": instance, "outside": outside}
            own = [(tree.follow(folder + file.path) or "", file.block) for file in files]
            dialect = DIALECTS.get(release.dialect)
            is_spread = dialect and (dialect.is_settings or dialect.members)
            if not is_spread and (place := next((p for p in own if p in places), None)):
                places[place] = places[place]._replace(is_edited=bool(changed), **about)
                continue
            # Its text is in another's file, or among the user's settings; or git ignores it.
            first = next(iter((*files, *instance.files)), None)
            path = folder + (first.path if first else instance.record_path)
            edited = [folder + each for each in changed if each not in missing]
            elsewhere[pin, path if files else ""] = Found(
                path,
                release.id,
                _recorded_powers(instance, release, path),
                is_edited=bool(edited),
                unread=tuple(_edited(each) for each in edited if not each.endswith(".md")),
                **about,
            )
            for shared in (
                p for p, _ in own if dialect and dialect.is_settings and (p, None) in places
            ):
                places[shared, None] = places[shared, None]._replace(atom=None)
    filed = {each.pin for each in places.values()}
    rest = (each for (pin, path), each in elsewhere.items() if path or pin not in filed)
    return [*places.values(), *rest]


def _edited(path: str) -> Grant:
    reason = "it is not as it was installed"
    return Grant(
        Kind.UNREAD.value,
        reason,
        path,
        1,
        f"`{path}` was edited after its install.",
    )


def _is_a_record(tree: Tree, path: str) -> bool:
    """Another program may have a folder of that name."""
    data = next(tree.read_each([path]))
    return not isinstance(data, bytes) or b'"records"' in data or "cortex.yml" in tree.entries


def _recorded_powers(instance: Instance, release: Release, path: str) -> tuple[Grant, ...]:
    if release not in instance.records:
        return ()
    atom = instance.history.atom(release)
    report = report_on(atom, PowerDiff(), path)
    entries = [report.entry(power, Tense.HELD) for power in granted(atom)]
    for file in atom.source.files.values():
        inner = replace(report, who=file.path, line=lambda _: 1)
        entries += (inner.entry(power, Tense.HELD) for power in script_powers(atom, file))
    return grants(entries)
