"""A CR (compte rendu): the assignee's report of the work, or the QA agent's review of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from cortex.learning.facts import Evidence
from cortex.missions.lifecycle import Role, Status
from cortex.missions.papers import Paper


class ReportKind(StrEnum):
    TASK = "task"
    QA = "qa"


FILING = {
    ReportKind.TASK: (Role.ASSIGNEE, (Status.IN_PROGRESS,)),
    ReportKind.QA: (Role.QA_AGENT, (Status.DELIVERED, Status.QA_IN_PROGRESS)),
}
"""Who files each kind of report, and while the task has which statuses."""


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
    def files(self) -> list[str]:
        lists = (self.paper.values.get(key, ()) for key in ("filesCreated", "filesModified"))
        return list(dict.fromkeys(path for paths in lists for path in paths))

    def remarks(self, key: str) -> list[str]:
        """The texts of `blockingIssues` or `recommendations`."""
        entries = self.paper.values.get(key, ())
        return [entry if isinstance(entry, str) else entry["summary"] for entry in entries]

    def unproven(self, criteria: Iterable[str]) -> list[str]:
        proven = {each.acceptance_id for each in self.evidence if each.passed}
        return [name for name in criteria if name not in proven]

    def undone(self, dod: Iterable[str]) -> list[str]:
        """The items that it leaves out, or says anywhere are not done."""
        answers = [(_wording(e["item"]), e["done"]) for e in self.paper.values.get("dod", ())]
        done = {item for item, yes in answers if yes} - {item for item, yes in answers if not yes}
        return [item for item in dod if _wording(item) not in done]


def _wording(item: str) -> str:
    return " ".join(item.casefold().split()).rstrip(".")
