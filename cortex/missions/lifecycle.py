"""The statuses, the moves between them, and whose move each is."""

from enum import StrEnum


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


def legal_moves(kind: Kind, status: Status, previous: Status) -> tuple[Status, ...]:
    """`previous` is the status before this one, to which a paused task goes back."""
    if status is S.PAUSED_ASK:
        return (previous, S.FAILED) if S.FAILED in _STEPS[kind][previous] else (previous,)
    return _STEPS[kind].get(status, ())


def mover(kind: Kind, status: Status, to: Status) -> Role:
    # Lifting a pause is not the move that first led to that status.
    return Role.LEADER if status is S.PAUSED_ASK else _MOVERS.get((kind, to), Role.LEADER)
