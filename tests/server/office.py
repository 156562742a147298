"""Three projects whose work, notes, pins and atoms all need some attention."""

from tests.missions.example import Team, evidence, mission, odm, review, task
from tests.support import agent

MARKUP = '<img src=x onerror="window.ran = 1">'
LEAD = [{"actor": "lead", "role": "leader_signataire"}]


def fill(repo):
    repo.write(
        {
            "cortex.yml": "format: 1\nname: Storefront agents\nsearch:\n  model: none\n",
            "agents/reviewer.md": agent(more="tools: Read"),
            "src/db.py": "TIMEOUT = 5\n",
        }
    ).release()
    workspace = repo.workspace
    workspace.projects.create("shop", label="The shop")
    workspace.install("reviewer", target="claude")
    _work(Team(repo))
    _notes(workspace)
    workspace.projects.create("attic", label="Attic")
    workspace.knowledge.store("The old till takes coins.", project="attic")
    workspace.projects.archive("attic")
    workspace.projects.create("warehouse", label="Warehouse")
    repo.edit("agents/reviewer.md", "the change", "the whole change").release()
    repo.edit("src/db.py", "5", "30").commit()
    return repo.edit("agents/reviewer.md", "tools: Read", "tools: Read, Bash")


def _work(team):
    tasks = [
        task("add-index", summary="Index the product names.", strategy="btree"),
        task("cache", summary="Cache the commonest queries."),
        task("paginate", summary=f"Page the results {MARKUP}"),
    ]
    later = odm("launch", task("announce"), dependencies=["database"])
    team.launch(mission(odm("database", *tasks, priority="P2", castingOdm=LEAD), later))
    team.attempt(review("PASS", evidence(summary="The slowest query took 84 ms")))
    slow = evidence(False, summary="A cold cache took 950 ms")
    team.attempt(review("FAIL", slow, blockingIssues=["The cache is never warmed"]), "cache")
    team.move("paginate", "PAUSED_ASK", actor="dev", reason="How many to a page?")
    restore = task("restore", summary="Restore the orders table.")
    cadrage = {"summary": "Bring the checkout back."}
    team.launch(mission(odm("orders", restore, priority="P0"), id="recovery", cadrage=cadrage))
    team.move("restore", "IN_PROGRESS", actor="dev")
    team.move("restore", "FAILED", reason="The last backup is corrupt.")


def _notes(workspace):
    store = workspace.memory.store
    fields = {"severity": "high", "mitigation": "Keep a **standby** replica.", "owner": "ops"}
    store(
        f"The *only* database may fail. {MARKUP}", kind="risk", title="One database", fields=fields
    )
    store("Certificates lapse in May.", kind="risk", fields={"status": "resolved"})
    store("The staging VPN rejects our key.", kind="blocker")
    workspace.knowledge.store("Queries give up after 5 s.", title="Time-out", files=["src/db.py"])
