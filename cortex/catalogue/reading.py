"""Makes one atom of one source, away from its tree."""

from collections.abc import Iterable, Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.dialects.dialect import Dialect, Reading
from cortex.catalogue.identity import natural_name
from cortex.catalogue.linking import less_references, named_references
from cortex.catalogue.naming import folder_taxonomy
from cortex.catalogue.source import SourceFile


def read_atom(
    identifier: str,
    dialect_name: str,
    source: SourceFile,
    uses: Iterable[str] | None = None,
    reading: Reading | None = None,
) -> Atom:
    """It is not yet linked. `uses` are the ids that it had in its tree."""
    dialect = DIALECTS[dialect_name]
    reading = reading or dialect.read(source)
    values, field = reading.values, dialect.uses_field
    if field and (field in values or field == "composes"):
        values[field] = list(uses or ())
    elif uses is not None:
        values = less_references(values, {used for used, _ in named_references(values)} - set(uses))
    classes = taxonomy(dialect_name, source, values)
    return Atom(identifier, dialect_name, source, values, reading.extras, *classes)


def taxonomy(
    dialect: str, source: SourceFile, values: Mapping[str, Any]
) -> tuple[str | None, str | None]:
    """An atom's own famille and sous-famille."""
    if dialect == "cortex":
        return values.get("famille") or None, values.get("sousFamille") or None
    if dialect == "claude-plugin" and source.folder:
        return folder_taxonomy(f"{source.folder}/")
    return folder_taxonomy(source.path if source.folder is None else source.folder)


def known_name(dialect: Dialect, source: SourceFile) -> str:
    """The id that an adopted file would have with no namesake and no past."""
    names = (source.text("id"), source.text("name"), dialect.stem(source.path))
    return natural_name(dialect.id_prefix, *names)
