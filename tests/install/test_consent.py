"""Nothing that a host runs arrives unasked, and no limit is lost in silence."""

import json

import pytest

from cortex.hosts.registry import HOSTS
from tests.install.support import header, hooks, refused
from tests.support import agent, document, skill

STOP = "hooks: {Stop: [{hooks: [{type: command, command: %s}]}]}"


@pytest.mark.parametrize("name", ["audit.json", "audit.JSON", "more/audit.json", "run.sh"])
def test_a_linked_file_stays_out_of_the_hosts_folder_of_hooks(repo, take, name):
    files = {".github/skills/doc/SKILL.md": skill("doc", body=f"See [it](../../hooks/{name}).")}
    take(files | {f".github/hooks/{name}": hooks("Stop", "say")}, "doc", target="copilot")
    assert not (repo.root / ".github/hooks").exists()
    assert f".agents/cortex/wild/.github/hooks/{name}" in repo.files()


def test_a_hook_that_was_allowed_brings_no_other_file_of_hooks(repo, take):
    own = {"version": 1, "hooks": {"agentStop": [{"bash": "cat .github/hooks/b.json"}]}}
    files = {
        "p/.claude-plugin/plugin.json": '{"name": "p"}',
        ".github/hooks/b.json": json.dumps(own),
    }
    files[".claude/settings.json"] = hooks("Stop", "sh .github/hooks/a.sh .github/hooks/b.json")
    files[".github/hooks/a.sh"] = "true\n"
    take(files, "claude-settings", target="copilot", allow_commands=True)
    assert {each.name for each in (repo.root / ".github/hooks").iterdir()} == {
        "a.sh",
        "cortex.json",
    }


@pytest.mark.parametrize(
    ("into", "name", "side"),
    [(".github", "hooks", "audit.json"), (".opencode", "plugins", "run.js")],
)
def test_a_side_file_is_not_written_where_a_host_loads_it(repo, take, into, name, side):
    files = {f"skills/{name}/SKILL.md": skill(name), f"skills/{name}/{side}": "{}"}
    (pin,) = take(files, name, target=(), into=into).instances
    assert pin.files == (f"{into}/{name}/SKILL.md", f".agents/cortex/wild/skills/{name}/{side}")
    assert side in pin.losses[0].message


def test_a_skill_does_not_arrive_as_a_plugin(repo, take):
    files = {"skills/ui/SKILL.md": skill("ui"), "skills/ui/hooks/hooks.json": hooks("Stop", "say")}
    take(files | {"skills/ui/.claude-plugin/plugin.json": '{"name": "ui"}'}, "ui")
    assert not (repo.root / ".claude/skills/ui/.claude-plugin").exists()


@pytest.mark.parametrize("text", [skill("ui", body="Now: !`date`"), skill("ui", STOP % "date")])
@pytest.mark.parametrize("place", [{"target": "codex"}, {"target": (), "into": ".claude/skills"}])
def test_a_skills_commands_need_consent_wherever_it_goes(repo, take, text, place):
    with refused("commands-not-allowed", repo):
        take({"skills/ui/SKILL.md": text}, "ui", **place)
    assert take({}, "ui", allow_commands=True, **place).instances


@pytest.mark.parametrize(
    "path", [".claude/commands/ui.md", ".cursor/commands/ui.md", "agents/ui.md"]
)
def test_what_becomes_a_skill_has_no_live_command(repo, take, path):
    text = document("name: ui\ndescription: Draws.", "Now: !`date`\n\n```!\ndate\n```")
    take({path: text}, "ui", target=(), into=".claude/skills", allow_loss=True)
    written = repo.read(".claude/skills/ui/SKILL.md")
    assert "!`date`" not in written and "```!" not in written


@pytest.mark.parametrize("switch", HOSTS["claude"].hook_switches)
def test_a_limit_that_needs_a_hook_is_lost_where_hooks_are_off(repo, take, switch):
    files = {"agents/a.md": agent("a", "tools: Bash(git log:*)"), "agents/c.md": agent("c")}
    files["agents/b.md"] = agent("b", STOP.replace("Stop", "PreToolUse") % "guard")
    files[".claude/settings.json"] = hooks("PreToolUse", "guard")
    repo.write({switch: '{"disableAllHooks": true}'})
    for identifier in ("a", "b", "claude-settings"):
        with refused("restriction-lost", repo) as raised:
            take(files, identifier, allow_commands=True)
        assert switch in raised.value.message
    assert take({}, "c").instances[0].losses == ()


@pytest.mark.parametrize(
    "written",
    [
        STOP % "sh tools/stop.sh",
        STOP % '"sh tools/stop.sh"',
        STOP % "'sh tools/stop.sh'",
        "hooks:\n  Stop:\n    - hooks:\n        - command: sh tools/stop.sh",
        "hooks:\n  Stop:\n    - hooks:\n        - command: |\n            sh tools/stop.sh",
    ],
)
def test_a_header_still_parses_when_its_hooks_script_has_moved(repo, take, written):
    take({"agents/a.md": agent("a", written), "tools/stop.sh": "true\n"}, "a", allow_commands=True)
    (group,) = header(repo, ".claude/agents/a.md")["hooks"]["Stop"]
    moved = 'sh "${CLAUDE_PROJECT_DIR}/.agents/cortex/wild/tools/stop.sh"'
    assert group["hooks"][0]["command"].strip() == moved
