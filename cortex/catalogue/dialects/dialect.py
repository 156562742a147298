"""What every dialect can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.source import SourceFile
from cortex.documents.document import Document, Syntax
from cortex.problems import Finding


@dataclass(frozen=True, slots=True)
class Reading:
    """A header in Cortex's terms. `values` are always of the right shape, whatever the faults."""

    values: dict[str, Any]
    extras: dict[str, Any]
    findings: list[Finding]


class Dialect(ABC):
    name: ClassVar[str]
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
