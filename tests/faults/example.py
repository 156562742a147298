"""A small workspace with every kind of file that people write, and work under way in it."""

import shutil

from tests.support import Repo, document

BODY = (
    "# Review\n\nRead the café's change, and don't skip a file.\n\n- Check the tests.\n- Say why."
)
NAMED = "description: Reviews a change for the café, line by line.\n"
CASTING = "castingOdm:\n      - {actor: lead, role: leader_signataire}"

ATOMS = {
    "skills/deploy/SKILL.md": document(f"name: deploy\n{NAMED}allowed-tools: Read, Grep", BODY),
    "skills/deploy/steps.md": "First build, then ship.\n",
    ".claude/agents/reviewer.md": document(
        f"name: reviewer\n{NAMED}tools: Read, Grep\nskills:\n  - deploy", BODY
    ),
    ".claude/commands/ship.md": document(f"{NAMED}argument-hint: [env]", BODY),
    ".claude/rules/style.md": document('paths:\n  - "src/**/*.py"', BODY),
    ".claude/settings.json": '{\n  "permissions": {\n    "allow": ["Read"]\n  }\n}\n',
    ".mcp.json": '{\n  "mcpServers": {\n    "docs": {"command": "docs-server"}\n  }\n}\n',
    "kit/.claude-plugin/plugin.json": '{\n  "name": "kit",\n  "description": "A café kit."\n}\n',
    ".github/agents/planner.agent.md": document(f"name: planner\n{NAMED}tools: ['read']", BODY),
    ".github/instructions/sql.instructions.md": document(f"{NAMED}applyTo: '**/*.sql'", BODY),
    ".github/prompts/explain.prompt.md": document(NAMED, BODY),
    ".cursor/rules/tests.mdc": document(f"{NAMED}globs: *.py\nalwaysApply: false", BODY),
    "AGENTS.md": f"{BODY}\n",
    "catalogue/blocs/sql-style.md": document(
        f"id: sql-style\ntype: bloc\nlabel: SQL style\nblocType: méthode\n{NAMED}", BODY
    ),
    "catalogue/profiles/auditor.md": document(
        "id: auditor\ntype: profile\nlabel: Auditor\nrole: A database engineer\n"
        "mission: Keep the café open.\ntools: [Read, Grep]\nequipeDe:\n  - sql-style",
        BODY,
    ),
    "catalogue/governance/no-publishing.md": document(
        "id: no-publishing\ntype: governance\nlabel: Leave it to CI\naxis: SCOPE_CONTROL\nrule:\n"
        '  event: tool.call\n  deny: tool.name == "Publish"\n  message: The café\'s CI publishes.\n'
        "  examples:\n    allowed:\n      - tool: {name: Read, input: {}}\n"
        "    denied:\n      - tool: {name: Publish, input: {}}",
        BODY,
    ),
}

WRITTEN = {
    "cortex.yml": (
        "format: 1\nname: Café agents\nexclude:\n  - vendor/\n  - inbox/\n"
        "search:\n  model: none\nmemory:\n  sessionTimeoutMinutes: 45\n"
    ),
    "catalogue/changes/reviewer.md": document("id: reviewer\nlevel: major", "It's café JSON now."),
    "projects/default/project.md": document("id: default\nlabel: The café\nstatus: ACTIVE", BODY),
    "projects/default/notes/busy.md": document(
        "id: busy\nkind: knowledge\ntitle: SQLite is busy\nfiles: [src/db/]\n"
        "createdAt: 2027-01-04T09:00:00Z",
        "Set the café's busy_timeout to 5 s.",
    ),
    "projects/default/notes/retries.md": document("createdAt: 2027-01-03", "Retries moved."),
}

