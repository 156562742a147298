"""A mission's documents: the contract, each ODM, each task and each report, and their terms.

Events keep a copy of the terms, so that a move is replayed against the documents of its own day.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

from cortex.documents.document import read_redacted
from cortex.documents.forms import Form, form_faults
from cortex.documents.header import KeyPath
from cortex.documents.records import canonical_json, digest
from cortex.documents.spelling import closest, did_you_mean
from cortex.documents.text import composed
from cortex.documents.vocabulary import conform
from cortex.documents.writing import write_document
from cortex.learning.facts import CordisValidationError, Criterion, Evidence
from cortex.learning.loop import read_criteria
from cortex.missions.lifecycle import Kind, Role, Status
from cortex.problems import Finding, Unreadable, error
from cortex.storage.tree import Tree

CHILDREN = {Kind.CONTRACT: ("odmPlan", Kind.ODM), Kind.ODM: ("tasks", Kind.TASK)}
"""The key under which a document lists the level below it, and that level's kind."""

# In the first release, these were free for a user's own ends.
_NEWER_KEYS = {
    "contract": ("profile", "dod"),
    "odm": ("profile",),
    "task": ("check", "scopeIn", "scopeOut"),
    "report": ("filesDeleted", "repository", "outputsDelivered"),
}

_CASTINGS = {
    Kind.CONTRACT: ("castingMct", (Role.LEADER, Role.HUMAN_PM)),
    Kind.ODM: ("castingOdm", (Role.SIGNATORY,)),
}


