"""What a delivery, a signature and a completion must have behind them."""

import json
import sys
from functools import partial

import pytest

from cortex import Refusal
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


@pytest.mark.parametrize(
    "why", ["see QA", "Please look at the QA report", "as discussed", "voir QA"]
)
def test_a_task_that_is_sent_back_is_told_what_qa_found(team, why):
    report = review("FAIL", blockingIssues=["Locks the table"], recommendations=["Vacuum it"])
    team.launch().attempt(report)
    team.move("add-index", "REWORK", reason=why)
    preflight = team.move("add-index", "IN_PROGRESS", actor="dev").preflight
    assert [each["lesson"] for each in preflight["state"]["relevant_memory"]] == ["Locks the table"]
    assert (preflight["state"]["qa_findings"], why in str(preflight)) == (["Vacuum it"], False)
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


HERE = ["src", "src/", "shop", "Acme/Shop", "main", "origin", "this repo", "../repo"]
HERE += ["https://example.com/acme/shop", "git@example.com:acme/shop.git", "acme/shop#main"]
HERE += ["ssh://git@example.com:22/acme/shop/", "https://example.com/acme/shop/tree/main"]
ELSEWHERE = ["api", "other/shop", "https://example.com/acme/shop-api", "vendor/lib", "../api"]


def test_another_spelling_of_this_repository_keeps_the_file_guards(git_team):
    repo = git_team.repo.write({"src/a.py": "x"}).commit()
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    start(git_team)
    repo.git("init", "-q", "vendor/lib")
    file = partial(git_team.missions.report, "add-index", actor="dev", dry_run=True)
    for named in HERE:
        report = delivery(filesModified=["none.py"], repository=named)
        assert refusal(file, report).code == "invalid-delivery", named
    for named in ELSEWHERE:
        assert file(delivery(filesModified=["none.py"], repository=named)).plan, named


@pytest.mark.parametrize(
    ("key", "entries", "refused"),
    [
        ("scopeIn", ["src/a.py", "src/new.py", "NEWS.md"], ["src/pay/p.py", "docs/d.md"]),
        ("scopeIn", ["src/ (the code)", "Gone"], ["docs/d.md"]),
        ("scopeIn", ["src/*.py, docs/"], ["src/pay/p.py"]),
        ("scopeIn", ["src/a.py", "CI/CD"], []),
        ("scopeIn", ["src/a.py", "Node.js"], []),
        ("scopeOut", ["src/pay/ (the payment code)", "The docs site"], ["src/pay/p.py"]),
        ("scopeOut", ["Anything in `src/pay`.", "docs: for later"], ["src/pay/p.py", "docs/d.md"]),
        ("scopeOut", ["src/ except src/a.py"], ["src/pay/p.py"]),
        ("scopeOut", ["src/*.py"], ["src/a.py"]),
        ("scopeOut", ["*.py"], ["src/a.py", "src/pay/p.py"]),
    ],
)
def test_how_a_scope_is_read(git_team, key, entries, refused):
    paths = ["src/a.py", "src/pay/p.py", "docs/d.md"]
    git_team.repo.write(dict.fromkeys([*paths, "Gone"], "x")).commit().write({"Gone": None})
    start(git_team, mission(odm("o", task("add-index", **{key: entries}))))
    try:
        git_team.missions.report("add-index", delivery(filesModified=paths), actor="dev")
        said = ""
    except Refusal as caught:
        said = caught.message
    assert [path for path in paths if f"{path} is under" in said] == refused


def test_a_deleted_file_must_have_been_there(git_team):
    git_team.repo.write({"old.sql": "x"}).commit().write({"old.sql": None}).commit()
    start(git_team)
    file = partial(git_team.missions.report, "add-index", actor="dev")
    assert "never.sql was never here" in refusal(file, delivery(filesDeleted=["never.sql"])).message
    git_team.repo.write({"draft.sql": "x"})
    file(delivery(filesCreated=["draft.sql"]))
    git_team.repo.write({"draft.sql": None})
    assert file(delivery(filesDeleted=["old.sql", "draft.sql"])).event.number == 2


@pytest.mark.parametrize("change", ["undone", "committed", "new"])
def test_a_check_goes_stale_with_any_file_that_it_could_read(git_team, change):
    repo = git_team.repo.write({"db.sql": "SCAN"}).commit()
    start(git_team, mission(odm("o", checked())))
    repo.write({"db.sql": "INDEX"})
    assert git_team.missions.check("add-index").passed
    hand_over(git_team)
    if change == "undone":
        repo.git("checkout", "db.sql")
    elif change == "committed":
        repo.commit().write({"db.sql": "DROP"}).commit()
    else:
        repo.write({"hook.py": "x"})
    assert "changed after the checks ran" in unsigned(git_team)


def test_a_check_outlasts_its_own_output_a_commit_and_a_reports_file(git_team):
    writes = python("import os; open('out.log', 'wb').write(os.urandom(8))")
    start(git_team, mission(odm("o", checked(writes))))
    repo = git_team.repo.commit().write({"db.sql": "INDEX", "out.log": "earlier"})
    git_team.missions.check("add-index")
    repo.write({"review.yml": "kind: qa\nverdict: PASS\n"}).commit()
    hand_over(git_team, filesCreated=["db.sql"])
    assert git_team.sign().status == "SIGNED"


LOOSE = {"kind": "test", "summary": "The suite fails", "passed": False}


@pytest.mark.parametrize(
    ("report", "own", "cause"),
    [
        (review("PASS", evidence(), LOOSE), {}, "The suite fails"),
        (review(), {"evidence": [LOOSE]}, "The suite fails"),
        (review("RESERVE"), {"verdict": "FAIL"}, "FAIL"),
    ],
)
def test_no_signature_over_a_failure_that_names_no_criterion(team, report, own, cause):
    start(team)
    hand_over(team, report, **own)
    assert cause in unsigned(team)
    assert cause in team.repo.run("mission", "summary", "quick-search").stdout


def test_a_file_that_changed_before_the_review_is_named(team):
    start(team)
    team.repo.write({"db.sql": "INDEX"})
    team.missions.report("add-index", delivery(filesCreated=["db.sql"]), actor="dev")
    team.move("add-index", "DELIVERED", actor="dev")
    team.repo.write({"db.sql": "DROP"})
    filed = team.missions.report("add-index", review(), actor="tester")
    assert [each.code for each in filed.problems] == ["changed-after-delivery"]
    team.move("add-index", "QA_IN_PROGRESS", "VERDICT_READY", actor="tester")
    run = partial(team.repo.run, "mission")
    assert "db.sql changed" in run("move", "add-index", "SIGNED", "--as", "architect").stderr
    assert "and the review: db.sql" in run("summary", "quick-search").stdout


def test_the_newer_keys_bind_nobody_in_a_mission_of_the_first_release(team):
    work = checked(python("open('ran', 'w')")) | {"scopeOut": ["db.sql"]}
    start(team, mission(odm("o", work), dod=["Ask around"]))
    repo = team.repo.write({"db.sql": "x"})
    as_first_release(repo, [path for path in repo.files() if path.startswith(EVENTS)])
    assert refusal(team.missions.check, "add-index").code == "no-check"
    assert "check" in team.missions.show("add-index").fields["acceptanceCriteria"][0]
    hand_over(team, filesCreated=["db.sql"])
    team.sign()
    team.move("o", "COMPLETED")
    team.move("quick-search", "COMPLETED")
    assert ("ran" in repo.files(), repo.problems()) == (False, [])
