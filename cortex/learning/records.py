"""The loop in a workspace: one record for each preflight, and one for each feedback."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from cortex.catalogue.projects import PROJECTS
from cortex.documents.records import canonical_json, digest, read_record, write_record
from cortex.learning.experience import Ledger
from cortex.learning.facts import CordisValidationError, Feedback, Task
from cortex.model.terms import slug
from cortex.problems import Finding, Unreadable, error
from cortex.storage.plan import Write
from cortex.storage.tree import Tree

# No id starts with an underscore, so no mission's events can land here.
_FOLDER = "events/_learning"
_RECORD = re.compile(rf"{PROJECTS}/([^/]+)/{_FOLDER}/[^/]+/(preflight|feedback)\.json")
RESTORE = "Restore it from git: a record is written once and never edited."


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a task's records are, and the mission task whose attempt it is, if any."""

    project: str
    attempt_of: str | None = None
    consumer: str | None = None
    """The repository that it was collected from, if it was not done here."""


@dataclass(slots=True)
class Records:
    ledger: Ledger = field(default_factory=Ledger)
    origins: dict[str, Origin] = field(default_factory=dict)
    faults: list[Finding] = field(default_factory=list)
    """The records that are left out."""

    def path(self, task_id: str, kind: str) -> str:
        return record_path(self.origins[task_id].project, task_id, kind)

    def require_sound(self, task_id: str) -> None:
        """A task whose record is left out would otherwise seem unknown, or still open."""
        for fault in self.faults:
            project, kind = fault.path.split("/")[1], PurePosixPath(fault.path).stem
            if fault.path == record_path(project, task_id, kind):
                message = f"{fault.path}:{fault.line}: {fault.message}"
                raise CordisValidationError(message, fault.hint, fault.code, 409)

    def opened(
        self,
        task: Task,
        origin: Origin,
        request: Mapping[str, str],
        advice: Mapping[str, Any] | None = None,
    ) -> Write:
        self.origins[task.id] = origin
        content = {"task": task.to_json(), "attempt_of": origin.attempt_of, "context": request}
        content |= {k: v for k, v in (("consumer", origin.consumer), ("advice", advice)) if v}
        return Write(self.path(task.id, "preflight"), write_record(content))

    def closed(self, event: Feedback, request: Mapping[str, str]) -> Write:
        # Times are to the second, so the count keeps the order of events within one.
        content = {
            "event": event.to_json(),
            "sequence": len(self.ledger.feedback),
            "context": request,
        }
        return Write(self.path(event.task_id, "feedback"), write_record(content))

    def contradictions(self) -> Iterator[Finding]:
        """The feedback that would have been refused."""
        from cortex.learning.loop import attribute, check_outcome

        for task_id, event in self.ledger.feedback.items():
            # A mission's own replay checks its criteria, which an amendment may have changed.
            # A consumer keeps its criteria to itself.
            if self.origins[task_id].attempt_of or self.origins[task_id].consumer:
                continue
            criteria = self.ledger.tasks[task_id].acceptance_evidence
            try:
                check_outcome(event.outcome, event.evidence, criteria)
                if event.attribution != attribute(event.outcome, event.evidence, None)[0]:
                    attribute(event.outcome, event.evidence, event.attribution)
            except CordisValidationError as fault:
                yield error(fault.code, fault.message, self.path(task_id, "feedback"), 1, RESTORE)


def records_folder(project: str) -> str:
    return f"{PROJECTS}/{project}/{_FOLDER}"


def record_paths(tree: Tree, project: str | None = None) -> list[str]:
    folder = records_folder(project) if project else PROJECTS
    return list(filter(_RECORD.fullmatch, tree.under(folder)))


def load_records(tree: Tree, project: str | None = None) -> Records:
    """The records of one project, or of all."""
    tree.prefetch(paths := record_paths(tree, project))
    found = filter(None, map(_RECORD.fullmatch, paths))
    records = Records()
    events: list[tuple[int, Feedback]] = []
    for match in sorted(found, key=lambda match: match[2] == "feedback"):
        try:
            record = read_record(tree.read(match[0]))
            if match[2] == "preflight":
                _add_task(records, record, match[1], match[0])
            else:
                events.append(_read_event(records, record, match[0]))
        except Unreadable as fault:
            records.faults.append(fault.finding(match[0]))
        except (LookupError, TypeError, ValueError):
            message = f"this is not a {match[2]} record"
            records.faults.append(error("record-altered", message, match[0], 1, RESTORE))
    for _, event in sorted(events, key=lambda each: (each[1].at, each[0], each[1].id)):
        records.ledger.close(event)
    return records


def _add_task(records: Records, record: Mapping[str, Any], project: str, path: str) -> None:
    task = Task.from_json(record["task"])
    if task.id in records.origins or path != record_path(project, task.id, "preflight"):
        message = f'this is a copy of the preflight of "{task.id}"'
        raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
    about = (record["attempt_of"], record.get("consumer"))
    records.origins[task.id] = Origin(project, *(str(each) if each else None for each in about))
    records.ledger.open(task)


def _read_event(records: Records, record: Mapping[str, Any], path: str) -> tuple[int, Feedback]:
    event = Feedback.from_json(record["event"])
    if event.task_id not in records.origins or path != records.path(event.task_id, "feedback"):
        message = f'no sound preflight of "{event.task_id}" stands beside this feedback'
        raise Unreadable("record-missing", message, 1, "Restore preflight.json from git.")
    return int(record["sequence"]), event


def record_path(project: str, task_id: str, kind: str) -> str:
    """A task id is any text, so its folder is a readable part and a digest of the whole."""
    readable = slug(task_id.replace(".", "-"))[-40:].strip("-") or "task"
    name = f"{readable}-{digest(canonical_json(task_id))[-12:]}"
    return f"{records_folder(project)}/{name}/{kind}.json"
