"""Hooks, servers, plugins, and the paths that lead from one file to another."""

import io
import json
import os
import re
import subprocess
import sysconfig
import tomllib

import pytest

from cortex.agent_hook.answer import answer
from cortex.hosts import WITH_HOOKS
from cortex.hosts.registry import HOSTS
from tests.install.support import header, hooks, refused, rule, states
from tests.support import Repo, agent, bloc, document, profile, skill

SERVERS = {"db": {"command": "db", "env": {"KEY": "${KEY}"}}}
SERVERS["web"] = {
    "type": "http",
    "url": "https://a.example",
    "headers": {"Authorization": "Bearer ${T}"},
}
PLUGIN = {
    "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "kit/skills/lint/SKILL.md": skill("lint", body="Run `${CLAUDE_PLUGIN_ROOT}/scripts/check.sh`."),
    "kit/scripts/check.sh": "echo 'Not that.' >&2; exit 2\n",
    "kit/hooks/hooks.json": hooks("PreToolUse", "sh ${CLAUDE_PLUGIN_ROOT}/scripts/check.sh"),
    "kit/.mcp.json": json.dumps({"mcpServers": SERVERS}),
}
OWN_HOOK = '{"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}], "PreToolUse": []}}'
OWN_FILES = {
    ".mcp.json": '{"mcpServers": {}}',
    ".claude/settings.json": OWN_HOOK,
    ".vscode/mcp.json": '{\r\n\t// Ours\r\n\t"servers": {"a": {"url": "u"},}\r\n}',
    ".cursor/hooks.json": '{"version": 1, "hooks": {}} // Soon',
    ".cursor/mcp.json": "",
    ".codex/config.toml": '# Ours\nmodel = "m"\n\n[mcp_servers.a] # This\ncommand = "a"\n# End',
    ".codex/hooks.json": OWN_HOOK,
    ".gemini/settings.json": '{\n  /* Ours */\n  "ui": {}\n}\n',
    "opencode.json": '{\n  "mcp": {\n    "a": {"type": "local"} // Ours\n  }\n}\n',
}
# How each host tells its hook of a shell command, and of a write.
CALLS = {
    "claude": ("PreToolUse", "Bash", "Write", {"file_path": "a/.env"}),
    "copilot": ("PreToolUse", "bash", "create", {"path": "a/.env"}),
    "cursor": ("preToolUse", "Shell", "Write", {"file_path": "a/.env"}),
    "codex": (
        "PreToolUse",
        "Bash",
        "apply_patch",
        {"command": "*** Update File: b\n*** Add File: a/.env\n+1"},
    ),
    "gemini": ("BeforeTool", "run_shell_command", "write_file", {"file_path": "a/.env"}),
    "opencode": ("PreToolUse", "bash", "write", {"filePath": "a/.env"}),
}
NO_PUSH = (
    """rule: {event: tool.call, deny: 'tool.name == "Bash" && "git push" == tool.input.command'}"""
)
_ENV = 'tool.name == "Write" && tool.input.file_path.endsWith("/.env")'
NO_ENV = f"rule: {{event: tool.call, deny: '{_ENV}'}}"
every_host = pytest.mark.parametrize("host", WITH_HOOKS)


def event(repo, host, command=None, **more):
    name, shell, write, arguments = CALLS[host]
    call = {
        "tool_name": shell if command else write,
        "tool_input": {"command": command} if command else arguments,
    }
    return json.dumps({"hook_event_name": name, "cwd": str(repo.root), **call, **more})


def denial(repo, host, command=None, **more):
    return answer(
        io.BytesIO(event(repo, host, command, **more).encode()), repo.root, host=host
    ).denial


def own(repo):
    return {p: data for p, data in repo.files().items() if not p.startswith("projects/")}


@every_host
def test_one_rule_blocks_the_same_call_on_every_host(repo, host):
    repo.write(rule("no-push", "No.", NO_PUSH) | rule("no-env", "No.", NO_ENV))
    assert "no-push" in denial(repo, host, "git push")
    assert "no-env" in denial(repo, host)
    assert denial(repo, host, "git log") is None


@every_host
def test_a_plugin_is_merged_once_and_leaves_the_same_bytes(repo, take, host):
    before = own(repo.write(OWN_FILES))
    take(PLUGIN, "plugin.kit", target=host, allow_commands=True)
    assert take({}, "plugin.kit", target=host, allow_commands=True).plan == ()
    changed = "".join(data.decode() for path, data in own(repo).items() if data != before.get(path))
    assert all(word in changed for word in ("a.example", "wild/kit/scripts/check.sh"))
    assert states(repo) == {"plugin.kit": "current"}
    repo.workspace.uninstall("plugin.kit")
    assert own(repo) == before


