"""What a delivery, a signature and a completion must have behind them."""

import json
import sys

import pytest

from cortex.documents.document import read_document
from cortex.documents.records import canonical_json, digest, read_record, write_record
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
from tests.support import bloc, profile


def python(code):
    return f'"{sys.executable}" -c "{code}"'


HAS_INDEX = python("import sys; print('looked'); sys.exit('INDEX' not in open('db.sql').read())")


def checked(command=HAS_INDEX, id="add-index"):
    return task(id, acceptanceCriteria=[{"id": "fast", "description": "Indexed", "check": command}])


def start(team, plan=None):
    team.launch(plan).move("add-index", "IN_PROGRESS", actor="dev")


def hand_over(team, report=None, **listed):
    team.missions.report("add-index", delivery(**listed), actor="dev")
    team.move("add-index", "DELIVERED", actor="dev")
    team.missions.report("add-index", report or review(), actor="tester")
    team.move("add-index", "QA_IN_PROGRESS", "VERDICT_READY", actor="tester")


def unsigned(team):
    return team.refused("add-index", "SIGNED", "architect").message


@pytest.mark.parametrize(
    ("key", "path", "code"),
    [
        ("filesCreated", "db/none.sql", "invalid-delivery"),
        ("filesModified", "../elsewhere", "invalid-delivery"),
        ("filesModified", "db", "invalid-delivery"),
        ("filesDeleted", "db/a.sql", "invalid-delivery"),
        ("filesModified", "db/pay/card.sql", "out-of-scope"),
        ("filesDeleted", "db/pay/old.sql", "out-of-scope"),
        ("filesModified", "db/link.sql", "out-of-scope"),
        ("filesModified", "db/deps.lock", "out-of-scope"),
        ("filesModified", "web/a.js", "out-of-scope"),
    ],
)
def test_a_listed_file_must_exist_and_be_in_scope(team, key, path, code):
    team.repo.write(dict.fromkeys(["db/a.sql", "db/pay/card.sql", "db/deps.lock", "web/a.js"], "x"))
    (team.repo.root / "db/link.sql").symlink_to("pay/card.sql")
    framing = {"summary": "Quick.", "scopeIn": ["Search"], "scopeOut": ["Ranking", "./db/pay"]}
    order = odm("o", task("add-index"), scopeIn=["db/"], scopeOut=["**/*.lock"])
    start(team, mission(order, cadrage=framing))
    for here in ({}, {"repository": "."}):
        report = delivery(**{key: [path]}, **here)
        caught = refusal(team.missions.report, "add-index", report, actor="dev")
        assert (caught.code, path in caught.message) == (code, True)
    team.missions.report("add-index", delivery(filesModified=["db/a.sql"]), actor="dev")
    hand_over(team, **{key: [path]}, repository="git@example.com:shop/api.git")
    assert team.sign().status == "SIGNED"


def test_a_delivery_is_bound_to_its_commit_its_files_and_its_profile(git_team):
    repo = git_team.repo
    repo.write(profile("builder") | {"db.sql": "INDEX\n"}).release()
    plan = mission()
    plan["castingMct"].append({"actor": "dev", "role": "expert", "profile": "builder"})
    start(git_team, plan)
    hand_over(git_team, filesModified=["./db.sql"])
    bound = git_team.missions.show("add-index").reports[0].binding
    assert (bound.commit, str(bound.profile)) == (repo.git("rev-parse", "HEAD"), "builder@1.0.0")

    repo.write({"db.sql": "INDEX\r\n"})
    assert git_team.missions.show("add-index").changed_files == ()
    repo.write({"db.sql": None})
    assert "db.sql, which is not here" in unsigned(git_team)
    repo.write({"db.sql": "DROP TABLE\n"})
    assert "db.sql changed after QA's report" in unsigned(git_team)
    assert [(job.id, job.report) for job in git_team.missions.next("tester")] == [
        ("add-index", "qa")
    ]
    git_team.missions.report("add-index", review(), actor="tester")
    git_team.sign()
    assert repo.write({"db.sql": "Later work"}).problems() == []


