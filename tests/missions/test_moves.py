import json

import pytest

from cortex.context.context import RequestContext, in_request
from cortex.documents.schemas import check_schema
from tests.missions.example import (
    DOCUMENTS,
    EVENTS,
    delivery,
    evidence,
    mission,
    odm,
    refusal,
    review,
    task,
)
from tests.support import document


def test_an_illegal_move_lists_the_legal_ones(team):
    team.missions.create(mission())
    team.move("quick-search", "submitted")
    for status in ("COMPLETED", "nonsense"):
        caught = team.refused("quick-search", status)
        assert (caught.code, caught.status) == ("illegal-move", 409)
        assert caught.details["legal"] == ["VALIDATED", "REFUSED"]


def test_a_move_is_one_record_with_actor_time_reason_hash_and_request(team):
    team.missions.create(mission())
    before = team.repo.files()
    with in_request(RequestContext("r1", "s1", "lead")):
        team.move("quick-search", "SUBMITTED", reason="Ready")
    assert team.repo.files().keys() - before.keys() == {f"{EVENTS}/quick-search/1.json"}
    record = json.loads(team.repo.read(f"{EVENTS}/quick-search/1.json"))
    assert check_schema("mission-event", record, "") == []
    assert (record["actor"], record["reason"]) == ("lead", "Ready")
    assert record["time"] == "2027-01-04T09:00:00Z"
    assert record["hash"] == team.missions.show("quick-search").hash
    assert record["context"] == {"request": "r1", "session": "s1", "actor": "lead"}


def test_the_pm_alone_decides_on_a_contract_and_each_decision_is_an_intervention(team):
    team.missions.create(mission())
    assert team.refused("quick-search", "SUBMITTED", "owner").status == 403
    team.move("quick-search", "SUBMITTED")
    assert {team.refused("quick-search", to).status for to in ("VALIDATED", "REFUSED")} == {403}
    team.move("quick-search", "REFUSED", actor="owner", reason="Too wide")
    team.move("quick-search", "DRAFT")
    team.approve()
    view = team.missions.show("quick-search")
    assert len(view.audit) == 6
    assert [(e.to, e.reason) for e in view.interventions] == [
        ("REFUSED", "Too wide"),
        ("VALIDATED", ""),
    ]


def test_an_odm_starts_in_a_started_contract_and_after_its_dependencies(team):
    team.missions.create(mission(odm("a"), odm("b", dependencies=["a"])))
    for name in "ab":
        team.move(name, "VALIDATED", "READY_TO_DISPATCH")
    assert "contract" in team.refused("a", "IN_PROGRESS").message
    team.approve()
    assert 'waits for "a"' in team.refused("b", "IN_PROGRESS").message
    team.move("a", "IN_PROGRESS", "COMPLETED", "ARCHIVED")
    team.move("b", "IN_PROGRESS")
    assert team.refused("quick-search", "COMPLETED").code == "move-blocked"
    team.move("b", "CANCELLED")
    assert team.move("quick-search", "COMPLETED").status == "COMPLETED"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"outputs": [{"id": "rows", "feeds": ["b"]}]}, {}),
        ({"outputs": [{"id": "rows"}]}, {"inputs": [{"ref": "rows"}]}),
        ({"outputs": [{"id": "rows"}]}, {"inputs": [{"ref": "a/rows"}]}),
        ({}, {"inputs": [{"task": "a"}]}),
        ({}, {"dependencies": ["a"]}),
    ],
)
def test_each_way_to_say_that_one_task_feeds_another(team, first, second):
    team.missions.create(mission(odm("o", task("a", **first), task("b", **second))))
    assert [card.dependencies for card in team.missions.board().tasks] == [(), ("a",)]


def test_a_task_starts_in_a_started_odm_and_after_those_that_feed_it(team):
    team.launch(mission(odm("o", task("a"), task("b", after=["a"])), odm("p", task("c"))))
    team.move("c", "PENDING", "READY")
    assert 'odm "p" is DRAFT' in team.refused("c", "IN_PROGRESS", "dev").message
    team.attempt(id="a")
    assert 'waits for "a"' in team.refused("b", "IN_PROGRESS", "dev").message
    team.sign("a")
    assert team.refused("b", "IN_PROGRESS", "lead").status == 403
    assert team.move("b", "IN_PROGRESS", actor="dev").preflight