@dataclass(frozen=True, slots=True)
class Paper:
    path: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Empty if the document has faults."""
    body: str = ""
    hash: str = ""
    line: Callable[..., int] = lambda *_: 1
    faults: tuple[Finding, ...] = ()
    free_keys: tuple[str, ...] = ()
    """Those that meant nothing to Cortex when it was recorded, and so bind nobody."""

    @property
    def binding_values(self) -> Mapping[str, Any]:
        return {key: value for key, value in self.values.items() if key not in self.free_keys}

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
        return str(self._framing.get("summary", ""))

    @property
    def children(self) -> list[str]:
        key, _ = CHILDREN.get(self.kind, ("", None))
        return list(self.paper.values.get(key, ())) if key else []

    @property
    def casting_key(self) -> str:
        return _CASTINGS[self.kind][0] if self.kind in _CASTINGS else ""

    @property
    def casting(self) -> list[Mapping[str, Any]]:
        entries, free = self.paper.values.get(self.casting_key, ()), self.paper.free_keys
        return [{key: value for key, value in e.items() if key not in free} for e in entries]

    def scope(self, key: str) -> list[str]:
        return list(self._framing.get(key, ()))

    @property
    def _framing(self) -> Mapping[str, Any]:
        values = self.paper.binding_values
        return dict(values.get("cadrage", {})) if self.kind is Kind.CONTRACT else values


def read_paper(tree: Tree, path: str, schema_name: str, old: Container[str | None] = ()) -> Paper:
    """`old` has the hashes that the first release recorded, whose documents must still open."""
    try:
        document = read_redacted(tree.read(path), path)
        conformed = conform(document.header, schema_name)
    except Unreadable as fault:
        return Paper(path, faults=(fault.finding(path),))
    # Encoding, line ends, quoting and the order of keys are not part of what was agreed.
    written = document.as_written
    lines = [line.rstrip() for line in composed(written.body).split("\n")]
    content = digest(canonical_json({"fields": written.fields, "body": lines}))
    free = _NEWER_KEYS[schema_name] if content in old else ()
    if (faults := form_faults(conformed, schema_name, path)) and free:
        conformed = replace(conformed, values=_without(conformed.values, free))
        faults = form_faults(conformed, schema_name, path)
    if faults:
        return Paper(path, faults=tuple(faults))
    return Paper(path, conformed.values, document.body, content, conformed.line, free_keys=free)


def _without(value: Any, keys: Sequence[str]) -> Any:
    """Less these keys and their near misses, at any depth."""
    if isinstance(value, dict):
        return {k: _without(v, keys) for k, v in value.items() if not closest(k, keys, 0.8)}
    return [_without(item, keys) for item in value] if isinstance(value, list) else value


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


@dataclass(frozen=True, slots=True)
class Terms:
    kind: Kind
    hash: str
    parent: str | None
    cast: Mapping[str, tuple[str, ...]]
    """The actors in each role that this document gives out."""
    after: tuple[str, ...]
    """The ODMs that an ODM depends on, or the tasks that feed a task."""
    criteria: tuple[str, ...]
    dod: tuple[str, ...]

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Terms":
        cast = {role: tuple(actors) for role, actors in item["cast"].items()}
        lists = (tuple(item[key]) for key in ("after", "criteria", "dod"))
        return cls(Kind(item["kind"]), item["hash"], item["parent"], cast, *lists)


def read_terms(subjects: Sequence[Subject]) -> tuple[dict[str, Terms], list[Finding]]:
    """The terms by id, of documents that have each passed their schema. None if any is wrong."""
    if faults := list(_duplicates(subjects)):
        return {}, faults
    by_id = {subject.id: subject for subject in subjects}
    faults = [*_family_faults(by_id), *(f for each in subjects for f in _own_faults(each))]
    faults += _misspelt_actors(subjects)
    ids = {kind: {each.id for each in subjects if each.kind is kind} for kind in Kind}
    after: dict[str, set[str]] = defaultdict(set)
    for subject, at, waiting, awaited in _links(by_id):
        for name in {waiting, awaited} - ids[subject.kind]:
            message = f'this mission has no {subject.kind} "{name}"'
            hint = did_you_mean(name, ids[subject.kind], "Correct the id, or drop it.")
            faults.append(subject.paper.error("broken-reference", message, hint, *at))
        after[waiting].add(awaited)
    if faults:
        return {}, faults
    parents = {child: subject.id for subject in subjects for child in subject.children}
    terms = {
        each.id: Terms(
            each.kind,
            each.paper.hash,
            parents.get(each.id),
            _cast(each),
            tuple(sorted(after[each.id])),
            tuple(criterion.id for criterion in criteria_of(each)),
            tuple(each.paper.values.get("dod", ())) if each.kind is Kind.TASK else (),
        )
        for each in subjects
    }
    if cycle := _cycle(terms):
        message = f"each of these waits for the next, so none can start: {' → '.join(cycle)}"
        hint = "Drop one dependency of the cycle."
        return {}, [by_id[cycle[0]].paper.error("cycle", message, hint, "dependencies")]
    return terms, []


def criteria_of(subject: Subject) -> list[Criterion]:
    """A task's acceptance criteria. In a mission, every one is required."""
    written = subject.paper.values.get("acceptanceCriteria", ())
    criteria = read_criteria(written if subject.kind is Kind.TASK else ())
    return [Criterion(each.id, each.description) for each in criteria]


def checks_of(task: Subject) -> dict[str, str]:
    """The command of each criterion that has one."""
    if "check" in task.paper.free_keys:
        return {}
    written = zip(criteria_of(task), task.paper.values.get("acceptanceCriteria", ()), strict=False)
    return {
        c.id: entry["check"] for c, entry in written if isinstance(entry, dict) and "check" in entry
    }


def outputs_of(subject: Subject) -> list[str]:
    """Each by its id, or else by its words."""
    entries = _entries(subject, "outputs" if subject.kind is Kind.TASK else "outputsExpected", "id")
    return [name for _, entry in entries if (name := entry.get("id") or entry.get("description"))]


def stray_checks(subjects: Iterable[Subject]) -> Iterator[Finding]:
    """A check anywhere but on a task's criterion would pass for a guard, and never be run."""
    for subject in (
        each for each in subjects if each.kind is not Kind.TASK and not each.paper.free_keys
    ):
        for number, output in _entries(subject, "outputsExpected", "id"):
            if any(
                isinstance(c, dict) and "check" in c for c in output.get("acceptanceCriteria", ())
            ):
                message, hint = "only a task's criterion has a check", "Move it to a task."
                yield subject.paper.error("invalid-value", message, hint, "outputsExpected", number)


