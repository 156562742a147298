"""Moves that were legal on their own branches never freeze a mission."""

import contextlib
import random

import pytest

from cortex import Refusal
from tests.missions.example import (
    DOCUMENTS,
    EVENTS,
    delivery,
    mission,
    odm,
    refusal,
    review,
    task,
)
from tests.missions.test_proof import as_first_release

CONFLICT = "mission-conflict"


@pytest.fixture
def team(git_team):
    git_team.repo.write({"cortex.yml": "format: 1\nsearch: {model: none}\n"})
    git_team.launch(mission(odm("o", task("a"), task("b")), odm("p", task("c"))))
    git_team.missions.dispatch("p", actor="lead")
    return git_team


def merge(team, ours, theirs, *options):
    repo = team.repo
    repo.commit().git("switch", "-qc", "theirs")
    theirs(team)
    repo.commit().git("switch", "-q", "main")
    ours(team)
    repo.commit().git("merge", "-q", "--no-edit", *options, "theirs")
    return [code for code, *_ in repo.problems()]


def start(team):
    team.move("a", "IN_PROGRESS", actor="dev")


def deliver(team):
    team.deliver("a")


def sign(team):
    team.attempt(id="a")
    team.sign("a")


def cancel(team):
    team.move("o", "CANCELLED")


def begin_amending(team):
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/tasks/a.md", "200 ms", "20 ms")


def amend(team):
    begin_amending(team)
    team.approve()


def drop(team):
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/odms/o.md", "- a\n", "").write({f"{DOCUMENTS}/tasks/a.md": None})
    team.approve()


def reconcile(team, **options):
    before = team.repo.files()
    done = team.missions.reconcile("quick-search", actor="lead", **options)
    after = team.repo.files()
    assert before.items() <= after.items() and len(after) - len(before) == bool(done.settled)
    assert team.repo.problems() == []
    return done


@pytest.mark.parametrize("ours", [cancel, begin_amending, amend])
@pytest.mark.parametrize(
    ("theirs", "status"), [(start, "IN_PROGRESS"), (deliver, "DELIVERED"), (sign, "SIGNED")]
)
def test_the_mission_goes_on_after_a_clean_merge(team, ours, theirs, status):
    is_true_conflict = theirs is sign and ours is not cancel
    assert merge(team, ours, theirs) == [CONFLICT] * is_true_conflict
    assert team.status("a") == status
    assert "c" in [job.id for job in team.missions.next("dev")]
    team.deliver("c")
    reconcile(team)
    assert team.status("a") == ("REWORK" if is_true_conflict else status)


def test_a_reopened_task_is_proven_again_under_its_new_terms(team):
    def finish(team):
        sign(team)
        team.move("b", "IN_PROGRESS", actor="dev")
        team.move("b", "FAILED")
        team.move("o", "COMPLETED", reason="Enough")

    assert merge(team, amend, finish) == [CONFLICT]
    team.move("p", "CANCELLED")
    assert "amended on another" in team.refused("quick-search", "COMPLETED").message
    assert refusal(team.missions.reconcile, "quick-search", actor="dev").status == 403
    assert reconcile(team).event.reopened == ("a", "o")
    sign(team)
    team.move("o", "COMPLETED")
    team.move("quick-search", "COMPLETED")
    assert team.repo.problems() == []


def test_the_leader_may_let_a_signature_stand(team):
    merge(team, amend, sign)
    assert refusal(reconcile, team, keep=["b"]).status == 422
    reconcile(team, keep=["a"], reason="It takes 5 ms")
    team.move("quick-search", "AMENDED")
    team.approve()
    assert (team.status("a"), team.repo.problems()) == ("SIGNED", [])


def test_an_edit_that_crossed_a_signature_within_one_amendment_is_reconciled(team):
    team.move("quick-search", "AMENDED")
    path = f"{DOCUMENTS}/tasks/a.md"
    assert merge(team, lambda t: t.repo.edit(path, "200 ms", "2 ms"), sign) == ["contract-changed"]
    assert "reconcile" in team.refused("quick-search", "SUBMITTED").hint
    assert reconcile(team).event.reopened == ("a",)


