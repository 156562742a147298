"""A team at work: rules, a mission, notes and a fork, with all of it published."""

from tests.missions.example import Team, mission, odm, review, task
from tests.support import agent, bloc, document, skill

SCRIPT = '<img src=x onerror="window.ran = 1">'
ROLLBACK = (
    "Find the last release that passed its checks, and tell the channel before you touch it. "
    "Point the load balancer at that build, wait for the error rate to settle, and only then "
    "open an incident that names the commit at fault and the person who will mend it."
)
SETTINGS = """\
format: 1
site:
  publish: [knowledge, memory, missions]
divergence:
  refs: [fork, no-such-branch]
"""
PAGES = (
    *("governance/", "atoms/no-force/", "atoms/btree/", "atoms/roll-back/", "divergence/"),
    *("missions/", "missions/default/quick-search/", "knowledge/", "knowledge/default/old-port/"),
    *("memory/", "memory/default/slow-tests/"),
)


def rule(id, more="", body="Think first."):
    header = f"id: {id}\ntype: governance\nlabel: {id}\n{more}"
    return {f"catalogue/governance/{id}.md": document(header, body)}


def note(id, header, body, project="default"):
    return {f"projects/{project}/notes/{id}.md": document(header, body)}


def fill(repo):
    denial = "rule:\n  event: tool.call\n  deny: tool.name == 'Push'\n  message: No <b>pushing</b>."
    repo.write(
        {
            "cortex.yml": SETTINGS,
            "agents/reviewer.md": agent(more="tools: Read"),
            **bloc("btree", "methode"),
            **rule("no-force", f"axis: SAFETY_BASELINE\n{denial}"),
            **rule("old-push", f"axis: SAFETY_BASELINE\nstatus: deprecated\n{denial}"),
            **rule("ask", "axis: UNCERTAINTY_MANAGEMENT\ndescription: Ask when unsure."),
            **rule("basics", "composes: [no-force, ask]"),
        }
    ).release()
    repo.git("switch", "-qc", "fork")
    repo.write({"skills/revert/SKILL.md": skill("revert", body=ROLLBACK)})
    repo.write(note("their-wombat", "kind: pattern", "Their wombat."))
    repo.edit("agents/reviewer.md", "the change", "the pangolin, and nothing else").commit()
    repo.git("switch", "-q", "main")
    repo.edit("agents/reviewer.md", "tools: Read", "tools: Read, Bash")
    for name in ("roll-back", "undo"):
        repo.write({f"skills/{name}/SKILL.md": skill(name, body=ROLLBACK)})
    _play(Team(repo))
    old = f"kind: knowledge\ntitle: 'Port {SCRIPT}'\ncategory: decision\ncreatedAt: 2026-05-01"
    repo.write(
        {
            **note("old-port", old, f"The *axolotl* listens on 80.\n\n{SCRIPT}"),
            **note("new-port", "kind: knowledge\ntags: [network]", "It listens on 443."),
            **note("slow-tests", "kind: decision\nwhy: They time out", "Skip the narwhal tests."),
            **note("our-capybara", "kind: pattern", "Our capybara."),
            **note("prices", "kind: knowledge", "Prices are in cents.", "shop"),
            "projects/shop/project.md": document("label: The shop"),
        }
    )
    repo.workspace.knowledge.deprecate(
        "old-port", superseded_by="new-port", reason="It moved.", project="default"
    )
    return repo.commit()


def _play(team):
    tasks = task("add-index", strategy="btree"), task("measure", summary=f"Time the okapi {SCRIPT}")
    plan = mission(
        odm("database", *tasks, priority="P0"),
        odm("api", task("paginate"), dependencies=["database"]),
        odm("cache", task("warm"), dependencies=["database"]),
        odm("launch", task("announce"), dependencies=["database", "api", "cache"]),
    )
    team.launch(plan).attempt(review("FAIL"))
    team.move("add-index", "REWORK")
    team.attempt()
    team.sign()
