"""The files of a small catalogue, with texts that are long enough to be told apart."""

from tests.support import agent, document, skill

STEPS = """# Deploying

Check that the main branch is green before you start, and tell the channel what is going out.
Build the image from a clean checkout and tag it with the commit that it was built from.
Roll out to the canary first, then watch the error rate and the latency for ten minutes.
If either rises, roll back at once and write down what you saw before you try again.
When the canary holds, roll out to the other regions one at a time, the quietest first."""
REVIEWING = """Read the whole change before you comment on any part of it.
Look first for what could lose data or let a stranger in, and only then at names and layout.
Say for each finding where it is, why it matters and what you would do instead.
End with one verdict: approve, approve with remarks, or ask for changes."""
NAMING = """Name a table for one of its rows, in the plural, and a column for what it holds.
Every foreign key ends in the name of the table that it points to, and has an index of its own."""

SKILL, SCRIPT = skill(body=STEPS), "#!/bin/sh\necho ready\n"
AGENT = agent(more="tools: Read, Grep", body=REVIEWING)
CATALOGUE = {
    "skills/deploy/SKILL.md": SKILL,
    "skills/deploy/scripts/ready.sh": SCRIPT,
    "agents/reviewer.md": AGENT,
    "rules/tables.mdc": document("description: How tables are named.\nglobs: '**/*.sql'", NAMING),
}
MAIN = ".claude/skills/deploy/SKILL.md"


def deploy(text=SKILL, script=SCRIPT, folder=".claude/skills/deploy"):
    return {f"{folder}/SKILL.md": text, f"{folder}/scripts/ready.sh": script}
