"""Makes an atom of a file, and joins it to those that it uses: its parent, blocs and members."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from cortex.catalogue.identity import natural_name
from cortex.model.atom import Atom, Dialect, Reading, Use
from cortex.model.source import SourceFile
from cortex.model.terms import AtomType, Relation, Weight, folder_taxonomy
from cortex.powers.tools import ToolLists

_NEVER_INHERITED = frozenset(
    {"id", "type", "label", "name", "origin", "derivedFrom", "status", "version", "versionSemver"}
)


class Classified(Protocol):
    """An atom, or as much of one as the graph of references needs."""

    @property
    def dialect(self) -> Dialect: ...
    @property
    def values(self) -> Mapping[str, Any]: ...
    @property
    def famille(self) -> str | None: ...
    @property
    def sous_famille(self) -> str | None: ...


def named_references(values: Mapping[str, Any]) -> Iterator[tuple[str, Relation]]:
    if "derivedFrom" in values:
        yield values["derivedFrom"], Relation.DERIVED_FROM
    for entry in values.get("equipeDe", ()):
        yield bloc_of(entry), Relation.EQUIPE_DE
    for member in values.get("composes", ()):
        yield member, Relation.COMPOSES


def bloc_of(entry: Any) -> str:
    """The id in an entry of `equipeDe`, which may have a weight beside it."""
    return str(entry["bloc"] if isinstance(entry, dict) else entry)


def less_references(values: Mapping[str, Any], ids: Collection[str]) -> dict[str, Any]:
    """An atom's own values, as if its header did not name these ids."""
    kept = dict(values)
    if kept.get("derivedFrom") in ids:
        del kept["derivedFrom"]
    for key in kept.keys() & {"equipeDe", "composes"}:
        kept[key] = [entry for entry in kept[key] if bloc_of(entry) not in ids]
    return kept


def link(atom: Atom, find: Callable[[str], Atom | None]) -> Atom:
    """`find` gives atoms that are linked already."""
    parent = find(atom.values["derivedFrom"]) if "derivedFrom" in atom.values else None
    if parent is not None and parent.type is AtomType.PROFILE:
        atom = replace(atom, **inheritance(atom, parent))
    weights = {
        (bloc_of(entry), Relation.EQUIPE_DE): entry.get("weight") if type(entry) is dict else None
        for entry in reversed(atom.values.get("equipeDe", ()))
    }
    uses = tuple(
        Use(*named, Weight(weights.get(named) or Weight.CORE), find(named[0]))
        for named in dict.fromkeys(named_references(atom.values))
    )
    lists = ToolLists.declared_in(atom.values)
    if atom.type in (AtomType.PROFILE, AtomType.BLOC):
        for use in uses:
            if use.target is not None and use.target.type is AtomType.BLOC:
                lists = lists.joined(_conferred(use.target))
    if atom.type is AtomType.PROFILE:
        lists = lists.less_denials()
    return replace(atom, uses=uses, tool_lists=lists)


def inheritance(child: Classified, parent: Classified) -> dict[str, Any]:
    """A variante's values, famille and sous-famille, once its parent's are filled in."""
    inherited = {key: value for key, value in parent.values.items() if key not in _NEVER_INHERITED}
    classified = child if child.famille else parent
    if child.famille and child.famille != parent.famille:
        inherited.pop("sousFamille", None)
    values = inherited | dict(child.values)
    return {
        "values": values,
        "famille": classified.famille,
        "sous_famille": values.get("sousFamille") or classified.sous_famille,
    }


def _conferred(bloc: Atom) -> ToolLists:
    """A host's file limits only its own run, so its lists are no part of a profile's."""
    if bloc.dialect.is_native or bloc.bloc_type in ("tool", "scope"):
        return bloc.tool_lists
    return ToolLists(preapproved=bloc.tool_lists.preapproved)


def read_atom(
    identifier: str,
    dialect: Dialect,
    source: SourceFile,
    uses: Iterable[str] | None = None,
    reading: Reading | None = None,
) -> Atom:
    """It is not yet linked. `uses` are the ids that it had in its tree."""
    reading = reading or dialect.read(source)
    values, field = reading.values, dialect.uses_field
    if field and (field in values or field == "composes"):
        values[field] = list(uses or ())
    elif uses is not None:
        values = less_references(values, {used for used, _ in named_references(values)} - set(uses))
    classes = taxonomy(dialect, source, values)
    return Atom(identifier, dialect, source, values, reading.extras, *classes)


def taxonomy(
    dialect: Dialect, source: SourceFile, values: Mapping[str, Any]
) -> tuple[str | None, str | None]:
    """An atom's own famille and sous-famille."""
    if dialect.is_native:
        return values.get("famille") or None, values.get("sousFamille") or None
    if dialect.members and source.folder:
        return folder_taxonomy(f"{source.folder}/")
    return folder_taxonomy(source.path if source.folder is None else source.folder)


def known_name(dialect: Dialect, source: SourceFile) -> str:
    """The id that an adopted file would have with no namesake and no past."""
    names = (source.text("id"), source.text("name"), dialect.stem(source.path))
    return natural_name(dialect.id_prefix, *names)