@pytest.mark.parametrize(
    ("report", "own", "cause"),
    [
        (review(blockingIssues=["Locks the table"]), [], "Locks the table"),
        (review("RESERVE", blockingIssues=[{"summary": "Leaks"}]), [], "Leaks"),
        (review("PASS", evidence(), evidence(passed=False)), [], "failed evidence for fast"),
        (review(), [evidence(passed=False)], "failed evidence for fast"),
    ],
)
def test_no_signature_over_a_blocking_issue_or_failed_evidence(team, report, own, cause):
    start(team)
    hand_over(team, report, evidence=own)
    assert cause in unsigned(team)


def as_first_release(repo, paths):
    for path in paths:
        record = read_record(repo.read(path).encode())
        kept = {key: value for key, value in record.items() if key not in ("follows", "binding")}
        repo.write({path: write_record(kept)})


def test_the_new_guards_judge_only_new_moves(team):
    team.launch().attempt(review(blockingIssues=["Locks the table"]))
    repo, signature = team.repo, f"{EVENTS}/add-index/7.json"
    last = read_record(repo.read(f"{EVENTS}/add-index/6.json").encode())
    move = {"number": 7, "sequence": 99, "from": "VERDICT_READY", "to": "SIGNED"}
    repo.write({signature: write_record(last | move | {"actor": "architect"})})
    as_first_release(repo, [signature])
    assert team.status("add-index") == "VERDICT_READY"
    as_first_release(repo, [path for path in repo.files() if path.startswith(EVENTS)])
    assert team.status("add-index") == "SIGNED"
    assert team.move("database", "COMPLETED").status == "COMPLETED"


def test_only_its_check_meets_a_criterion_that_has_one(git_team):
    team, repo = git_team, git_team.repo.write({"db.sql": "SCAN"}).commit()
    start(team, mission(odm("o", checked())))
    hand_over(team, filesModified=["db.sql"])
    assert "has not been run" in unsigned(team)
    assert team.missions.check("add-index", dry_run=True).commands == {"fast": HAS_INDEX}
    assert team.missions.show("add-index").criteria[0].state == "unproven"
    event = team.missions.check("add-index").event
    assert (event.results[0].exit_status, event.results[0].output) == (1, "looked")
    assert event.binding.commit == repo.git("rev-parse", "HEAD")
    assert "exited with 1" in unsigned(team)
    repo.write({"db.sql": "INDEX"})
    assert team.missions.check("add-index").passed
    repo.write({"db.sql": "SCAN"})
    assert "changed after the checks ran" in unsigned(team)
    assert team.missions.next("tester")[0].check
    team.move("add-index", "REWORK")
    team.attempt()
    assert "has not been run" in unsigned(team)
    assert repo.problems() == []


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_check_may_come_before_the_report_that_lists_its_files(git_team, is_committed):
    start(git_team, mission(odm("o", checked())))
    repo = git_team.repo.commit().write({"db.sql": "INDEX"})
    if is_committed:
        repo.commit()
    git_team.missions.check("add-index")
    hand_over(git_team, {"kind": "qa", "verdict": "PASS"}, filesCreated=["db.sql"])
    assert git_team.sign().feedback["event"]["outcome"] == "success"


def test_a_check_has_a_time_limit_and_keeps_only_the_end_of_its_output(team):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
    team.repo.write({"token": token})
    noisy = (
        "import time; print('x' * 200000, open('token').read(), 'end', flush=True); time.sleep(60)"
    )
    start(team, mission(odm("o", checked(python(noisy)))))
    (result,) = team.missions.check("add-index", timeout=1.5).event.results
    assert (result.exit_status, len(result.output), result.output[-3:]) == (None, 2000, "end")
    assert token not in result.output
    assert refusal(team.missions.check, "add-index", timeout=0).status == 422


