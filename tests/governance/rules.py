"""Small governance atoms, and a way to ask what they say of a command."""

from cortex import Refusal
from tests.support import document

FORCE = 'tool.name == "Bash" && tool.input.command.matches("push .*--force")'
PATH = "catalogue/governance/no-force.md"


def rule(id="no-force", deny=FORCE, event="tool.call", more="", folder="governance"):
    header = (
        f"id: {id}\ntype: governance\nlabel: {id}\naxis: SAFETY_BASELINE\n"
        f"rule:\n  event: {event}\n  deny: |-\n    {deny}\n  message: Not here.\n{more}"
    )
    return {f"catalogue/{folder}/{id}.md": document(header)}


def pack(id, *members, folder="governance"):
    header = f"id: {id}\ntype: governance\nlabel: {id}\ncomposes: [{', '.join(members)}]"
    return {f"catalogue/{folder}/{id}.md": document(header)}


def project(id, *packs):
    return {f"projects/{id}/project.md": document(f"label: {id}\ngovernance: [{', '.join(packs)}]")}


def refusal(repo, command="git push --force", **options):
    """The refusal of a shell command in its JSON form, or None."""
    try:
        call = {"tool": {"name": "Bash", "input": {"command": command}}}
        repo.workspace.governance.check(call, **options)
    except Refusal as refused:
        return refused.to_json()["error"]
    return None


def denier(repo, command="git push --force", **options):
    return (refusal(repo, command, **options) or {}).get("rule")
