from cortex.jsonable import jsonable
from cortex.learning.views import recent_failures, world_patterns
from cortex.missions.views import open_work
from cortex.workspace.door_access import DoorAccess
from tests.missions.example import delivery, evidence, mission, odm, refusal, review, task
from tests.support import bloc


def notes(team):
    return [data.decode() for path, data in team.repo.files().items() if "/notes/" in path]


def test_rework_with_no_failed_evidence_records_its_reason(team):
    first = team.launch().attempt()
    event = team.move("add-index", "REWORK", reason="Wrong table").feedback["event"]
    assert (event["task_id"], event["outcome"]) == (first["task"]["id"], "failure")
    assert event["evidence"][-1] == {
        "kind": "validation",
        "summary": "Wrong table",
        "passed": False,
    }
    assert team.move("add-index", "FAILED").feedback is None
    assert team.repo.problems() == []


def test_signing_with_a_reserve_and_failed_evidence_is_partial_and_leaves_a_note(team):
    proof = evidence(), evidence(passed=False, criterion=None)
    team.launch().attempt(review("RESERVE", *proof, recommendations=["Vacuum the table"]))
    assert notes(team) == []
    assert team.sign().feedback["event"]["outcome"] == "partial"
    (note,) = notes(team)
    assert "MemoryProjectReserve" in note
    assert "Vacuum the table" in note


def test_a_risk_becomes_one_note_on_its_files(team):
    team.launch().move("add-index", "IN_PROGRESS", actor="dev")
    report = delivery(risks=[{"summary": "Writes are slower", "files": ["db/schema.sql"]}])
    made = [team.missions.report("add-index", report, actor="dev").notes for _ in range(2)]
    assert list(map(len, made)) == [1, 0]
    (note,) = notes(team)
    assert all(text in note for text in ("MemoryProjectRisque", "db/schema.sql", "slower"))


def test_an_attempt_takes_no_feedback_but_its_missions(team):
    attempt = team.launch().deliver().preflight["task"]["id"]
    proof = [{"kind": "test", "summary": "fine", "passed": True, "acceptance_id": "fast"}]
    request = {"task_id": attempt, "outcome": "success", "evidence": proof}
    assert refusal(team.repo.workspace.learning.feedback, request).status == 409


def test_criteria_amended_during_an_attempt_are_the_ones_to_prove(team):
    team.launch().deliver()
    team.move("quick-search", "AMENDED")
    team.repo.edit(team.missions.show("add-index").path, "id: fast", "id: quick")
    team.approve()
    team.move("add-index", "QA_IN_PROGRESS", actor="tester")
    team.missions.report("add-index", review("PASS", evidence(criterion="quick")), actor="tester")
    team.move("add-index", "VERDICT_READY", actor="tester")
    assert team.sign().feedback["event"]["outcome"] == "success"
    assert team.repo.problems() == []


def test_two_tasks_that_fail_on_the_world_make_a_pattern(team):
    team.launch(mission(odm("o", task("a"), task("b"), task("c"))))
    for name in "ab":
        team.attempt(review("FAIL", evidence(False, "network"), lesson="Replica lags"), name)
        team.move(name, "FAILED")
    tree = DoorAccess(team.repo.workspace).files()
    assert [(p.statement, p.confidence) for p in world_patterns(tree)] == [("Replica lags", 0.7)]
    assert len(recent_failures(tree)) == 2
    assert [card.id for card in open_work(tree)] == ["quick-search", "o", "c"]


def test_a_bloc_is_counted_by_version_and_show_gives_each_track_record(git_team):
    team, repo = git_team, git_team.repo
    repo.write(bloc("btree", "methode")).release()
    assert team.launch().attempt(review("FAIL"))["strategy"]["id"] == "btree@1.0.0"
    team.move("add-index", "REWORK")
    version = repo.write(bloc("btree", "methode", body="Never lock the table.")).release()["btree"]
    strategy = team.attempt()["strategy"]
    assert (strategy["id"], strategy["status"]) == (f"btree@{version}", "available")
    team.sign()
    assert jsonable(repo.workspace.show("btree"))["trackRecord"] == [
        {"version": version, "uses": 1, "successes": 1, "partials": 0, "failures": 0},
        {"version": "1.0.0", "uses": 1, "successes": 0, "partials": 0, "failures": 1},
    ]
    assert (
        "1.0.0: 0 successes, 0 partial, 1 failure in 1 attempt" in repo.run("show", "btree").stdout
    )


def test_the_version_counted_is_the_one_that_the_project_has_installed(git_team):
    repo = git_team.repo
    repo.write(bloc("btree", "methode")).release()
    repo.workspace.install("btree", target="claude")
    repo.write(bloc("btree", "methode", body="Never lock the table.")).release()
    started = git_team.launch().move("add-index", "IN_PROGRESS", actor="dev")
    assert started.preflight["strategy"]["id"] == "btree@1.0.0"


def test_a_preflight_has_the_default_stakes_whatever_the_priority(team):
    team.launch(mission(odm("o", task("a"), task("b", stakes="critical"), priority="P1")))
    risks = [team.deliver(name).preflight["prediction"]["risk_score"] for name in "ab"]
    assert risks == [0.275, 0.425]


def test_a_reserve_is_noted_on_the_files_that_were_delivered(team):
    team.launch().move("add-index", "IN_PROGRESS", actor="dev")
    team.repo.write({"db/42.sql": "", "db/schema.sql": ""})
    files = delivery(filesCreated=["db/42.sql"], filesModified=["db/schema.sql", "db/42.sql"])
    team.missions.report("add-index", files, actor="dev")
    team.move("add-index", "DELIVERED", actor="dev")
    team.missions.report("add-index", review("RESERVE"), actor="tester")
    team.move("add-index", "QA_IN_PROGRESS", "VERDICT_READY", actor="tester")
    (note,) = team.sign().notes
    text = (team.repo.root / f"projects/default/notes/{note}.md").read_text()
    assert "files:\n- db/42.sql\n- db/schema.sql\n" in text
