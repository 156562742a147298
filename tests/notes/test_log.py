from tests.missions.example import Team
from tests.support import skill


def test_the_log_tells_a_notes_life(plain, memory):
    stored = memory.store("The queue is slow", agent_id="ada")
    plain.commit()
    for change in (
        memory.claim,
        lambda id: memory.reclassify(id, "ARCHIVE", "Mended"),
        memory.delete,
    ):
        plain.clock.advance(days=1)
        change(stored.id)
    assert [(e.action, e.changed_fields) for e in plain.workspace.log(stored.id)] == [
        ("DELETE", ()),
        ("UPDATE", ("tier",)),
        ("UPDATE", ("claims",)),
        ("CREATE", ()),
    ]


def test_the_workspace_shows_for_90_days_and_the_rest_for_365(plain, memory):
    def scopes(**options):
        return sorted(entry.scope for entry in plain.workspace.log(**options))

    plain.write({"skills/deploy/SKILL.md": skill()}).release()
    plain.workspace.install("deploy", target="claude")
    memory.store("A note.")
    plain.clock.advance(days=89)
    assert scopes() == ["catalogue", "memory", "workspace"]
    assert scopes(scope="memory") == ["memory"]
    plain.clock.advance(days=2)
    assert scopes() == ["catalogue", "memory"]
    plain.clock.advance(days=275)
    assert (scopes(), len(scopes(all=True))) == ([], 3)


def test_a_tasks_moves_are_logged_with_their_actors(plain):
    team = Team(plain)
    team.launch()
    team.move("add-index", "IN_PROGRESS", actor="dev")
    newest = plain.workspace.log("add-index")[0]
    assert (newest.id, newest.scope, newest.actor) == ("quick-search/add-index", "workspace", "dev")
    assert newest.summary == "READY → IN_PROGRESS"