def test_a_command_that_the_pm_has_not_validated_is_never_run(team):
    plan = mission(odm("o", checked(python("open('first', 'w')")), task("plain")))
    team.launch(plan)
    assert refusal(team.missions.check, "add-index").code == "move-blocked"
    team.move("add-index", "IN_PROGRESS", actor="dev")
    team.move("plain", "IN_PROGRESS", actor="dev")
    assert refusal(team.missions.check, "plain").code == "no-check"
    team.repo.edit(f"{DOCUMENTS}/tasks/add-index.md", "first", "second")
    assert refusal(team.missions.check, "add-index").code == "contract-changed"
    team.move("quick-search", "AMENDED")
    assert refusal(team.missions.check, "add-index").code == "move-blocked"
    assert not {"first", "second"} & team.repo.files().keys()


def test_completion_accounts_for_outputs_and_the_definition_of_done(team):
    work = task("add-index", outputs=[{"id": "index"}])
    promised = {"outputsExpected": [{"id": "index"}, {"id": "guide"}]}
    order = odm("o", work, **promised, dod=["Migration is reversible", "Support is told"])
    team.launch(mission(order, outputsExpected=[{"id": "guide"}, "A demo"])).attempt()
    team.sign()
    assert team.refused("o", "COMPLETED").details["causes"] == [
        'nothing accounts for the output "guide"',
        'nothing accounts for the DOD item "Support is told"',
    ]
    closing = {"kind": "closing", "outputsDelivered": ["guide"]}
    file = team.missions.report
    assert refusal(file, "o", closing, actor="dev").status == 403
    assert refusal(file, "o", closing | {"outputsDelivered": ["x"]}, actor="lead").status == 422
    file("o", closing | {"dod": [{"item": "Support is told", "done": True}]}, actor="lead")
    team.move("o", "COMPLETED")
    assert '"A demo"' in team.refused("quick-search", "COMPLETED").message
    team.move("quick-search", "COMPLETED", reason="The demo was called off")
    assert [p.kept_by for p in team.missions.show("quick-search").promises] == ["o", None]
    assert team.repo.problems() == []


def test_the_atoms_that_a_mission_names_are_checked(git_team):
    create, repo = git_team.missions.create, git_team.repo
    repo.write(bloc("seven-axes", "methode") | bloc("hammer", "tool") | profile("builder"))
    repo.write(profile("veteran", "status: deprecated")).release()

    def plan(profile="builder", **more):
        casting = [{"actor": "architect", "role": "leader_signataire", "profile": profile}]
        return mission(odm("o", task("t", **more), castingOdm=casting))

    for wrong in (
        *(plan(qaMethod=name) for name in ("seven-axis", "seven-axes@9.0.0", "hammer", "builder")),
        *(plan(name) for name in ("nobody", "hammer", "builder@2.0.0")),
        plan(assignee="veteran"),
    ):
        assert refusal(create, wrong).status == 422
    for method, warnings in {"Read it twice": 0, "review": 0, "no-such-method": 1}.items():
        assert len(create(plan(qaMethod=method), dry_run=True).problems) == warnings
    create(plan(qaMethod="seven-axes"))
    git_team.move("quick-search", "SUBMITTED")
    repo.edit("catalogue/blocs/seven-axes.md", "label:", "status: deprecated\nlabel:")
    assert "deprecated" in git_team.refused("quick-search", "VALIDATED", "owner").message


def test_a_task_that_is_sent_back_is_told_what_qa_found(team):
    report = review("FAIL", blockingIssues=["Locks the table"], recommendations=["Vacuum it"])
    team.launch().attempt(report)
    team.move("add-index", "REWORK", reason="see QA")
    preflight = team.move("add-index", "IN_PROGRESS", actor="dev").preflight
    assert [each["lesson"] for each in preflight["state"]["relevant_memory"]] == ["Locks the table"]
    assert (preflight["state"]["qa_findings"], "see QA" in str(preflight)) == (["Vacuum it"], False)
    first, second = team.missions.show("add-index").learning
    assert (first.outcome, second.preflight["prediction"]) == ("failure", preflight["prediction"])


def test_the_assignee_can_pause_and_only_the_leader_lifts_it(team):
    start(team)
    assert team.refused("add-index", "PAUSED_ASK", "tester").status == 403
    assert "PAUSED_ASK" in [each.to for each in team.missions.show("add-index").moves_of("dev")]
    team.move("add-index", "PAUSED_ASK", actor="dev", reason="Which table?")
    assert team.refused("add-index", "IN_PROGRESS", "dev").status == 403