def amend_b(team):
    team.repo.clock.advance(seconds=5)
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/tasks/b.md", "200 ms", "50 ms")
    team.approve()


@pytest.mark.parametrize(("side", "lost", "kept"), [("ours", "a", "b"), ("theirs", "b", "a")])
def test_two_amendments_hold_up_only_the_one_whose_approval_was_lost(team, side, lost, kept):
    assert merge(team, amend_b, amend, "-X", side) == [CONFLICT]
    assert {job.id for job in team.missions.next("dev")} == {kept, "c"}
    team.deliver("c")
    assert "reconcile" in team.refused(lost, "IN_PROGRESS", "dev").hint
    said = team.repo.run("mission", "reconcile", "quick-search", "--as", "lead").stdout
    assert 'AMENDED, and must be submitted, and validated again by "owner"' in said
    assert team.repo.problems() == []
    team.deliver(kept)
    team.refused(lost, "IN_PROGRESS", "dev")
    team.approve()
    team.deliver(lost)
    assert team.repo.problems() == []


def add_check(team):
    team.repo.edit(f"{DOCUMENTS}/tasks/a.md", "- id: fast", "- check: exit 0\n  id: fast")


def add_task(team):
    text = team.repo.read(f"{DOCUMENTS}/tasks/b.md").replace("id: b", "id: d")
    team.repo.write({f"{DOCUMENTS}/tasks/d.md": text})
    team.repo.edit(f"{DOCUMENTS}/odms/o.md", "- b\n", "- b\n- d\n")


def test_a_check_that_a_clean_merge_brought_past_the_pm_is_not_run(team):
    start(team)
    team.move("quick-search", "AMENDED")
    assert merge(team, lambda team: team.approve(), add_check) == [CONFLICT]
    assert refusal(team.missions.check, "a").code == "move-blocked"
    team.deliver("b")
    assert reconcile(team).status == "AMENDED"
    assert refusal(team.missions.check, "a").code == "move-blocked"
    team.approve()
    assert team.missions.check("a").passed


def test_a_task_that_a_clean_merge_added_waits_for_the_pm(team):
    team.move("quick-search", "AMENDED")
    assert set(merge(team, lambda team: team.approve(), add_task)) == {CONFLICT}
    assert team.refused("d", "PENDING").code == "move-blocked"
    assert '"d" stays DRAFT' in refusal(team.missions.dispatch, "o", actor="lead").message
    assert len(team.missions.summary("quick-search").parts) == 7
    team.deliver("c")
    reconcile(team)
    team.approve()
    assert team.move("d", "PENDING").status == "PENDING"


def test_an_edit_that_is_merged_into_a_completed_mission_reopens_it(team):
    def finish(team):
        team.approve()
        for name in "op":
            team.move(name, "CANCELLED")
        team.move("quick-search", "COMPLETED")

    team.move("quick-search", "AMENDED")
    assert merge(team, finish, add_check) == [CONFLICT]
    assert reconcile(team).status == "AMENDED"


def test_an_edit_by_one_who_saw_the_validation_is_still_an_error(team):
    assert merge(team, start, add_check) == ["contract-changed"]
    assert reconcile(team).status == "AMENDED"


def test_a_task_that_was_dropped_and_delivered(team):
    assert merge(team, drop, deliver) == [CONFLICT]
    assert "dropped on another" in reconcile(team).settled[0].message


def fault(team):
    team.missions.report("a", review(blockingIssues=["Locks the table"]), actor="tester")


def test_a_signature_that_did_not_see_a_later_review(team):
    team.attempt(id="a")
    assert merge(team, fault, lambda team: team.sign("a")) == [CONFLICT]
    assert "Locks the table" in reconcile(team).settled[0].message
    assert team.status("a") == "REWORK"


