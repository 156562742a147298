import pytest

from cortex.documents.records import read_record, write_record
from tests.missions.example import DOCUMENTS, EVENTS, mission, odm, review, task


def forge(repo, source, target=None, **changes):
    """Write a record by hand, with a checksum that holds."""
    record = read_record(repo.read(f"{EVENTS}/{source}.json").encode()) | changes
    repo.write({f"{EVENTS}/{target or source}.json": write_record(record)})


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"to": "SIGNED", "actor": "architect"}, "move-blocked"),
        ({"to": "REWORK", "actor": "dev"}, "wrong-actor"),
        ({"to": "READY", "actor": "lead"}, "illegal-move"),
        ({"to": "REWORK", "actor": "lead", "hash": "sha256:" + "0" * 64}, "record-altered"),
        ({"to": "REWORK", "actor": ["lead"]}, "record-altered"),
    ],
)
def test_a_forged_move_is_found_and_has_no_effect(team, changes, code):
    team.launch().attempt(review("FAIL"))
    place = {"number": 7, "sequence": 99, "from": "VERDICT_READY"}
    forge(team.repo, "add-index/6", "add-index/7", **place, **changes)
    assert team.repo.problems() == [(code, f"{EVENTS}/add-index/7.json", 1)]
    assert team.status("add-index") == "VERDICT_READY"
    assert team.refused("database", "CANCELLED").code == code


def test_a_forged_move_cannot_bring_its_own_terms(team):
    team.launch()
    terms = read_record(team.repo.read(f"{EVENTS}/quick-search/1.json").encode())["terms"]
    terms["add-index"]["criteria"] = []
    forge(team.repo, "add-index/2", terms=terms)
    assert team.repo.problems() == [("contract-changed", f"{EVENTS}/add-index/2.json", 1)]


REPORT = f"{DOCUMENTS}/reports/add-index/2.md"
DAMAGE = {
    "an edited event": (
        lambda repo: repo.edit(f"{EVENTS}/quick-search/2.json", "owner", "lead"),
        ("record-altered", f"{EVENTS}/quick-search/2.json"),
    ),
    "a deleted event": (
        lambda repo: repo.write({f"{EVENTS}/add-index/2.json": None}),
        ("record-missing", f"{EVENTS}/add-index/3.json"),
    ),
    "a copied event": (
        lambda repo: forge(repo, "add-index/6", "add-index/7"),
        ("record-altered", f"{EVENTS}/add-index/7.json"),
    ),
    "an edited verdict": (lambda r: r.edit(REPORT, "FAIL", "PASS"), ("record-altered", REPORT)),
    "a deleted report": (lambda repo: repo.write({REPORT: None}), ("record-missing", REPORT)),
    "a report never filed": (
        lambda repo: repo.write({REPORT.replace("2", "3"): repo.read(REPORT)}),
        ("record-missing", REPORT.replace("2", "3")),
    ),
    "a deleted contract": (
        lambda repo: repo.write({f"{DOCUMENTS}/contract.md": None}),
        ("record-missing", f"{DOCUMENTS}/contract.md"),
    ),
    "a deleted task": (
        lambda repo: repo.write({f"{DOCUMENTS}/tasks/add-index.md": None}),
        ("broken-reference", f"{DOCUMENTS}/odms/database.md"),
    ),
    "an unreadable ODM": (
        lambda repo: repo.write({f"{DOCUMENTS}/odms/database.md": "---\nid: database\n"}),
        ("unclosed-header", f"{DOCUMENTS}/odms/database.md"),
    ),
}


@pytest.mark.parametrize(("damage", "expected"), DAMAGE.values(), ids=DAMAGE)
def test_a_hand_edit_gives_one_finding_and_the_board_still_shows(team, damage, expected):
    team.launch().attempt(review("FAIL"))
    damage(team.repo)
    assert [problem[:2] for problem in team.repo.problems()] == [expected]
    assert [each.id for each in team.missions.board().missions] == ["quick-search"]
    assert team.missions.show("quick-search").id == "quick-search"


def test_deleting_the_move_that_ended_an_attempt_is_found(team):
    team.launch().attempt()
    team.move("add-index", "REWORK")
    team.repo.write({f"{EVENTS}/add-index/7.json": None})
    assert [code for code, *_ in team.repo.problems()] == ["record-missing"]
    assert team.refused("add-index", "SIGNED", "architect").code == "task-closed"


def test_a_windows_checkout_changes_nothing(team):
    team.launch().attempt()
    team.repo.write({p: data.replace(b"\n", b"\r\n") for p, data in team.repo.files().items()})
    assert team.sign().status == "SIGNED"
    assert team.repo.problems() == []


def test_a_clock_that_runs_behind_does_not_reorder_events(team):
    team.launch()
    team.repo.clock.advance(days=-2)
    team.move("add-index", "IN_PROGRESS", actor="dev")
    assert (team.status("add-index"), team.repo.problems()) == ("IN_PROGRESS", [])


def test_branches_merge_when_they_move_different_tasks_and_conflict_on_one(git_team):
    team, repo = git_team.launch(mission(odm("o", task("a"), task("b")))), git_team.repo
    repo.commit().git("branch", "rival")
    repo.git("switch", "-qc", "other")
    team.move("a", "IN_PROGRESS", actor="dev")
    repo.commit().git("switch", "-q", "rival")
    team.move("a", "PAUSED_ASK")
    repo.commit().git("switch", "-q", "main")
    team.move("b", "IN_PROGRESS", actor="dev")
    repo.commit().git("merge", "-q", "--no-edit", "other")
    assert [card.status for card in team.missions.board().tasks] == ["IN_PROGRESS"] * 2
    assert repo.problems() == []
    assert f"{EVENTS}/a/3.json" in repo.git("merge", "rival", check=False)
    assert ("record-altered", f"{EVENTS}/a/3.json") in [p[:2] for p in repo.problems()]
