"""What goes on, and what waits, while a contract is being amended."""

from tests.missions.example import DOCUMENTS, mission, odm, task


def test_work_that_an_amendment_spares_goes_on(team):
    team.launch(mission(odm("o", task("a"), task("b")), odm("later", task("c"))))
    team.move("later", "VALIDATED", "READY_TO_DISPATCH")
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/tasks/b.md", "200 ms", "900 ms")
    team.attempt(id="a")
    assert team.sign("a").status == "SIGNED"
    assert 'the amendment changes "b"' in team.refused("b", "IN_PROGRESS", "dev").message
    assert "not IN_PROGRESS" in team.refused("later", "IN_PROGRESS").message
    team.move("quick-search", "SUBMITTED")
    team.move("quick-search", "VALIDATED", actor="owner")
    assert team.move("b", "IN_PROGRESS", actor="dev").status == "IN_PROGRESS"
    assert team.repo.problems() == []


def test_a_signatory_whom_the_pm_has_not_approved_cannot_sign(team):
    team.launch().attempt()
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/odms/database.md", "actor: architect", "actor: dev")
    assert team.refused("add-index", "SIGNED", "dev").code == "move-blocked"


def test_an_odm_cannot_complete_by_dropping_a_task_before_the_pm_agrees(team):
    team.launch(mission(odm("o", task("a"), task("b"))))
    team.attempt(id="a")
    team.sign("a")
    team.move("quick-search", "AMENDED")
    team.repo.edit(f"{DOCUMENTS}/odms/o.md", "- b\n", "")
    (team.repo.root / DOCUMENTS / "tasks/b.md").unlink()
    assert team.refused("o", "COMPLETED").code == "move-blocked"
    team.approve()
    assert team.move("o", "COMPLETED").status == "COMPLETED"
