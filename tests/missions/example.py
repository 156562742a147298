"""A small mission, and a team that plays it."""

import copy
from dataclasses import dataclass

import pytest

from cortex import Refusal
from tests.support import Repo

DOCUMENTS = "projects/default/missions/quick-search"
EVENTS = "projects/default/events/quick-search"
SIGNATORY = [{"actor": "architect", "role": "leader_signataire"}]


def task(id, **more):
    return {
        "id": id,
        "summary": f"Work on {id}.",
        "assignee": "dev",
        "qaAgent": "tester",
        "acceptanceCriteria": [{"id": "fast", "description": "Answers in 200 ms"}],
        "dod": ["Migration is reversible"],
        **more,
    }


def odm(id, *tasks, **more):
    fields = {"id": id, "summary": f"Deliver {id}.", "castingOdm": SIGNATORY, "tasks": list(tasks)}
    return fields | more


def mission(*odms, id="quick-search", **more):
    casting = [{"actor": "lead", "role": "leader"}, {"actor": "owner", "role": "human_pm"}]
    plan = list(odms) or [odm("database", task("add-index", strategy="btree"))]
    fields = {"id": id, "cadrage": {"summary": "Make search quick."}, "castingMct": casting}
    return copy.deepcopy(fields | {"odmPlan": plan} | more)


def evidence(passed=True, kind="test", criterion="fast", **more):
    return {"kind": kind, "summary": "timed", "passed": passed, "acceptanceId": criterion, **more}


def delivery(**more):
    return {"kind": "task", "dod": [{"item": "Migration is reversible", "done": True}], **more}


def review(verdict="PASS", *proof, **more):
    return {"kind": "qa", "verdict": verdict, "evidence": list(proof) or [evidence()], **more}


def refusal(call, *arguments, **options):
    with pytest.raises(Refusal) as caught:
        call(*arguments, **options)
    return caught.value


@dataclass
class Team:
    repo: Repo

    @property
    def missions(self):
        return self.repo.workspace.missions

    def move(self, id, *statuses, actor="lead", reason=""):
        for status in statuses:
            change = self.missions.move(id, status, actor=actor, reason=reason)
        return change

    def refused(self, id, status, actor="lead", reason=""):
        before = self.repo.files()
        caught = refusal(self.move, id, status, actor=actor, reason=reason)
        assert self.repo.files() == before
        return caught

    def status(self, id):
        return self.missions.show(id).status

    def approve(self, id="quick-search"):
        self.move(id, "SUBMITTED")
        self.move(id, "VALIDATED", actor="owner")
        self.move(id, "IN_PROGRESS")

    def launch(self, plan=None):
        """Start the contract and its first ODM, and make that ODM's tasks ready."""
        plan = plan or mission()
        self.missions.create(plan)
        self.approve(plan["id"])
        first = plan["odmPlan"][0]
        self.move(first["id"], "VALIDATED", "READY_TO_DISPATCH", "IN_PROGRESS")
        for each in first["tasks"]:
            self.move(each["id"], "PENDING", "READY")
        return self

    def deliver(self, id="add-index"):
        started = self.move(id, "IN_PROGRESS", actor="dev")
        self.missions.report(id, delivery(), actor="dev")
        self.move(id, "DELIVERED", actor="dev")
        return started

    def attempt(self, report=None, id="add-index"):
        """Take a task to VERDICT_READY. Gives the preflight."""
        started = self.deliver(id)
        self.move(id, "QA_IN_PROGRESS", actor="tester")
        self.missions.report(id, report or review(), actor="tester")
        self.move(id, "VERDICT_READY", actor="tester")
        return started.preflight

    def sign(self, id="add-index"):
        return self.move(id, "SIGNED", actor="architect")