SUBMITTED = {
    "inbox/mission.yml": f"""\
id: quick-search
cadrage:
  summary: Make the café's search answer at once.
castingMct:
  - {{actor: lead, role: leader}}
  - {{actor: owner, role: human_pm}}
odmPlan:
  - id: database
    summary: Stop scanning the table.
    priority: P1
    {CASTING}
    tasks:
      - id: add-index
        summary: Index the names.
        assignee: dev
        qaAgent: tester
        acceptanceCriteria: [{{description: It builds, check: exit 0}}]
        dod: [The migration is reversible]
      - id: add-cache
        summary: Keep the answers.
        assignee: dev
        qaAgent: tester
""",
    "inbox/report.yml": """\
kind: task
summary: Added the café's index.
dod:
  - item: The migration is reversible
    done: true
risks:
  - {summary: Imports are slower, files: [db/]}
""",
    "inbox/task.yml": "task:\n  id: upgrade-2\n  goal: Upgrade the café\ncomplexity: 0.25\n",
    "inbox/outcome.yml": """\
task_id: upgrade-1
outcome: failure
lesson: It locks the café's orders.
evidence:
  - kind: plan
    summary: Orders timed out
    passed: false
""",
    "inbox/notes.jsonl": (
        '{"id": "a", "content": "The café\'s first", "createdAt": "2027-01-02", "tags": ["x"]}\n'
        '{"id": "b", "content": "The second", "createdAt": "2027-01-03T10:30:00Z"}\n'
    ),
}


def build(root):
    """All is committed. Two atoms have changed since their release, and a task is under way."""
    repo = Repo.create(root).write(ATOMS | SUBMITTED | {"cortex.yml": WRITTEN["cortex.yml"]})
    repo.commit().release()
    workspace = repo.write(WRITTEN).workspace
    workspace.install("sql-style", target="cursor")
    workspace.missions.create(SUBMITTED["inbox/mission.yml"].replace("quick-", "live-").encode())
    for subject, actor, *statuses in (
        ("live-search", "lead", "SUBMITTED"),
        ("live-search", "owner", "VALIDATED"),
        ("live-search", "lead", "IN_PROGRESS"),
        ("database", "lead", "VALIDATED", "READY_TO_DISPATCH", "IN_PROGRESS"),
        ("add-index", "lead", "PENDING", "READY"),
        ("add-cache", "lead", "PENDING", "READY"),
        ("add-index", "dev", "IN_PROGRESS"),
    ):
        for status in statuses:
            workspace.missions.move(subject, status, actor=actor)
    workspace.learning.preflight({"task": {"id": "upgrade-1", "goal": "Upgrade"}})
    repo.edit(".claude/agents/reviewer.md", "Read, Grep", "Read, Grep, Bash")
    return repo.edit("catalogue/blocs/sql-style.md", "line by line", "with care").commit()


def copy(repo, folder):
    return Repo(shutil.copytree(repo.root, folder / repo.root.name), repo.clock)


# Every command, in an order in which each succeeds. The servers have tests of their own.
READS = """
validate
validate --staged --since HEAD
status
list
show reviewer
show auditor --as copilot
hash
powers
diff
log
graph
search review
similar
explain secret
diverge HEAD~1
pollinate HEAD~1
drift
audit .
governance list
governance check --tool Read
project list
project show
memory list
memory show busy
memory walk busy
memory reflect
memory stale
memory export
knowledge list
knowledge export
notes src/db/client.py
mission list
mission show add-index
mission board
mission next --as dev
mission summary add-index --format markdown
learn status
learn suggest
session list
snapshot list
token list
memory search retries
knowledge search busy
"""
WRITES = """
snapshot create first
snapshot show first
snapshot verify first
snapshot export first inbox/first.json
init
validate --fix
new bloc fresh
new profile fresher
approve -m Wanted --base HEAD
change fresh --level minor -m Fresh
mv ship .claude/commands/send.md
bump
yank reviewer@2.0.0 -m Mistake
update
install auditor --target copilot --allow-loss
uninstall auditor
export --marketplace build/market --allow-loss
promote reviewer --from HEAD --theirs
memory sweep
memory store Remember
memory import inbox/notes.jsonl
memory claim a
memory confirm a --file cortex.yml
memory retire retries
memory associate a b --type CAUSAL
memory reclassify a ARCHIVE --reason Old
memory delete b
knowledge store Known --title Known
knowledge deprecate busy
session start builder
session heartbeat builder
session end builder --summary Done
mission check add-index
mission reconcile live-search --as lead
mission report add-index --file inbox/report.yml --as dev
mission move add-index FAILED --as lead --reason Slow
mission waive add-index --as lead --reason Needless
mission create --file inbox/mission.yml
mission dispatch quick-search --as lead
learn collect .
learn preflight --file inbox/task.yml
learn feedback --file inbox/outcome.yml
project create shop
project pause shop
project resume shop
project archive shop
token create ci
token revoke ci
setup claude --gate
hook claude
hooks install
hooks uninstall
site build
site export build/pages
"""