def test_delivery_needs_the_assignees_report_on_the_whole_dod(team):
    team.launch().move("add-index", "IN_PROGRESS", actor="dev")
    report = team.missions.report
    assert "no task report" in team.refused("add-index", "DELIVERED", "dev").message
    assert refusal(report, "add-index", delivery(), actor="tester").status == 403
    assert refusal(report, "add-index", review(), actor="dev").status == 403
    assert refusal(report, "add-index", review(), actor="tester").status == 409
    stray = delivery(evidence=[evidence(criterion="cheap")])
    assert refusal(report, "add-index", stray, actor="dev").status == 422
    for dod in ([], [{"item": "Migration is reversible", "done": False}]):
        report("add-index", delivery(dod=dod), actor="dev")
        assert "does not cover" in team.refused("add-index", "DELIVERED", "dev").message
    report("add-index", delivery(), actor="dev")
    team.move("add-index", "DELIVERED", actor="dev")
    assert team.refused("add-index", "QA_IN_PROGRESS", "dev").status == 403
    team.move("add-index", "QA_IN_PROGRESS", actor="tester")
    assert "no QA report" in team.refused("add-index", "VERDICT_READY", "tester").message


@pytest.mark.parametrize(
    "report",
    [
        review("FAIL"),
        review("NOT_OBSERVABLE"),
        review("PASS", evidence(passed=False)),
        review("RESERVE", evidence(criterion=None)),
    ],
)
def test_unproven_work_is_not_signed(team, report):
    team.launch().attempt(report)
    assert team.refused("add-index", "SIGNED", "architect").code == "move-blocked"


def test_after_rework_old_reports_no_longer_count(team):
    team.launch().attempt()
    assert team.refused("add-index", "SIGNED", "lead").status == 403
    team.move("add-index", "REWORK")
    team.move("add-index", "IN_PROGRESS", actor="dev")
    assert team.refused("add-index", "DELIVERED", "dev").code == "move-blocked"
    team.missions.report("add-index", delivery(), actor="dev")
    team.move("add-index", "DELIVERED", actor="dev")
    team.move("add-index", "QA_IN_PROGRESS", actor="tester")
    assert team.refused("add-index", "VERDICT_READY", "tester").code == "move-blocked"
    assert [r.counts for r in team.missions.show("add-index").reports] == [False, False, True]


def test_a_pause_goes_back_to_where_it_was_and_starts_no_attempt(team):
    team.launch().move("add-index", "PAUSED_ASK")
    assert team.refused("add-index", "FAILED").details["legal"] == ["READY"]
    team.move("add-index", "READY")
    team.move("add-index", "IN_PROGRESS", actor="dev")
    team.move("add-index", "PAUSED_ASK")
    assert team.refused("add-index", "READY").details["legal"] == ["IN_PROGRESS", "FAILED"]
    assert team.move("add-index", "IN_PROGRESS").preflight is None
    assert team.repo.workspace.learning.status()["task_count"] == 1


def test_an_odm_completes_once_its_failed_tasks_are_waived_with_a_reason(team):
    team.launch(mission(odm("o", task("a"), task("b", after=["a"]))))
    team.move("a", "IN_PROGRESS", actor="dev")
    team.move("a", "FAILED")
    assert team.refused("b", "IN_PROGRESS", "dev").code == "move-blocked"
    assert refusal(team.missions.waive, "a", actor="dev", reason="Hard").status == 403
    assert refusal(team.missions.waive, "a", actor="lead", reason=" ").status == 422
    team.missions.waive("a", actor="lead", reason="Not needed")
    team.move("b", "IN_PROGRESS", actor="dev")
    assert '"b" is IN_PROGRESS' in team.refused("o", "COMPLETED", reason="Enough").message
    team.move("b", "FAILED")
    assert "no waiver" in team.refused("o", "COMPLETED").message
    assert team.move("o", "COMPLETED", reason="Out of time").event.waived == ("b",)
    assert [team.missions.show(t).waiver.reason for t in "ab"] == ["Not needed", "Out of time"]
    assert team.repo.problems() == []