def _cast(subject: Subject) -> dict[str, tuple[str, ...]]:
    values = subject.paper.values
    if subject.kind is Kind.TASK:
        return {role.value: (values[role],) for role in (Role.ASSIGNEE, Role.QA_AGENT)}
    key, roles = _CASTINGS[subject.kind]
    return {
        role.value: tuple(each["actor"] for each in values[key] if each["role"] == role)
        for role in roles
    }


def _duplicates(subjects: Sequence[Subject]) -> Iterator[Finding]:
    first: dict[str, Subject] = {}
    for subject in subjects:
        if (other := first.setdefault(subject.id, subject)) is not subject:
            message = f'"{subject.id}" is already the id of this mission\'s {other.kind}'
            yield subject.paper.error("duplicate-id", message, "Give it another id.", "id")


def _family_faults(by_id: Mapping[str, Subject]) -> Iterator[Finding]:
    listed: set[str] = set()
    for subject in by_id.values():
        for number, name in enumerate(subject.children):
            key, kind = CHILDREN[subject.kind]
            if name not in by_id or by_id[name].kind is not kind:
                message, hint = f"there is no {kind}s/{name}.md", "Write it, or drop this entry."
                yield subject.paper.error("broken-reference", message, hint, key, number)
            elif name in listed:
                message = f'the {kind} "{name}" is listed twice'
                yield subject.paper.error("duplicate-id", message, "Keep one entry.", key, number)
            listed.add(name)
    for parent, (key, kind) in CHILDREN.items():
        for subject in (s for s in by_id.values() if s.kind is kind and s.id not in listed):
            message = f'no {parent} lists the {kind} "{subject.id}"'
            hint = f'Add it to the {parent}\'s "{key}", or delete this file.'
            yield subject.paper.error("broken-reference", message, hint)


def _own_faults(subject: Subject) -> Iterator[Finding]:
    paper, values = subject.paper, subject.paper.values
    if values["id"] != subject.id:
        message = f'the id is "{values["id"]}", and the path says "{subject.id}"'
        yield paper.error("invalid-value", message, "Make the two agree.", "id")
    if subject.kind is Kind.TASK:
        if _spoken(values["assignee"]) == _spoken(values["qaAgent"]):
            message = f'{values["assignee"]} cannot both do "{subject.id}" and review it'
            yield paper.error("invalid-value", message, "Name another qaAgent.", "qaAgent")
        try:
            criteria_of(subject)
        except CordisValidationError as fault:
            yield paper.error(fault.code, fault.message, fault.hint, "acceptanceCriteria")
    elif subject.kind is Kind.CONTRACT or subject.children:
        key, _ = _CASTINGS[subject.kind]
        for role in (role for role, actors in _cast(subject).items() if not actors):
            message = f'"{key}" of "{subject.id}" has no {role}'
            yield paper.error("missing-field", message, f"Add {{actor: NAME, role: {role}}}.", key)


def _misspelt_actors(subjects: Sequence[Subject]) -> Iterator[Finding]:
    """`--as` is matched exactly, so a second spelling would lock an actor out of their own work."""
    first: dict[str, str] = {}
    for subject in subjects:
        for at, name in actors_of(subject):
            if (known := first.setdefault(_spoken(name), name)) != name:
                message = f'the actor "{name}" is written "{known}" elsewhere in this mission'
                yield subject.paper.error("invalid-value", message, "Use one spelling.", *at)


def actors_of(subject: Subject) -> list[tuple[tuple[str | int, ...], str]]:
    values = subject.paper.values
    if subject.kind is Kind.TASK:
        return [((role.value,), values[role]) for role in (Role.ASSIGNEE, Role.QA_AGENT)]
    key = subject.casting_key
    return [((key, number, "actor"), each["actor"]) for number, each in enumerate(values[key])]


def _spoken(actor: str) -> str:
    return unicodedata.normalize("NFKC", actor).casefold().rstrip(".")