def test_a_review_from_before_a_rework_does_not_count_after_it(team):
    def late_review(team):
        team.deliver("b")
        team.missions.report("a", review(), actor="tester")

    team.attempt(review("FAIL"), "a")
    assert merge(team, lambda team: team.move("a", "REWORK"), late_review) == []
    assert not any(report.counts for report in team.missions.show("a").reports)


def test_what_followed_the_losing_side_of_a_git_conflict_is_set_aside(team):
    def pause(team):
        team.deliver("b")
        team.move("a", "PAUSED_ASK")

    assert merge(team, pause, sign, "-X", "ours") == [CONFLICT]
    assert team.status("a") == "PAUSED_ASK"
    reconcile(team)
    team.move("a", "READY")
    sign(team)
    assert team.repo.problems() == []


def test_a_mission_that_froze_in_the_first_release_keeps_its_statuses_and_thaws(team):
    merge(team, cancel, deliver)
    as_first_release(team.repo, [path for path in team.repo.files() if path.startswith(EVENTS)])
    status = team.status("a")
    assert status in ("READY", "IN_PROGRESS")
    team.deliver("c")
    assert "has no effect" in reconcile(team).settled[0].message
    assert team.status("a") == status


def deeds(team, chance):
    """Each is one thing that someone may try, and most of them take the work forward."""
    missions, repo = team.missions, team.repo

    def forward():
        view = missions.show(name := chance.choice("aabcop"))
        if view.kind == "task" and view.status == "IN_PROGRESS":
            missions.report(name, delivery(), actor="dev")
        if view.status == "QA_IN_PROGRESS":
            missions.report(name, review(), actor="tester")
        for _ in range(3):
            for move in missions.show(name).moves[:1]:
                team.move(name, move.to, actor=move.actors[0])

    def detour():
        view = missions.show(chance.choice("abcop"))
        for move in view.moves[1:] and [chance.choice(view.moves[1:])]:
            team.move(view.id, move.to, actor=move.actors[0], reason="Why not")

    def amendment():
        name = chance.choice("aab")
        if missions.show(name).status in ("SIGNED", "FAILED"):
            return
        team.move("quick-search", "AMENDED")
        repo.edit(f"{DOCUMENTS}/tasks/{name}.md", "Answers", "Answers soon")
        team.approve()

    def late_review():
        missions.report(chance.choice("ab"), review("FAIL"), actor="tester")

    return [*[forward] * 4, detour, amendment, amendment, late_review]


@pytest.mark.parametrize("seed", [0, 1, 3, 5])
def test_random_branches_and_merges_never_freeze_a_mission(team, seed):
    # Most true conflicts are over a signature, so two tasks start close to one.
    team.attempt(id="a")
    team.deliver("b")
    chance, repo = random.Random(seed), team.repo.commit()
    branches, choices, merges = ["main", "x", "y"], deeds(team, chance), 0
    repo.git("branch", "x")
    repo.git("branch", "y")
    for _ in range(7):
        for branch in (pair := chance.sample(branches, 2)):
            repo.git("switch", "-q", branch)
            for deed in chance.choices(choices, k=2):
                repo.clock.advance(seconds=chance.choice([-5, 1, 60]))
                with contextlib.suppress(Refusal):
                    deed()
            repo.commit()
        other = pair[0]
        if "CONFLICT" in repo.git("merge", "--no-edit", other, check=False):
            # The two moved one subject, which is for git to report. This branch gives way.
            repo.git("reset", "-q", "--hard", other)
            continue
        merges += 1
        assert {code for code, *_ in repo.problems()} <= {CONFLICT}
        if chance.random() < 0.7:
            reconcile(team)
            repo.commit()
    reconcile(team)
    for card in team.missions.board().odms:
        if card.status == "IN_PROGRESS":
            team.move(card.id, "CANCELLED")
    assert team.move("quick-search", "COMPLETED").status == "COMPLETED"
    assert (repo.problems(), merges > 1) == ([], True)
