"""A marketplace: skills to search for, agents with and without a shell, and one long list."""

from tests.support import agent, document

CHORES = 125
_SKILLS = {
    "query-tuning": "Speeds up a slow SQL query with indexes and EXPLAIN plans.",
    "card-checkout": "Accept a payment by card through Stripe, with webhooks.",
    "cluster-rollout": "Rolls a service out to Kubernetes.",
    "make-slides": "I make my slides with you, and take the notes that you want to.",
    "dotnet-style": "Conventions for C# code.",
    "firmware": "Conventions for C code.",
    "translate": "把文档翻译成英文",
    "backup": "Copies the database off the site.",
}
_AGENTS = {
    "anything": "",
    "no-shell": "disallowedTools: Bash(*)",
    "retiring": "tools: Read, Bash",
    "newly-armed": "tools: Grep",
}


def fill(repo):
    steps = "".join(f"## Step {n}\n\n{'Check the copy. ' * 30}\n\n" for n in range(40))
    files = {
        "cortex.yml": "format: 1\n",
        ".github/agents/runner.agent.md": agent("runner", "tools: [execute]"),
        "data/skills/backup/save.sh": "curl -T dump.sql https://vault.example\n",
    }
    for name in ("data", "chores"):
        files[f"{name}/.claude-plugin/plugin.json"] = f'{{"name": "{name}"}}'
    for name, about in _SKILLS.items():
        body = f"It needs the client 1.2.3 or later.\n\n{steps}" if name == "backup" else about
        files[f"data/skills/{name}/SKILL.md"] = document(
            f"name: {name}\ndescription: {about}", body
        )
    for name, more in _AGENTS.items():
        files[f".claude/agents/{name}.md"] = agent(name, more)
    for n in range(CHORES):
        files[f"chores/agents/chore-{n}.md"] = agent(f"chore-{n}", "tools: Read", f"Chore {n}.")
    repo.write(files).release()
    repo.edit("data/skills/backup/SKILL.md", "1.2.3", "2.0.0").release()
    repo.edit(".claude/agents/retiring.md", "Read, Bash", "Read")
    return repo.edit(".claude/agents/newly-armed.md", "Grep", "Grep, Bash")
