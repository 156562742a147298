"""What Cortex must know of a host: its dialects, where it loads each form, and its setup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cortex.model.atom import Atom, Dialect, Form
from cortex.model.edits import Edit

MCP_SERVER = {"type": "stdio", "command": "cortex", "args": ["mcp"]}
"""How a host starts Cortex's own server."""


@dataclass(frozen=True, slots=True)
class Loss:
    """What an atom says that a host cannot."""

    atom: str
    field: str
    message: str
    restriction: bool = False
    """Whether it was a limit."""


class Conversion(NamedTuple):
    """An atom that is to be written in a dialect that is not its own."""

    atom: Atom
    host: "Host"
    folded: Sequence[Atom] = ()
    """For a profile: the blocs whose text goes into its own."""
    skills: Sequence[str] = ()
    """The names of the skills that go beside it."""
    governance: Sequence[Atom] = ()


class Written(NamedTuple):
    text: str
    losses: list[Loss]


@dataclass(frozen=True, slots=True)
class Slot:
    """Where a host loads one form of atom from, and how that is written."""

    dialect: Dialect | None
    """None where the text goes in a marked block of a file that is otherwise the user's."""
    pattern: str
    """The path, with `{}` for the name."""
    write: Callable[[Conversion], Written]
    nests: bool = False
    """Whether the host also looks in folders below."""
    is_named_by_header: bool = False
    """Whether the file's own name means nothing to the host."""
    attaches_on_request: bool = False
    """Whether the host can read a rule only when its description fits."""


class Setup(NamedTuple):
    edits: Sequence[Edit]
    next_step: str


class Marketplace(NamedTuple):
    """How a catalogue is exported as plugins."""

    listing: str
    manifest: str
    dialect: Dialect
    plugin: "Host"
    """What a plugin can hold. Its paths start at the plugin's folder."""
    advice: str
    """How to add it, with `{}` for its folder."""


@dataclass(frozen=True, slots=True, eq=False)
class Host:
    name: str
    title: str
    slots: Mapping[Form, Slot]
    """The agent's and the skill's are required. Another form without one is written as a skill."""
    dialects: Sequence[Dialect] = ()
    """Those that it brings. It may also take another host's."""
    aliases: Sequence[str] = ()
    instruction_files: Sequence[str] = ()
    """The names of the files that it loads into every conversation."""
    reads_all_skill_fields: bool = False
    """Whether it obeys more of a skill's header than the open format has."""
    prefers_rules: bool = False
    """Whether knowledge is better written as a rule than as a skill."""
    ignored: frozenset[str] = frozenset()
    """Fields that it pays no attention to, even in an agent of its own dialect."""
    setup: Setup | None = None
    marketplace: Marketplace | None = None

    def takes_unchanged(self, dialect: Dialect | None) -> bool:
        return dialect is not None and any(slot.dialect is dialect for slot in self.slots.values())
