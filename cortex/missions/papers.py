"""A mission's documents: the contract, each ODM, each task and each report."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from cortex.documents.document import read_redacted
from cortex.documents.forms import Form, form_faults
from cortex.documents.header import KeyPath
from cortex.documents.records import canonical_json, digest
from cortex.documents.text import composed
from cortex.documents.vocabulary import conform
from cortex.documents.writing import write_document
from cortex.missions.lifecycle import Kind
from cortex.problems import Finding, Unreadable, error
from cortex.storage.tree import Tree

CHILDREN = {Kind.CONTRACT: ("odmPlan", Kind.ODM), Kind.ODM: ("tasks", Kind.TASK)}
"""The key under which a document lists the level below it, and that level's kind."""


@dataclass(frozen=True, slots=True)
class Paper:
    path: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Empty if the document has faults."""
    body: str = ""
    hash: str = ""
    line: Callable[..., int] = lambda *_: 1
    faults: tuple[Finding, ...] = ()

    def error(self, code: str, message: str, hint: str, *at: str | int) -> Finding:
        return error(code, message, self.path, self.line(*at), hint)


@dataclass(frozen=True, slots=True)
class Subject:
    """Something that has a status."""

    id: str
    kind: Kind
    paper: Paper

    @property
    def summary(self) -> str:
        values = self.paper.values
        holder = values.get("cadrage", {}) if self.kind is Kind.CONTRACT else values
        return str(holder.get("summary", ""))

    @property
    def children(self) -> list[str]:
        key, _ = CHILDREN.get(self.kind, ("", None))
        return list(self.paper.values.get(key, ())) if key else []


def read_paper(tree: Tree, path: str, schema_name: str) -> Paper:
    try:
        document = read_redacted(tree.read(path), path)
        conformed = conform(document.header, schema_name)
    except Unreadable as fault:
        return Paper(path, faults=(fault.finding(path),))
    if faults := form_faults(conformed, schema_name, path):
        return Paper(path, faults=tuple(faults))
    # Encoding, line ends, quoting and the order of keys are not part of what was agreed.
    written = document.as_written
    lines = [line.rstrip() for line in composed(written.body).split("\n")]
    content = canonical_json({"fields": written.fields, "body": lines})
    return Paper(path, conformed.values, document.body, digest(content), conformed.line)


def paper_bytes(paper: Paper) -> bytes:
    return write_document(paper.values, paper.body).encode()


def split_mission(form: Form) -> list[Subject]:
    """The subjects in a mission file. Their faults point at that file's lines."""

    def walk(kind: Kind, values: Mapping[str, Any], at: KeyPath) -> Iterator[Subject]:
        key, below = CHILDREN.get(kind, ("", kind))
        nested = values.get(key, ()) if key else ()
        own = {**values, key: [child["id"] for child in nested]} if key else values
        body = form.body if kind is Kind.CONTRACT else ""
        paper = Paper(form.name, own, body, line=lambda *rest: form.conformed.line(*at, *rest))
        yield Subject(values["id"], kind, paper)
        for number, child in enumerate(nested):
            yield from walk(below, child, (*at, key, number))

    return list(walk(Kind.CONTRACT, form.values, ()))