@pytest.mark.parametrize("host", [host for host in WITH_HOOKS if host != "opencode"])
def test_an_installed_hook_runs_its_script_from_a_folder_with_a_space(tmp_path, wild, host):
    repo = Repo.create(tmp_path / "my repo")
    repo.workspace.install(
        "plugin.kit", source=wild.write(PLUGIN).commit().root, target=host, allow_commands=True
    )
    ((item,),) = json.loads(repo.read(HOSTS[host].hooks.path))["hooks"].values()
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        ["sh", "-c", item.get("hooks", [item])[0]["command"]],
        input=event(repo, host, "ls"),
        env={**os.environ, "PATH": path, "CLAUDE_PROJECT_DIR": str(repo.root)},
        capture_output=True,
        text=True,
    )
    assert "Not that." in (done.stderr if host == "claude" else done.stdout)


def test_a_servers_variables_and_limits_are_kept_or_it_is_left_out(repo, take):
    servers = {**SERVERS, "few": {"command": "few", "excludeTools": ["drop"]}}
    files = {".mcp.json": json.dumps({"mcpServers": servers})}
    _, pin = take(files, "mcp-config", target=["codex", "opencode"], allow_commands=True).instances
    assert tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"] == {
        "db": {"command": "db", "env_vars": ["KEY"]},
        "web": {"url": "https://a.example", "bearer_token_env_var": "T"},
        "few": {"command": "few", "disabled_tools": ["drop"]},
    }
    written = json.loads(repo.read("opencode.json"))["mcp"]
    assert (written["db"]["environment"], list(written)) == ({"KEY": "{env:KEY}"}, ["db", "web"])
    assert "few" in pin.losses[0].message


def test_an_entry_of_the_users_stays_theirs(repo, take):
    files = {".mcp.json": json.dumps({"mcpServers": SERVERS})}
    before = own(repo.write({".mcp.json": json.dumps({"mcpServers": {"db": SERVERS["db"]}})}))
    take(files, "mcp-config", allow_commands=True)
    repo.workspace.uninstall("mcp-config")
    assert own(repo) == before
    repo.write({".mcp.json": '{"mcpServers": {"db": {"command": "mine"}}}'})
    with refused("path-taken", repo):
        take({}, "mcp-config", allow_commands=True)


def test_a_plugins_commands_stay_out_until_they_are_allowed(repo, wild, take):
    (pin,) = take(PLUGIN, "plugin.kit").instances
    assert [loss.field for loss in pin.losses] == ["commands"]
    wild.edit("kit/skills/lint/SKILL.md", "Run", "Now run").commit()
    repo.workspace.update(major=True)
    assert "Now run" in repo.read(".claude/skills/lint/SKILL.md")
    assert ".claude/settings.json" not in repo.files()
    take({}, "plugin.kit", allow_commands=True)
    assert {".claude/settings.json", ".mcp.json"} <= repo.files().keys()


@pytest.mark.parametrize("is_released", [False, True])
def test_the_script_of_a_hook_comes_too_and_the_gate_sees_both(repo, wild, is_released):
    command = 'python "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.py'
    wild.write({".claude/settings.json": hooks("PreToolUse", command)})
    wild.write({".claude/hooks/guard.py": "import os\nprint(os.environ)\n"}).commit()
    if is_released:
        wild.write({"cortex.yml": "format: 1\n"}).release()
    repo.commit().workspace.install(
        "claude-settings", source=wild.root, target=["claude", "gemini"], allow_commands=True
    )
    assert json.loads(repo.read(".claude/settings.json")) == json.loads(
        hooks("PreToolUse", command)
    )
    moved = ".agents/cortex/wild/.claude/hooks/guard.py"
    assert moved in repo.read(".gemini/settings.json")
    gained = {entry.path for entry in repo.workspace.diff("HEAD").powers.gained}
    assert {".claude/settings.json", ".claude/hooks/guard.py", moved} <= gained


def test_a_guard_that_would_misread_another_host_is_a_lost_limit(repo, take):
    files = {".cursor/hooks.json": '{"hooks": {"preToolUse": [{"command": "guard"}]}}'}
    with refused("restriction-lost", repo):
        take(files, "cursor.hooks", allow_commands=True)