def test_a_validated_mission_changes_only_through_an_amendment(team):
    path = f"{DOCUMENTS}/tasks/add-index.md"
    team.launch().attempt(review("PASS", evidence(criterion=None)))
    team.repo.edit(path, "acceptanceCriteria:", "hopes:")
    assert team.repo.problems() == [("contract-changed", path, 1)]
    assert team.refused("add-index", "SIGNED", "architect").code == "contract-changed"
    team.move("quick-search", "AMENDED")
    assert "AMENDED" in team.refused("add-index", "SIGNED", "architect").message
    team.approve()
    assert "no QA report" in team.refused("add-index", "SIGNED", "architect").message
    team.move("add-index", "REWORK")
    team.attempt(review("PASS", evidence(criterion=None)))
    assert team.sign().feedback["event"]["outcome"] == "success"
    assert team.repo.problems() == []


def test_an_amendment_cannot_pick_its_approver_or_rewrite_signed_work(team):
    team.launch().attempt()
    team.sign()
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/contract.md", "actor: owner", "actor: friend")
    team.repo.edit(f"{DOCUMENTS}/tasks/add-index.md", "200 ms", "2 ms")
    assert team.refused("quick-search", "SUBMITTED").code == "contract-changed"
    team.repo.edit(f"{DOCUMENTS}/tasks/add-index.md", "2 ms", "200 ms")
    team.move("quick-search", "SUBMITTED")
    assert team.refused("quick-search", "VALIDATED", "friend").status == 403
    team.move("quick-search", "VALIDATED", actor="owner")
    assert team.repo.problems() == []


def test_an_amendment_cannot_make_the_author_the_reviewer(team):
    team.launch().deliver()
    team.move("quick-search", "AMENDED")
    path = f"{DOCUMENTS}/tasks/add-index.md"
    team.repo.edit(path, "assignee: dev\nqaAgent: tester", "assignee: tester\nqaAgent: dev")
    team.approve()
    assert team.refused("add-index", "QA_IN_PROGRESS", "dev").status == 403


def test_next_gives_what_an_actor_can_do_now_with_p0_first(team):
    urgent = odm("urgent", task("b"), task("c", after=["b"]), priority="P0")
    team.launch(mission(odm("later", task("a"), priority="P3"), urgent))
    team.move("urgent", "VALIDATED", "READY_TO_DISPATCH", "IN_PROGRESS")
    for name in "bc":
        team.move(name, "PENDING", "READY")
    team.move("a", "IN_PROGRESS", actor="dev")
    assert [(job.id, job.moves, job.report) for job in team.missions.next("dev")] == [
        ("b", ("IN_PROGRESS",), None),
        ("a", (), "task"),
    ]
    assert team.missions.next("lead") == team.missions.next("tester") == []
    team.move("later", "CANCELLED")
    assert [job.id for job in team.missions.next("dev")] == ["b"]


def test_a_governance_rule_refuses_a_move(team):
    header = """
id: no-cancelling
type: governance
label: Urgent work is never cancelled
axis: GOAL_ALIGNMENT
rule:
  event: mission.move
  deny: subject.kind == "odm" && subject.priority == "P0" && to == "CANCELLED" && actor == "lead"
  message: Ask the PM.
"""
    team.repo.write({"catalogue/governance/no-cancelling.md": document(header)})
    team.missions.create(mission(odm("a", priority="P0"), odm("b")))
    caught = team.refused("a", "CANCELLED")
    assert (caught.code, caught.details["rule"]) == ("governance-violation", "no-cancelling")
    assert team.move("b", "CANCELLED").status == "CANCELLED"


def test_a_paused_project_takes_no_move(team):
    team.missions.create(mission())
    team.repo.workspace.projects.pause()
    assert team.refused("quick-search", "SUBMITTED").code == "project-inactive"
