"""The unit of the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cortex.catalogue.privileges import Privileges
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import AtomType, BlocType, Origin, Relation, Status, Weight, kind_of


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
    dialect: str
    source: SourceFile
    values: Mapping[str, Any]
    """The fields that Cortex understands, under its own names, with inherited ones filled in."""
    extras: Mapping[str, Any]
    """The header's other fields, as written."""
    famille: str | None = None
    sous_famille: str | None = None
    uses: tuple[Use, ...] = ()
    privileges: Privileges = field(default_factory=Privileges)
    """Its own, with those of its blocs."""

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def body(self) -> str:
        """Its own, or else that of the nearest profile that it derives from."""
        atom = self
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
    def is_composite(self) -> bool:
        return "composes" in self.values

    def used(self, relation: Relation) -> list[Use]:
        return [use for use in self.uses if use.relation is relation]