def _links(
    by_id: Mapping[str, Subject],
) -> Iterator[tuple[Subject, tuple[str | int, ...], str, str]]:
    """Each dependency: the document and key that state it, who waits, and for whom."""
    tasks = [subject for subject in by_id.values() if subject.kind is Kind.TASK]
    sources: dict[str, set[str]] = defaultdict(set)
    for task in tasks:
        sources[task.id].add(task.id)
        for number, output in _entries(task, "outputs", "id"):
            if "id" in output:
                sources[output["id"]].add(task.id)
                sources[f"{task.id}/{output['id']}"].add(task.id)
            for name in output.get("feeds", ()):
                yield task, ("outputs", number, "feeds"), name, task.id
    for task in tasks:
        for number, entry in _entries(task, "inputs", "ref"):
            named = sources.get(entry.get("ref", ""), set())
            if "task" in entry:
                yield task, ("inputs", number, "task"), task.id, entry["task"]
            elif task.id not in named:
                yield from ((task, ("inputs", number), task.id, name) for name in named)
    for subject in (each for each in by_id.values() if each.kind is not Kind.CONTRACT):
        for number, name in enumerate(subject.paper.values.get("dependencies", ())):
            yield subject, ("dependencies", number), subject.id, name


def _entries(task: Subject, key: str, text_key: str) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for number, entry in enumerate(task.paper.values.get(key, ())):
        yield number, {text_key: entry} if isinstance(entry, str) else entry


def _cycle(terms: Mapping[str, Terms]) -> list[str]:
    """Starts and ends are apart, since an ODM starts before its tasks and ends after them."""
    order: TopologicalSorter[tuple[str, str]] = TopologicalSorter()
    for name, each in sorted(terms.items()):
        order.add((name, "start"), *((other, "end") for other in each.after))
        order.add((name, "end"), (name, "start"))
        if each.parent:
            order.add((name, "start"), (each.parent, "start"))
            order.add((each.parent, "end"), (name, "end"))
    try:
        order.prepare()
    except CycleError as fault:
        names = [name for name, _ in groupby(name for name, _ in reversed(fault.args[1]))]
        return names if len(names) > 1 else names * 2
    return []


class ReportKind(StrEnum):
    TASK = "task"
    QA = "qa"
    CLOSING = "closing"


FILING = {
    ReportKind.TASK: (Role.ASSIGNEE, (Status.IN_PROGRESS,)),
    ReportKind.QA: (Role.QA_AGENT, (Status.DELIVERED, Status.QA_IN_PROGRESS, Status.VERDICT_READY)),
    ReportKind.CLOSING: (Role.LEADER, (Status.IN_PROGRESS,)),
}
"""Who files each kind of report, and while its subject has which statuses."""


@dataclass(frozen=True, slots=True)
class Report:
    paper: Paper

    @property
    def kind(self) -> ReportKind:
        return ReportKind(self.paper.values["kind"])

    @property
    def verdict(self) -> str | None:
        return self.paper.values.get("verdict")

    @property
    def evidence(self) -> list[Evidence]:
        return [
            Evidence(e["kind"], e["summary"], e["passed"], e.get("acceptanceId"), e.get("sourceId"))
            for e in self.paper.values.get("evidence", ())
        ]

    @property
    def outputs(self) -> list[str]:
        return list(self.paper.values.get("outputsDelivered", ()))

    def paths(self, *keys: str) -> list[str]:
        """Those under these keys, or under all three."""
        keys = keys or ("filesCreated", "filesModified", "filesDeleted")
        lists = (self.paper.binding_values.get(key, ()) for key in keys)
        return list(dict.fromkeys(path for paths in lists for path in paths))

    def remarks(self, key: str) -> list[str]:
        """The texts of `blockingIssues` or `recommendations`."""
        entries = self.paper.values.get(key, ())
        return [entry if isinstance(entry, str) else entry["summary"] for entry in entries]

    def unproven(self, criteria: Iterable[str]) -> list[str]:
        proven = {each.acceptance_id for each in self.evidence if each.passed}
        return [name for name in criteria if name not in proven]

    def mentions(self, item: str) -> bool:
        return any(wording(e["item"]) == wording(item) for e in self.paper.values.get("dod", ()))

    def undone(self, dod: Iterable[str]) -> list[str]:
        """The items that it leaves out, or says anywhere are not done."""
        answers = [(wording(e["item"]), e["done"]) for e in self.paper.values.get("dod", ())]
        done = {item for item, yes in answers if yes} - {item for item, yes in answers if not yes}
        return [item for item in dod if wording(item) not in done]


def wording(item: str) -> str:
    return " ".join(item.casefold().split()).rstrip(".")
