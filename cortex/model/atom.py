"""The unit of the catalogue, and the dialect that its file is written in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from cortex.documents.document import Document, Syntax
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType, BlocType, Origin, Relation, Status, Weight, kind_of
from cortex.powers.fields import stated_powers
from cortex.powers.power import Power
from cortex.powers.settings import SettingsFile
from cortex.powers.tools import ToolLists, current_name
from cortex.problems import Finding
from cortex.storage.tree import Tree


@dataclass(frozen=True, slots=True)
class Reading:
    """A header in Cortex's terms. `values` are always of the right shape, whatever the faults."""

    values: dict[str, Any]
    extras: dict[str, Any]
    findings: list[Finding]


@dataclass(slots=True)
class Translation:
    """A list of tools in another host's names."""

    tools: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """Tools that the other host lacks. Leaving them out only narrows the list."""
    unbounded: list[str] = field(default_factory=list)
    """Tools that were allowed for some arguments, and now are for all."""
    neighbours: list[str] = field(default_factory=list)
    """Tools that came along because they share a group with one that was allowed."""


class Form(StrEnum):
    """What an atom is to a host."""

    AGENT = "agent"
    COMMAND = "command"
    RULE = "rule"
    SKILL = "skill"


class Listed(NamedTuple):
    """A path that a plugin's manifest lists."""

    key: str
    path: str
    line: int


class Dialect(ABC):
    """One format that a file can be in. Each has one instance."""

    name: ClassVar[str]
    is_native: ClassVar[bool] = False
    """Whether it is Cortex's own."""
    precedence: ClassVar[int] = 2
    """Of two dialects with an equal claim to a file, the one with the lower number gets it."""
    form: ClassVar[Form | None] = None
    """None if that depends on the atom, or if no agent reads such a file."""
    is_always_read: ClassVar[bool] = False
    """Whether a host loads it into every conversation."""
    fixed_path: ClassVar[str | None] = None
    """The one place where a host looks for it, if it is a file of settings."""
    is_settings: ClassVar[bool] = False
    """Whether it is read by the host itself, and by no agent."""
    settings: ClassVar[SettingsFile | None] = None
    """What the header's other keys let an agent do."""
    body_key: ClassVar[str | None] = None
    """Where its text is, in a format that has no body."""
    members: ClassVar[Mapping[str, "Dialect"]] = {}
    """For a plugin's manifest: the dialect of the files under each of its keys and folders."""
    syntax: ClassVar[Syntax] = Syntax.MARKDOWN
    suffixes: ClassVar[tuple[str, ...]] = (".md",)
    """How its files' names end, longest first."""
    id_prefix: ClassVar[str] = ""
    uses_field: ClassVar[str | None] = None
    """The field whose ids come from the files round it, since the file itself has only names."""
    bare_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys whose values the host takes as they stand, valid YAML or not."""

    @abstractmethod
    def claims(self, candidate: Candidate) -> Claim: ...

    @abstractmethod
    def read(self, source: SourceFile) -> Reading:
        """Raises Unreadable if the file cannot be an atom at all."""

    def __str__(self) -> str:
        return self.name

    def key_for(self, field: str) -> str:
        """What such a file calls one of Cortex's fields."""
        return field

    def powers(self, atom: "Atom") -> Iterator[Power]:
        yield from stated_powers(atom.values, atom.tool_lists, self.usual_tool_name)
        if self.settings:
            yield from self.settings.powers(atom.extras, atom.source.line)

    def usual_tool_name(self, tool: str) -> str:
        """One name for a tool that the host has several for."""
        return current_name(tool)

    def common_tools(self, tools: Iterable[str]) -> Translation | None:
        """Its tools under Cortex's names. None if it uses those already."""
        return None

    def is_manual(self, atom: "Atom") -> bool:
        """Whether its host lets only a person start such an atom, whatever its header says."""
        return self.form is Form.COMMAND

    def applies_everywhere(self, globs: Sequence[str]) -> bool:
        """Whether these globs are the host's way to say "always"."""
        return False

    def is_main_file(self, path: str) -> bool:
        """Whether the path alone says so. No other file is looked at unless it is Markdown."""
        return False

    def stands_alone(self, path: str, tree: Tree) -> bool:
        """Whether the files round a manifest show that it is no other program's."""
        return True

    def listed(self, source: SourceFile) -> Iterator[Listed]:
        return iter(())

    def holds(self, path: str, folder: str, listed: Iterable[Listed]) -> bool:
        """Whether a file that is no atom is a side file. `path` starts at the atom's `folder`."""
        return True

    def side_settings(self, path: str, fields: Mapping[str, Any]) -> SettingsFile | None:
        """How a host reads the file at a path in a plugin, whose manifest has these fields."""
        return None

    def is_atom(self, document: Document, was_one: bool) -> bool:
        """Whether a file that it claims has anything to catalogue."""
        return True

    def shown_fields(self, source: SourceFile) -> dict[str, Any]:
        """The header as the host reads it."""
        return dict(source.document.fields)

    def folder(self, path: str) -> str | None:
        """The folder whose other files are this file's side files."""
        return None

    def stem(self, path: str) -> str:
        """What the file is called when its header gives no name."""
        if (folder := self.folder(path)) is not None:
            return folder.rpartition("/")[2]
        name = path.rpartition("/")[2]
        suffix = next((s for s in self.suffixes if name.lower().endswith(s)), None)
        return name[: -len(suffix)] if suffix else name.rpartition(".")[0] or name


