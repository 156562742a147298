"""A file can come into force, or lose it, with no edit."""

import json

import pytest

from tests.powers.support import guard
from tests.support import agent, skill

SETTINGS, AGENT = ".claude/settings.json", ".claude/agents/reviewer.md"
ALLOW, DENY = (json.dumps({"permissions": {key: ["Bash"]}}) for key in ("allow", "deny"))
SERVER = json.dumps({"mcpServers": {"db": {"command": "db"}}})
SHELL = agent(more="tools: Bash")


def review(repo):
    return repo.commit().workspace.diff("HEAD~", "HEAD")


def gains(repo):
    return [(entry.path, entry.subject) for entry in review(repo).powers.gained]


def link(repo, path, target):
    (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / path).symlink_to(target)
    return repo


@pytest.mark.parametrize(
    ("old", "new", "text", "gain"),
    [
        (f"examples/{SETTINGS}", SETTINGS, ALLOW, (SETTINGS, "Bash")),
        (SETTINGS, f"old/{SETTINGS}", DENY, (SETTINGS, "Bash")),
        ("examples/.mcp.json", ".mcp.json", SERVER, (".mcp.json", "db: db")),
        ("examples/agents/reviewer.md", AGENT, SHELL, (AGENT, "Bash")),
    ],
)
@pytest.mark.parametrize("is_released", [False, True])
def test_a_move_to_another_project_is_judged_in_both(repo, old, new, text, gain, is_released):
    repo.write({old: text})
    repo.release() if is_released else repo.commit()
    assert gains(repo.write({old: None, new: text})) == [gain]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        (f"web/{SETTINGS}", f"site/{SETTINGS}", ALLOW),
        (f"web/{AGENT}", f"site/{AGENT}", SHELL),
        (AGENT, ".claude/agents/team/reviewer.md", SHELL),
        ("a/agents/reviewer.md", "b/agents/reviewer.md", SHELL),
        (AGENT, "retired/agents/reviewer.md", SHELL),
    ],
)
def test_a_move_that_gives_no_project_more_gains_nothing(repo, old, new, text):
    assert gains(repo.write({old: text}).commit().write({old: None, new: text})) == []


def test_a_link_brings_a_folder_into_force(repo):
    repo.write({"shared/settings.json": ALLOW, "shared/commands/a.md": "Run !`ls`"}).commit()
    assert gains(link(repo, ".claude", "shared")) == [
        (SETTINGS, "Bash"),
        (".claude/commands/a.md", "ls"),
    ]
    assert {SETTINGS, ".claude/commands/a.md"} <= {p.path for p in repo.workspace.powers().powers}


def test_an_edit_behind_a_link_is_judged_once(repo):
    repo.write({"texts/a.md": "Say hello.", "skills/deploy/SKILL.md": skill()})
    link(link(repo, ".claude/commands", "../texts"), ".claude/skills", "../skills").commit()
    edits = {"texts/a.md": "Run !`ls`", "skills/deploy/SKILL.md": skill(more="allowed-tools: Edit")}
    assert sorted(subject for _, subject in gains(repo.write(edits))) == ["Edit", "ls"]


def test_a_folder_that_is_moved_and_linked_back_gains_nothing(repo):
    repo.write({AGENT: SHELL, SETTINGS: DENY}).commit().git("mv", ".claude", "shared")
    assert gains(link(repo, ".claude", "shared")) == []


@pytest.mark.parametrize(("command", "count"), [("./guard.sh", 1), ("sh guard.sh", 0)])
def test_a_guard_that_cannot_start_is_lost(repo, command, count):
    repo.write({SETTINGS: json.dumps(guard(command=command)), "guard.sh": "exit 2"})
    (repo.root / "guard.sh").chmod(0o755)
    repo.commit()
    (repo.root / "guard.sh").chmod(0o644)
    assert len(gains(repo)) == count


def test_a_link_on_the_way_to_an_agent_is_followed(repo):
    repo.write({"v1/agents/reviewer.md": agent(more="tools: Read"), "v2/agents/reviewer.md": SHELL})
    link(link(repo, "current", "v1"), AGENT, "../../current/agents/reviewer.md").commit()
    (repo.root / "current").unlink()
    assert gains(link(repo, "current", "v2")) == [(AGENT, "Bash")]