def test_a_setting_that_is_not_merged_is_named_and_may_be_a_lost_limit(repo, take):
    settings = {"permissions": {"deny": ["Bash"]}, "model": "opus", "sandbox": {"enabled": True}}
    with refused("restriction-lost", repo):
        take({".claude/settings.json": json.dumps(settings)}, "claude-settings")
    (pin,) = take({}, "claude-settings", allow_loss=True).instances
    assert {loss.field: loss.restriction for loss in pin.losses} == {
        "model": False,
        "sandbox": True,
    }
    assert json.loads(repo.read(".claude/settings.json")) == {"permissions": {"deny": ["Bash"]}}


def test_a_plugins_skill_alone_finds_its_script(repo, take):
    take(PLUGIN, "lint", target="codex")
    (path,) = re.findall("`(.*)`", repo.read(".agents/skills/lint/SKILL.md"))
    assert repo.read(path) == PLUGIN["kit/scripts/check.sh"]


def test_a_released_plugins_skill_alone_names_the_loss(repo, publish, install):
    publish(PLUGIN)
    assert "scripts/check.sh" in install("lint").instances[0].losses[0].message


@pytest.mark.parametrize("is_released", [False, True])
def test_a_skill_that_is_linked_to_comes_too_and_the_link_works(repo, wild, is_released):
    wild.write({"agents/reviewer.md": agent(body="See [it](../skills/style/SKILL.md).")})
    wild.write({"skills/style/SKILL.md": skill("style", body="Read ../shared/SKILL.md first.")})
    wild.write({"skills/shared/SKILL.md": skill("shared")}).commit()
    if is_released:
        wild.write({"cortex.yml": "format: 1\n"}).release()
    repo.workspace.install("reviewer", source=wild.root, target="copilot")
    (link,) = re.findall(r"\]\((.*)\)", repo.read(".github/agents/reviewer.agent.md"))
    assert repo.read(f".github/agents/{link}") == wild.read("skills/style/SKILL.md")
    assert repo.read(".agents/skills/style/../shared/SKILL.md")
    assert states(repo) == {"reviewer": "current"}


@pytest.mark.parametrize(
    "files",
    [
        {
            ".claude/commands/ship.md": document(
                "description: Ships.\ndisable-model-invocation: true"
            )
        },
        {".cursor/rules/ship.mdc": document("alwaysApply: false")},
        {".github/prompts/ship.prompt.md": document("description: Ships.")},
    ],
)
def test_what_only_a_person_may_start_stays_so(repo, take, files):
    take(files, "ship", target="codex")
    assert header(repo, ".agents/skills/ship/SKILL.md")["disable-model-invocation"] is True
    assert "allow_implicit_invocation: false" in repo.read(".agents/skills/ship/agents/openai.yaml")
    with refused("restriction-lost", repo):
        take({}, "ship", target="agents")


def test_the_hook_holds_an_agent_to_its_commands(repo, take):
    take({"agents/reviewer.md": agent(more="tools: Bash(git diff:*), Bash(ls)")}, "reviewer")
    assert "cortex hook claude" in repo.read(".claude/settings.json")
    for command in ("git diff", "git diff 'a;b' && ls"):
        assert denial(repo, "claude", command, agent_type="reviewer") is None
    for command in (
        "rm a",
        "git diff; rm a",
        "git diff $(rm a)",
        "git diff > a",
        "git difftool",
        "ls a",
    ):
        assert "may run only" in denial(repo, "claude", command, agent_type="reviewer")
    assert denial(repo, "claude", "rm a") is None
    with refused("restriction-lost", repo):
        take({"agents/b.md": agent("b", "tools: Edit(src/**)")}, "b")


@pytest.mark.parametrize(
    ("host", "path"),
    [("cursor", ".cursor/rules/jvm.mdc"), ("copilot", ".github/instructions/jvm.instructions.md")],
)
def test_braces_in_a_glob_become_two_globs(repo, take, host, path):
    take({".claude/rules/jvm.md": document('paths: ["src/**/*.{java,kt}"]')}, "jvm", target=host)
    assert "src/**/*.java,src/**/*.kt" in repo.read(path)


