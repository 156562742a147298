"""The statuses, the moves between them, whose move each is, and where a mission is kept."""

import re
from dataclasses import dataclass
from enum import StrEnum

from cortex.catalogue.projects import PROJECTS
from cortex.storage.tree import Tree

_OWNED = re.compile(rf"{PROJECTS}/([^/]+)/(?:missions|events)/([^_./][^/]*)/.+\.(?:md|json)")
_DOCUMENT = re.compile(r"contract\.md|(odm|task)s/([^./][^/]*)\.md")


class Kind(StrEnum):
    CONTRACT = "contract"
    ODM = "odm"
    TASK = "task"


class Status(StrEnum):
    DRAFT = "DRAFT"
    SUBMITTED = "SUBMITTED"
    REFUSED = "REFUSED"
    VALIDATED = "VALIDATED"
    READY_TO_DISPATCH = "READY_TO_DISPATCH"
    PENDING = "PENDING"
    READY = "READY"
    IN_PROGRESS = "IN_PROGRESS"
    AMENDED = "AMENDED"
    PAUSED_ASK = "PAUSED_ASK"
    DELIVERED = "DELIVERED"
    QA_IN_PROGRESS = "QA_IN_PROGRESS"
    VERDICT_READY = "VERDICT_READY"
    REWORK = "REWORK"
    SIGNED = "SIGNED"
    FAILED = "FAILED"
    COMPLETED = "COMPLETED"
    CANCELLED = "CANCELLED"
    ARCHIVED = "ARCHIVED"


class Role(StrEnum):
    LEADER = "leader"
    HUMAN_PM = "human_pm"
    SIGNATORY = "leader_signataire"
    ASSIGNEE = "assignee"
    QA_AGENT = "qaAgent"


S = Status

_STEPS: dict[Kind, dict[Status, tuple[Status, ...]]] = {
    Kind.CONTRACT: {
        S.DRAFT: (S.SUBMITTED,),
        S.SUBMITTED: (S.VALIDATED, S.REFUSED),
        S.REFUSED: (S.DRAFT,),
        S.VALIDATED: (S.IN_PROGRESS, S.AMENDED),
        S.IN_PROGRESS: (S.COMPLETED, S.AMENDED),
        S.AMENDED: (S.SUBMITTED,),
    },
    Kind.ODM: {
        S.DRAFT: (S.VALIDATED, S.CANCELLED),
        S.VALIDATED: (S.READY_TO_DISPATCH, S.CANCELLED),
        S.READY_TO_DISPATCH: (S.IN_PROGRESS, S.CANCELLED),
        S.IN_PROGRESS: (S.COMPLETED, S.CANCELLED),
        S.COMPLETED: (S.ARCHIVED,),
        S.CANCELLED: (S.ARCHIVED,),
    },
    Kind.TASK: {
        S.DRAFT: (S.PENDING, S.PAUSED_ASK),
        S.PENDING: (S.READY, S.PAUSED_ASK),
        S.READY: (S.IN_PROGRESS, S.PAUSED_ASK),
        S.IN_PROGRESS: (S.DELIVERED, S.PAUSED_ASK, S.FAILED),
        S.DELIVERED: (S.QA_IN_PROGRESS, S.PAUSED_ASK, S.FAILED),
        S.QA_IN_PROGRESS: (S.VERDICT_READY, S.PAUSED_ASK, S.FAILED),
        S.VERDICT_READY: (S.SIGNED, S.REWORK, S.PAUSED_ASK, S.FAILED),
        S.REWORK: (S.IN_PROGRESS, S.PAUSED_ASK, S.FAILED),
    },
}

_MOVERS = {
    (Kind.CONTRACT, S.VALIDATED): Role.HUMAN_PM,
    (Kind.CONTRACT, S.REFUSED): Role.HUMAN_PM,
    (Kind.TASK, S.IN_PROGRESS): Role.ASSIGNEE,
    (Kind.TASK, S.DELIVERED): Role.ASSIGNEE,
    (Kind.TASK, S.QA_IN_PROGRESS): Role.QA_AGENT,
    (Kind.TASK, S.VERDICT_READY): Role.QA_AGENT,
    (Kind.TASK, S.SIGNED): Role.SIGNATORY,
}

CLOSED = frozenset({S.SIGNED, S.FAILED, S.COMPLETED, S.CANCELLED, S.ARCHIVED})
SEALED = frozenset({S.VALIDATED, S.IN_PROGRESS, S.COMPLETED})
"""While the contract has one of these statuses, no document of the mission may change."""
ENDS_AN_ATTEMPT = frozenset({S.SIGNED, S.REWORK, S.FAILED})
DETOURS = frozenset({S.AMENDED, S.CANCELLED, S.ARCHIVED, S.PAUSED_ASK, S.FAILED})
"""Moves that stay open most of the time, and so are nobody's next job."""
PREPARATION = {
    Kind.CONTRACT: {S.DRAFT: S.SUBMITTED, S.AMENDED: S.SUBMITTED, S.VALIDATED: S.IN_PROGRESS},
    Kind.ODM: {
        S.DRAFT: S.VALIDATED,
        S.VALIDATED: S.READY_TO_DISPATCH,
        S.READY_TO_DISPATCH: S.IN_PROGRESS,
    },
    Kind.TASK: {S.DRAFT: S.PENDING, S.PENDING: S.READY},
}
"""The leader's moves that lead up to the work."""
CHECKABLE = (S.IN_PROGRESS, S.DELIVERED, S.QA_IN_PROGRESS, S.VERDICT_READY)


def legal_moves(kind: Kind, status: Status, previous: Status) -> tuple[Status, ...]:
    """`previous` is the status before this one, to which a paused task goes back."""
    if status is S.PAUSED_ASK:
        return (previous, S.FAILED) if S.FAILED in _STEPS[kind][previous] else (previous,)
    return _STEPS[kind].get(status, ())


def movers(kind: Kind, status: Status, to: Status) -> tuple[Role, ...]:
    if to is S.PAUSED_ASK:
        return Role.LEADER, Role.ASSIGNEE
    # Lifting a pause is not the move that first led to that status.
    return (Role.LEADER if status is S.PAUSED_ASK else _MOVERS.get((kind, to), Role.LEADER),)


@dataclass(frozen=True, slots=True, order=True)
class Place:
    project: str
    mission: str

    @property
    def documents(self) -> str:
        return f"{PROJECTS}/{self.project}/missions/{self.mission}"

    @property
    def events(self) -> str:
        return f"{PROJECTS}/{self.project}/events/{self.mission}"

    def document(self, kind: Kind, identifier: str) -> str:
        name = "contract" if kind is Kind.CONTRACT else f"{kind}s/{identifier}"
        return f"{self.documents}/{name}.md"

    def report(self, task: str, number: int) -> str:
        return f"{self.documents}/reports/{task}/{number}.md"

    def subjects(self, tree: Tree) -> list[tuple[Kind, str]]:
        """The kind and id of each document, from its path alone."""
        names = (path.removeprefix(f"{self.documents}/") for path in tree.under(self.documents))
        return [
            (Kind(found[1]), found[2]) if found[1] else (Kind.CONTRACT, self.mission)
            for found in filter(None, map(_DOCUMENT.fullmatch, names))
        ]


def places(tree: Tree, project: str | None = None) -> list[Place]:
    """The missions of one project or of all, with those of which only events are left."""
    paths = tree.under(f"{PROJECTS}/{project}" if project else PROJECTS)
    return sorted({Place(found[1], found[2]) for found in map(_OWNED.fullmatch, paths) if found})
