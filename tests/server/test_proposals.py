import pytest

from cortex.problems import Refusal
from tests.server.support import rule
from tests.support import skill

HOOK = "tools: Read\nhooks:\n  Stop:\n    - hooks: [{type: command, command: ls}]"


@pytest.mark.parametrize(
    ("id", "edit", "code"),
    [
        ("no-gain", {"old": "privilege-gained", "text": "nothing"}, "protected-edit"),
        ("reviewer", {"old": "tools: Read", "text": HOOK}, "protected-edit"),
        ("reviewer", {"old": "name: reviewer", "text": "name: other"}, "protected-edit"),
        ("reviewer", {"old": "tools: Read", "text": "tools: Read, Bash"}, "governance-violation"),
        ("reviewer", {"old": "absent", "text": ""}, "edit-conflict"),
        ("reviewer", {"text": "", "content_hash": "stale"}, "edit-conflict"),
        ("reviewer", {"text": "---\nname: reviewer\n"}, "unclosed-header"),
        ("deploy", {"file": "run.sh", "text": "false"}, "protected-edit"),
        ("deploy", {"file": "../../cortex.yml", "text": ""}, "unknown-path"),
        ("deploy", {"old": "Ship it.", "text": "<!-- cortex:begin x -->"}, "protected-edit"),
    ],
)
def test_a_refused_edit_changes_nothing(team, id, edit, code):
    gain = 'change.reasons.exists(r, r.rule == "privilege-gained")'
    before = team.write(rule("no-gain", "catalogue.change", gain)).files()
    with pytest.raises(Refusal) as refused:
        team.workspace.propose(id, **edit)
    assert (refused.value.code, team.files()) == (code, before)


def test_a_hosts_settings_are_refused(team):
    team.write({".claude/settings.json": '{"permissions": {"deny": ["Bash"]}}'})
    (atom,) = (each for each in team.workspace.list() if each.dialect == "claude-settings")
    with pytest.raises(Refusal, match="settings or hooks"):
        team.workspace.propose(atom.id, "{}")


def test_an_edit_keeps_line_ends_and_shows_in_the_diff(team):
    team.write({"skills/deploy/SKILL.md": skill().replace("\n", "\r\n")})
    team.workspace.propose("deploy", "Test it.\nShip it.", old="Ship it.")
    team.workspace.propose("deploy", "Sign it.\n", file="steps.md")
    team.workspace.propose("deploy", "Drop it.\n", file="steps.md", dry_run=True)
    assert team.read("skills/deploy/SKILL.md").endswith("Test it.\r\nShip it.\r\n")
    assert team.read("skills/deploy/steps.md") == "Sign it.\n"
    assert [change.id for change in team.workspace.diff().changes] == ["deploy"]
