"""What an audit found, and the ways to look at it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from cortex.documents.spelling import did_you_mean
from cortex.powers.power import Kind
from cortex.problems import Refusal
from cortex.releases.history import History
from cortex.releases.levels import order

MCP = "mcp"
"""Not a kind of its own: a server, a tool that one serves, or every tool."""
POWER_KINDS = (*(kind.value for kind in Kind), MCP)
_SERVED_TOOL = re.compile(
    r"mcp_|(?!(?:agent|edit|execute|read|search|todo|vscode|web)/)[\w.-]+/[\w.*/-]+$"
)


class Origin(StrEnum):
    PINNED = "pinned"
    COPY = "copy"
    EDITED_COPY = "edited-copy"
    LOCAL = "local"


@dataclass(frozen=True, slots=True)
class Grant:
    """A power, as `cortex powers` tells of it. What was not understood has the kind `unread`."""

    kind: str
    subject: str
    path: str
    line: int
    message: str

    def is_of(self, kinds: Sequence[str]) -> bool:
        if self.kind in kinds or MCP not in kinds:
            return self.kind in kinds
        if self.kind in (Kind.TOOL, Kind.APPROVAL) and self.subject == "*":
            return True
        is_a_tool = self.kind in (Kind.TOOL, Kind.APPROVAL, Kind.RULE)
        return self.kind == Kind.SERVER or bool(is_a_tool and _SERVED_TOOL.match(self.subject))


@dataclass(frozen=True, slots=True)
class Outside:
    """Where an installer says that it got an atom."""

    installer: str
    source: str
    ref: str | None = None


@dataclass(frozen=True, slots=True)
class AuditedAtom:
    path: str
    id: str
    """That of the release matched, if there is one."""
    origin: Origin
    version: str | None = None
    latest: str | None = None
    """The highest release that is not yanked. None if there is none, or the atom was removed."""
    yanked: bool = False
    powers: tuple[Grant, ...] = ()
    gained: tuple[Grant, ...] = ()
    """What it may do that its release may not, and the changes that were not understood."""
    edited: bool = False
    behind: int = 0
    """How many later releases there are that are not yanked."""
    yank_reason: str | None = None
    name: str = ""
    """What it is called where it was found."""
    hash: str | None = None
    outside: Outside | None = None


@dataclass(frozen=True, slots=True)
class AuditedRepository:
    source: str
    commit: str | None = None
    error: str | None = None
    atoms: tuple[AuditedAtom, ...] = ()
    is_cached: bool = field(default=False, repr=False, compare=False)
    """Whether an earlier run had read it at this commit."""
    is_repeat: bool = field(default=False, repr=False, compare=False)
    """Whether an earlier source is another name for it."""


class Place(NamedTuple):
    source: str
    atom: AuditedAtom


@dataclass(frozen=True, slots=True)
class Audit:
    repositories: tuple[AuditedRepository, ...]

    @property
    def distinct(self) -> list[AuditedRepository]:
        return [each for each in self.repositories if not each.is_repeat]

    @property
    def places(self) -> Iterator[Place]:
        return (Place(each.source, atom) for each in self.distinct for atom in each.atoms)

    @property
    def unread(self) -> list[AuditedRepository]:
        return [each for each in self.distinct if each.error is not None]

    @property
    def passes(self) -> bool:
        """No yanked release runs, no copy has gained a power, and every repository was read."""
        return not (self.unread or any(atom.yanked or atom.gained for _, atom in self.places))

    def by_atom(self) -> dict[str, dict[str, list[Place]]]:
        """Where each version of each released atom runs. The gravest and the oldest come first."""
        found: dict[str, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
        traced = (place for place in self.places if place.atom.version)
        for place in sorted(
            traced, key=lambda p: (not p.atom.yanked, not p.atom.gained, p.atom.id)
        ):
            found[place.atom.id][place.atom.version or ""].append(place)
        return {i: {v: each[v] for v in sorted(each, key=order)} for i, each in found.items()}


def changed(audit: Audit, change: Callable[[AuditedAtom], AuditedAtom | None]) -> Audit:
    """With each atom replaced, or left out for None."""
    return Audit(
        tuple(
            replace(each, atoms=tuple(filter(None, map(change, each.atoms))))
            for each in audit.repositories
        )
    )


def filtered(audit: Audit, ids: Sequence[str], kinds: Sequence[str]) -> Audit:
    def kept(atom: AuditedAtom) -> AuditedAtom | None:
        has_power = not kinds or any(power.is_of(kinds) for power in atom.powers)
        return atom if has_power and (not ids or atom.id in ids or atom.name in ids) else None

    return changed(audit, kept) if ids or kinds else audit


def check_kinds(kinds: Iterable[str]) -> None:
    for kind in (kind for kind in kinds if kind not in POWER_KINDS):
        hint = did_you_mean(kind, POWER_KINDS, f"Use one of: {', '.join(POWER_KINDS)}.")
        raise Refusal("invalid-value", 422, f'"{kind}" is no kind of power', hint)


class Standings(dict[tuple[str, str], dict[str, Any]]):
    """The fields of an audited atom that follow from where its release stands today."""

    def __init__(self, history: History) -> None:
        self._history = history

    def __missing__(self, key: tuple[str, str]) -> dict[str, Any]:
        history, (identifier, version) = self._history, key
        living = history.living(identifier)
        offered = [
            each.version
            for each in (history.releases[identifier] if living else ())
            if not (each.is_tombstone or history.yanked(identifier, each.version))
        ]
        yank = history.yanked(identifier, version)
        self[key] = {
            "latest": offered[-1] if offered else None,
            "behind": sum(order(each) > order(version) for each in offered),
            "yanked": yank is not None,
            "yank_reason": (yank.reason or None) if yank else None,
        }
        return self[key]
