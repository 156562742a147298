import json

import pytest
import yaml

from tests.missions.example import DOCUMENTS, mission, odm, refusal, task


def test_the_contract_each_odm_and_each_task_become_a_document(team):
    change = team.missions.create(mission(ticket="SHOP-12"))
    assert change.status == "DRAFT"
    assert {path for path in team.repo.files() if path.startswith(DOCUMENTS)} == {
        f"{DOCUMENTS}/contract.md",
        f"{DOCUMENTS}/odms/database.md",
        f"{DOCUMENTS}/tasks/add-index.md",
    }
    assert team.missions.show("quick-search").fields["ticket"] == "SHOP-12"
    assert team.repo.problems() == []
    assert refusal(team.missions.create, mission()).code == "duplicate-id"


def test_a_dry_run_writes_nothing(team):
    before = team.repo.files()
    assert len(team.missions.create(mission(), dry_run=True).plan) == 4
    assert team.repo.files() == before


FEEDS = {"outputs": [{"id": "rows", "feeds": ["b"]}]}
FAULTS = {
    "an id used twice": (mission(odm("a", task("a"))), "duplicate-id"),
    "an id that is a path": (mission(odm("../a")), "invalid-value"),
    "reviewing oneself": (mission(odm("a", task("b", qaAgent="Dev"))), "invalid-value"),
    "no PM": (mission(castingMct=[{"actor": "lead", "role": "leader"}]), "missing-field"),
    "no signatory": (mission(odm("a", task("b"), castingOdm=[])), "missing-field"),
    "an unknown dependency": (mission(odm("a", dependencies=["z"])), "broken-reference"),
    "a misspelt key": (mission(odm("a", dependancies=["z"])), "unknown-key"),
    "an ODM after itself": (mission(odm("a", dependencies=["a"])), "cycle"),
    "ODMs in a cycle": (mission(odm("a", after=["b"]), odm("b", after=["a"])), "cycle"),
    "tasks in a cycle": (mission(odm("o", task("a", inputs=["b"], **FEEDS), task("b"))), "cycle"),
    "a cycle through both levels": (
        mission(odm("first", task("b")), odm("second", task("a", **FEEDS), after=["first"])),
        "cycle",
    ),
    "two criteria with one id": (
        mission(odm("a", task("b", acceptanceCriteria=[{"id": "x", "description": "y"}] * 2))),
        "duplicate-id",
    ),
    "a credential": (mission(note="ghp_" + "r8Kq2LmZ7xWv4TnB9cYd3FhJ6sPa1GeU5oXi"), "secret"),
}


@pytest.mark.parametrize(("plan", "code"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_mission_is_refused_whole(team, plan, code):
    caught = refusal(team.missions.create, plan)
    assert (caught.code, caught.status) == (code, 422)
    assert list(team.repo.files()) == ["cortex.yml"]


def test_every_fault_of_a_file_is_given_with_its_line(team):
    text = yaml.safe_dump(mission(odm("a", {"id": "b", "summary": "c"}, priority="P9")))
    caught = refusal(team.missions.create, text.encode())
    lines = text.splitlines()
    assert len(caught.details["problems"]) == 3
    wrong = next(p for p in caught.details["problems"] if p["code"] == "invalid-value")
    assert "P9" in lines[wrong["line"] - 1]


@pytest.mark.parametrize("line", ["summary: Fix bug #12 today", "{summary: Quick, cheap search}"])
def test_text_that_yaml_would_cut_is_refused(team, line):
    rest = yaml.safe_dump({k: v for k, v in mission().items() if k != "cadrage"})
    assert "quote" in refusal(team.missions.create, f"cadrage:\n  {line}\n{rest}".encode()).hint


@pytest.mark.parametrize(
    "save",
    [
        lambda plan: json.dumps(plan, indent="\t").encode(),
        lambda plan: yaml.safe_dump(plan).replace("\n", "\r\n").encode("utf-16"),
        lambda plan: yaml.safe_dump(plan).replace("qaAgent", "qa_agent").encode("utf-8-sig"),
        lambda plan: f"```yaml\n{yaml.safe_dump(plan)}```\n".encode(),
        lambda plan: f"---\n{yaml.safe_dump(plan)}---\n".encode(),
    ],
)
def test_a_file_gives_the_same_mission_however_it_is_saved(team, tmp_path, save):
    (tmp_path / "plan").write_bytes(save(mission()))
    team.missions.create(tmp_path / "plan")
    team.missions.create(mission(id="other"))
    hashes = {team.missions.show(f"{name}/add-index").hash for name in ("quick-search", "other")}
    assert len(hashes) == 1


def test_namesakes_are_told_apart_by_their_mission(team):
    team.missions.create(mission())
    team.missions.create(mission(id="other"))
    assert team.refused("add-index", "PENDING").code == "ambiguous-id"
    team.move("other/add-index", "PENDING")
    assert [team.status(f"{m}/add-index") for m in ("other", "quick-search")] == [
        "PENDING",
        "DRAFT",
    ]
    assert team.refused("../other/add-index", "READY").status == 404


def test_a_record_that_git_would_ignore_is_refused_with_a_fix_that_works(git_team):
    git_team.repo.write({".gitignore": "build/\n"})
    git_team.missions.create(mission(odm("site", task("build"))))
    assert git_team.refused("build", "PENDING").code == "ignored-record"
    git_team.repo.write({".gitignore": "build/\n!projects/\n!**/projects/**\n"})
    assert git_team.move("build", "PENDING", "READY").status == "READY"


@pytest.mark.parametrize("name", ["Lead", "lead.", "\uff4cead"])
def test_an_actor_has_one_spelling(team, name):
    refused = refusal(team.missions.create, mission(odm("o", task("a", assignee=name))))
    assert refused.message == f'the actor "{name}" is written "lead" elsewhere in this mission'