@dataclass(frozen=True, slots=True)
class Use:
    """One atom's reference to another."""

    id: str
    relation: Relation
    weight: Weight = Weight.CORE
    target: "Atom | None" = field(default=None, repr=False, compare=False)
    """None while it is missing, unreadable or in a cycle."""


@dataclass(frozen=True, slots=True)
class Atom:
    id: str
    dialect: Dialect
    source: SourceFile
    values: Mapping[str, Any]
    """The fields that Cortex understands, under its own names, with inherited ones filled in."""
    extras: Mapping[str, Any]
    """The header's other fields, as written."""
    famille: str | None = None
    sous_famille: str | None = None
    uses: tuple[Use, ...] = ()
    tool_lists: ToolLists = field(default_factory=ToolLists)
    """Its own, with those of its blocs."""

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def body(self) -> str:
        """Its own, or else that of the nearest profile that it derives from."""
        atom = self
        if self.dialect.body_key:
            return self.source.text(self.dialect.body_key)
        while not (body := atom.source.document.body):
            parents = [use.target for use in atom.used(Relation.DERIVED_FROM)]
            if not (parents and parents[0] and parents[0].type is AtomType.PROFILE):
                break
            atom = parents[0]
        return body

    @property
    def hash(self) -> str:
        return self.source.hash

    @property
    def fields(self) -> Mapping[str, Any]:
        """The header as read."""
        return self.source.document.fields

    @property
    def type(self) -> AtomType:
        return AtomType(self.values["type"])

    @property
    def bloc_type(self) -> BlocType | None:
        return BlocType(self.values["blocType"]) if "blocType" in self.values else None

    @property
    def kind(self) -> str:
        return kind_of(self.values)

    @property
    def label(self) -> str:
        return str(self.values.get("label") or self.values.get("name") or self.id)

    @property
    def description(self) -> str:
        return str(self.values.get("description") or self.values.get("mission") or "")

    @property
    def status(self) -> Status:
        return Status(self.values.get("status", Status.ACTIVE))

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.values.get("tags", ()))

    @property
    def category(self) -> str | None:
        category: str | None = self.values.get("category") or self.famille
        return category

    @property
    def origin(self) -> Origin | None:
        if self.type is not AtomType.PROFILE:
            return None
        default = Origin.VARIANTE if "derivedFrom" in self.values else Origin.SUR_MESURE
        return Origin(self.values.get("origin", default))

    @property
    def powers(self) -> tuple[Power, ...]:
        return tuple(self.dialect.powers(self))

    @property
    def is_unrestricted(self) -> bool:
        return self.type is AtomType.PROFILE and self.tool_lists.tools is None

    @property
    def is_composite(self) -> bool:
        return "composes" in self.values

    def used(self, relation: Relation) -> list[Use]:
        return [use for use in self.uses if use.relation is relation]