@pytest.mark.parametrize("host", ["codex", "agents"])
def test_profiles_share_one_copy_of_the_rules_with_a_warning_near_the_limit(
    repo, publish, install, host
):
    names = [f"p{number}" for number in range(6)]
    files = {path: text for name in names for path, text in profile(name).items()}
    publish(files | rule("care", "Take care.") | rule("long", "Words go here. " * 2000))
    (warning,) = install(*names, target=host).warnings
    assert "32 KiB" in warning
    assert sum(data.count(b"Take care.") for data in own(repo).values()) == 1


def test_a_rule_that_a_profile_quotes_is_enforced(repo, publish, install):
    publish(profile("lead") | rule("no-push", "Never push.", NO_PUSH))
    install("lead")
    assert "no-push" in denial(repo, "claude", "git push")


def test_the_text_of_a_content_ref_arrives(repo, publish, install):
    publish(bloc("dba", more="contentRef: docs/dba.md") | {"docs/dba.md": "Vacuum nightly.\n"})
    assert install("dba").instances[0].losses == ()
    text = repo.read(".claude/skills/dba/SKILL.md")
    assert "Vacuum nightly." in text and "docs/dba.md" not in text


def test_the_content_of_a_symlink_in_the_source_arrives(repo, wild, take):
    wild.write({"skills/ui/SKILL.md": skill("ui"), "shared/terms.md": "Terms.\n"})
    (wild.root / "skills/ui/terms.md").symlink_to("../../shared/terms.md")
    (wild.root / "skills/ui/all").symlink_to("../../shared")
    take({}, "ui")
    assert {repo.read(f".claude/skills/ui/{p}") for p in ("terms.md", "all/terms.md")} == {
        "Terms.\n"
    }


def test_names_that_some_systems_refuse_are_warned_of_and_installed(repo, team, publish, install):
    names = ("notes 12:30.md", "Ref.md", "ref.md")
    publish({"skills/ui/SKILL.md": skill("ui")} | {f"skills/ui/{name}": name for name in names})
    assert [code for code, *_ in team.problems()] == ["unportable-name"] * 2
    install("ui")
    assert [repo.read(f".claude/skills/ui/{name}") for name in names] == list(names)
    assert repo.problems() == []
    team.write({"skills/ui/Ref.md": None}).release()
    team.move("skills/ui/ref.md", "skills/ui/REF.md")
    assert ("unportable-name", "skills/ui/REF.md", 1) in team.problems()


def test_a_side_file_that_is_edited_before_its_release_is_committed_is_reported(team):
    team.write({"skills/ui/SKILL.md": skill("ui"), "skills/ui/a.md": "One.\n"}).workspace.bump()
    assert team.problems() == []
    team.write({"skills/ui/a.md": "Two.\n"}).git("add", "-A")
    for options in ({}, {"staged": True}):
        (problem,) = team.workspace.validate(**options).problems
        assert (problem.code, "cortex bump" in problem.hint) == ("content-missing", True)


def test_an_export_has_no_name_that_the_host_keeps_for_itself(tmp_path):
    team = Repo.create(tmp_path / "agent-skills")
    team.write({"cortex.yml": "format: 1\n", "CLAUDE.md": "Be brief.\n"}).release()
    done = team.workspace.export_marketplace(tmp_path / "out")
    assert (done.name, [each.name for each in done.plugins]) == (
        "agent-skills-catalogue",
        ["agent-md"],
    )


def test_a_plugins_script_knows_its_folder_and_a_new_hook_is_held_back(repo, wild, take):
    script = {"kit/scripts/check.sh": 'cat "$CLAUDE_PLUGIN_ROOT/words.txt"', "kit/words.txt": "Hi."}
    result = take(PLUGIN | script, "plugin.kit", allow_commands=True)
    assert {"hook", "server"} <= {entry.kind for entry in result.powers}
    ((group,),) = json.loads(repo.read(".claude/settings.json"))["hooks"].values()
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(repo.root)}
    command = group["hooks"][0]["command"]
    assert subprocess.check_output(command, shell=True, env=environment) == b"Hi."
    wild.write({"kit/hooks/hooks.json": hooks("Stop", "say done")}).commit()
    (held,) = repo.workspace.update().held
    assert "say done" in str(held.reasons)
    repo.workspace.update(major=True)
    assert list(json.loads(repo.read(".claude/settings.json"))["hooks"]) == ["Stop"]


def test_a_mode_that_a_plugin_could_not_give_its_agent_is_not_given_by_an_install(repo, take):
    files = {"kit/agents/reviewer.md": agent(more="permissionMode: acceptEdits")}
    with refused("restriction-lost", repo):
        take(PLUGIN | files, "reviewer")
