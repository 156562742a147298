"""What each atom and settings file may do: the review's powers, as released and as they will be."""

import contextlib
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cortex.model.atom import Atom
from cortex.powers.entries import Entry
from cortex.powers.power import EVERYTHING, Kind
from cortex.problems import Refusal, Unreadable
from cortex.publish.page import places
from cortex.publish.site import Site, grouped
from cortex.review.powers import powers_today
from cortex.storage.tree import MemoryTree, Mode
from cortex.versions.state import State

EVERY_TOOL = "every-tool"

# Each kind's words and its colour, with those that reach furthest first.
POWERS: Mapping[str, tuple[str, str]] = {
    Kind.SHELL: ("Runs commands", "bad"),
    EVERY_TOOL: ("Uses every tool", "bad"),
    Kind.CREDENTIALS: ("Reads credentials", "bad"),
    Kind.EVALUATE: ("Runs text as code", "bad"),
    Kind.HOOK: ("Runs hooks", "warn"),
    Kind.PROGRAM: ("Runs programs unasked", "warn"),
    Kind.APPROVAL: ("Uses tools without asking", "warn"),
    Kind.RULE: ("Has rules that allow tools", "warn"),
    Kind.MODE: ("Loosens the permission mode", "warn"),
    Kind.SERVER: ("Uses MCP servers", "warn"),
    Kind.PLUGIN: ("Installs plugins", "warn"),
    Kind.NETWORK: ("Reaches the network", "warn"),
    Kind.PROCESS: ("Starts other programs", "warn"),
    Kind.WRITE: ("Writes or deletes files", "warn"),
    Kind.UNREAD: ("Not understood", "warn"),
    Kind.DIRECTORY: ("Works in other folders", "idle"),
    Kind.ENVIRONMENT: ("Reads the environment", "idle"),
    Kind.SUBAGENT: ("Starts subagents", "idle"),
    Kind.GUARD: ("Can stop a call", "idle"),
    Kind.SETTING: ("Changes settings", "idle"),
    Kind.LIMIT: ("Changes limits", "idle"),
    Kind.TOOL: ("Uses named tools", "idle"),
}


class Held(NamedTuple):
    entry: Entry
    change: Literal["", "coming", "going"] = ""
    """What the next release does to it."""

    @property
    def kind(self) -> str:
        if (self.entry.kind, self.entry.subject) == (Kind.TOOL, EVERYTHING):
            return EVERY_TOOL
        return self.entry.kind or Kind.UNREAD


@dataclass(frozen=True, slots=True)
class Holder:
    name: str
    """An atom's id, or the path of a file that is no part of one."""
    powers: tuple[Held, ...] = ()

    @property
    def by_kind(self) -> dict[str, list[Held]]:
        groups = grouped(self.powers, lambda held: held.kind)
        return {kind: groups[kind] for kind in POWERS if kind in groups}

    @property
    def is_changed(self) -> bool:
        return any(held.change for held in self.powers)

    @property
    def changing(self) -> dict[str, str]:
        """The kinds that the next release brings, or takes away altogether."""
        changes = {kind: {held.change for held in own} for kind, own in self.by_kind.items()}
        return {
            kind: min(found) for kind, found in changes.items() if len(found) == 1 and min(found)
        }


def holder_of(site: Site, name: str) -> Holder:
    return site.once(holders).get(name) or Holder(name)


def cited_at(site: Site, held: Held) -> str | None:
    """The address of the side file that gives a power. One that is going is no longer in it."""
    place = site.once(places).get(held.entry.path)
    if place is None or place.file is None or held.change == "going":
        return None
    return f"{place.folder}index.html" + ("" if place.is_markdown else f"#L{held.entry.line}")


def cited_lines(site: Site) -> Mapping[str, set[int]]:
    """By path, the lines that give a power."""
    entries = (held.entry for holder in site.once(holders).values() for held in holder.powers)
    by_path = grouped(entries, lambda entry: entry.path)
    return {path: {entry.line for entry in own} for path, own in by_path.items()}


def holders(site: Site) -> Mapping[str, Holder]:
    faulty, released = site.state.catalogue.errors_by_path, site.once(edited_releases)
    today = _by_holder(e for e in _entries(site.state) if e.path not in faulty)
    before = _by_holder(_entries(_as_released(site, released.values()))) if released else {}
    found = {}
    for name in (name for name in {*today, *released} if name not in site.left_out):
        now = today.get(name, [])
        if (
            powers := _compared(before.get(name, []), now)
            if name in released
            else [*map(Held, now)]
        ):
            found[name] = Holder(name, tuple(powers))
    return found


def edited_releases(site: Site) -> Mapping[str, Atom]:
    """The released form of each atom that has changed since, or uses one that has."""
    state, found = site.state, {}
    edited = {each for each in state.unreleased if each in site.atoms}
    for identifier in edited.union(*map(state.catalogue.dependents, edited)) & site.atoms.keys():
        # A damaged record is for `validate` to name.
        with contextlib.suppress(Refusal, Unreadable):
            if release := state.history.current(identifier):
                found[identifier] = state.history.atom(release)
    return found


def _as_released(site: Site, atoms: Iterable[Atom]) -> State:
    """A workspace of only these atoms and what they use, so that the review can read it."""
    files: dict[str, bytes] = {}
    waiting = list(atoms)
    for atom in waiting:
        if atom.path in files:
            continue
        files[atom.path] = atom.source.document.text.encode(errors="replace")
        for file in (file for file in atom.source.files.values() if file.mode is not Mode.SYMLINK):
            if (data := atom.source.read_side_file(file)) is not None:
                files[atom.source.side_path(file)] = data
        waiting += (use.target for use in atom.uses if use.target)
    return State(MemoryTree(files), None, site.state.settings, site.state.history.known)


def _entries(state: State) -> tuple[Entry, ...]:
    held = powers_today(state, ())
    return *held.powers, *held.unread


def _by_holder(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    return grouped(entries, lambda entry: entry.atom or entry.path)


def _compared(before: list[Entry], now: list[Entry]) -> list[Held]:
    def key(entry: Entry) -> tuple[str | None, ...]:
        return entry.kind, entry.subject, entry.reason, posixpath.basename(entry.path)

    old, new = set(map(key, before)), set(map(key, now))
    going = [Held(entry, "going") for entry in before if key(entry) not in new]
    return [Held(entry, "" if key(entry) in old else "coming") for entry in now] + going
