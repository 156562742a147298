"""What the files share that a host finds by a fixed name, and that have no name of their own."""

from collections.abc import Iterator
from typing import Any, ClassVar

from cortex.catalogue.dialects.dialect import Dialect, Reading
from cortex.catalogue.dialects.host import check_encoding
from cortex.catalogue.naming import slug
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import AtomType, BlocType
from cortex.problems import Finding, error


class FixedNameDialect(Dialect):
    bloc_type: ClassVar[BlocType]
    places: ClassVar[dict[str, str]]
    """How its files' paths end, each with the id that such a file has at the top."""

    def place(self, path: str) -> str | None:
        if not path.endswith(tuple(self.places)):
            return None
        return next((end for end in self.places if f"/{path}".endswith(f"/{end}")), None)

    def stem(self, path: str) -> str:
        """A repository may have one in every folder, so the folders are part of the name."""
        if (end := self.place(path)) is None:
            return super().stem(path)
        folders = map(slug, path.removesuffix(end).split("/"))
        return ".".join([*filter(None, folders), self.places[end]])

    def read(self, source: SourceFile) -> Reading:
        values: dict[str, Any] = {"type": AtomType.BLOC, "blocType": self.bloc_type}
        extras = dict(source.document.fields)
        findings = [*check_encoding(source), *self.take(source, extras, values)]
        return Reading(values, extras, findings)

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        """Move what Cortex understands from `fields` to `values`, and report the faults."""
        return iter(())


def wrong_shape(source: SourceFile, wanted: str, *path: str) -> Finding:
    """An error, because a garbled grant would be misreported as none."""
    message = f'"{".".join(path)}" must be {wanted}'
    return error("invalid-value", message, source.path, source.line(*path), f"Write {wanted}.")