def test_dispatch_makes_the_leaders_moves_and_none_of_the_pms(team):
    later = odm("p", task("c"), dependencies=["o"])
    team.missions.create(mission(odm("o", task("a"), task("b")), later, odm("q", task("d"))))
    dispatch = team.missions.dispatch
    assert refusal(dispatch, "quick-search", actor="dev").status == 403
    assert dispatch("quick-search", actor="lead").status == "SUBMITTED"
    assert '"owner" has not' in refusal(dispatch, "quick-search", actor="lead").message
    team.move("quick-search", "VALIDATED", actor="owner")
    team.move("q", "CANCELLED")
    assert {m.subject for m in dispatch("a", actor="lead").moves} == {"quick-search", "o", "a"}
    assert 'waits for "o"' in dispatch("quick-search", actor="lead").waiting[0]
    board = team.missions.board()
    assert [c.status for c in board.odms] == ["IN_PROGRESS", "READY_TO_DISPATCH", "CANCELLED"]
    assert [c.status for c in board.tasks] == ["READY", "READY", "READY", "DRAFT"]
    assert (dispatch("o", actor="lead").plan, team.repo.problems()) == ((), [])


def test_two_tasks_on_two_branches_from_dispatch_to_summary(git_team):
    team, repo = git_team, git_team.repo
    docs = task("docs", summary="Tell @everyone <b>how</b>.")
    team.missions.create(mission(odm("o", checked(), docs)))
    repo.run("mission", "dispatch", "quick-search", "--as", "lead")
    team.move("quick-search", "VALIDATED", actor="owner")
    assert "READY" in repo.run("mission", "dispatch", "quick-search", "--as", "lead").stdout
    repo.commit().git("branch", "docs")

    repo.git("switch", "-qc", "index")
    team.move("add-index", "IN_PROGRESS", actor="dev")
    repo.write({"db.sql": "SCAN"})
    assert "exited with 1" in repo.run("mission", "check", "add-index", status=1).stdout
    repo.write({"db.sql": "INDEX"}).commit()
    assert repo.json("mission", "check", "add-index")["passed"]
    hand_over(team, filesCreated=["db.sql"])
    repo.commit().git("switch", "-q", "docs")
    team.attempt(id="docs")
    team.sign("docs")
    repo.commit().git("switch", "-q", "main")
    for branch in ("docs", "index"):
        repo.git("merge", "-q", "--no-edit", branch)

    team.sign()
    team.move("o", "COMPLETED")
    team.move("quick-search", "COMPLETED")
    assert repo.problems() == []
    text = repo.run("mission", "summary", "quick-search", "--format", "markdown").stdout
    assert text.startswith("## Mission `quick-search`: COMPLETED")
    for part in ("2 of 2 tasks signed, 2 of 2 criteria met", "Created `db.sql`", "exited with 0"):
        assert part in text
    assert "`Tell ＠everyone <b>how</b>.`" in text


def test_a_key_that_was_the_users_own_in_the_first_release_still_opens(team):
    team.missions.create(mission())
    team.move("quick-search", "SUBMITTED")
    repo, path, record = (
        team.repo,
        f"{DOCUMENTS}/tasks/add-index.md",
        f"{EVENTS}/quick-search/1.json",
    )
    was = team.missions.show("add-index").hash
    repo.edit(path, "- id: fast", "- checks: [by hand]\n  id: fast")
    assert [code for code, *_ in repo.problems()] == ["unknown-key"]
    fields = read_document(repo.read(path).encode()).fields
    repo.edit(record, was, digest(canonical_json({"fields": fields, "body": [""]})))
    content = json.loads(repo.read(record))
    repo.write({record: write_record({k: v for k, v in content.items() if k != "checksum"})})
    as_first_release(repo, [record])
    assert team.move("quick-search", "VALIDATED", actor="owner").status == "VALIDATED"
