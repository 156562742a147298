"""Entries in the user's settings: how they are written, edited and taken out."""

import json
import shutil

import pytest

from tests.install.support import hooks, refused, states
from tests.support import skill

SETTINGS, SCRIPT = ".claude/settings.json", ".claude/hooks/guard.py"
GUARD = {SETTINGS: hooks("PreToolUse", f"python {SCRIPT}"), SCRIPT: "pass\n"}
MINE = {"type": "command", "command": "mine"}
EDITS = {
    "timeout": lambda group: group["hooks"][0].update(timeout=50),
    "matcher": lambda group: group.update(matcher="Bash|Edit"),
    "argument": lambda group: group["hooks"][0].update(command=f"python {SCRIPT} --strict"),
}


def servers(**definitions):
    return json.dumps({"mcpServers": definitions})


def edit_group(repo, edit):
    settings = json.loads(repo.read(SETTINGS))
    edit(settings["hooks"]["PreToolUse"][0])
    repo.write({SETTINGS: json.dumps(settings)})


def test_a_hook_of_the_users_in_the_same_group_stays_theirs(repo, wild, take):
    take(GUARD, "claude-settings", allow_commands=True)
    edit_group(repo, lambda group: group["hooks"].append(MINE))
    assert states(repo) == {"claude-settings": "current"}
    assert repo.workspace.install().plan == ()
    wild.edit(SETTINGS, "python", "python3").commit()
    repo.workspace.update(major=True)
    assert repo.read(SETTINGS).count(SCRIPT) == 1 and "python3" in repo.read(SETTINGS)
    repo.workspace.uninstall("claude-settings")
    assert json.loads(repo.read(SETTINGS)) == json.loads(hooks("PreToolUse", "mine"))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_hook_is_not_taken_for_missing(repo, wild, take, edit):
    take(GUARD, "claude-settings", allow_commands=True)
    edit_group(repo, EDITS[edit])
    (drift,) = repo.workspace.drift(offline=True).instances
    assert (drift.files, drift.missing) == ((SETTINGS,), ())
    assert repo.workspace.install().plan == ()
    wild.edit(SETTINGS, "python", "python3").commit()
    with refused("merge-conflict", repo):
        repo.workspace.update(major=True)
    repo.workspace.update(major=True, discard_edits=True)
    assert json.loads(repo.read(SETTINGS)) == json.loads(wild.read(SETTINGS))
    edit_group(repo, EDITS["timeout"])
    assert repo.workspace.uninstall("claude-settings").kept == (SETTINGS,)
    assert SCRIPT in repo.files()


def test_a_deleted_hook_is_not_mistaken_for_its_twin(repo, take):
    groups = [{"matcher": tool, "hooks": [MINE]} for tool in ("Edit", "Write")]
    files = {SETTINGS: json.dumps({"hooks": {"PreToolUse": groups}})}
    take(files, "claude-settings", allow_commands=True)
    repo.write({SETTINGS: json.dumps({"hooks": {"PreToolUse": groups[:1]}})}).workspace.install()
    assert json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"] == groups


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "own",
    [
        {SETTINGS: '{\r\n\t"hooks": {"Stop": []},\r\n\t"model": "x"\r\n}', ".mcp.json": "{ }"},
        {".mcp.json": '{"mcpServers":{}}', ".cursor/hooks.json": '{"version":1,"hooks":{}}\n'},
        {".cursor/hooks.json": '{"version": 1}', ".codex/config.toml": "", ".mcp.json": "\n"},
        {".cursor/hooks.json": '{"hooks": {\n}}', ".cursor/mcp.json": "{ // Soon\n}"},
        {".cursor/hooks.json": "{ // Soon\n}", ".codex/config.toml": "mcp_servers = {}\n"},
    ],
)
def test_uninstall_gives_the_same_bytes_back_in_any_clone(repo, take, own, order):
    repo.write(own)
    files = {".mcp.json": servers(a={"command": "a"}), SETTINGS: hooks("Stop", "a")}
    files |= {"p/.claude-plugin/plugin.json": '{"name": "p"}', "p/.mcp.json": servers(b=MINE)}
    files["p/hooks/hooks.json"] = hooks("Stop", "b")
    ids = ["claude-settings", "mcp-config", "plugin.p"]
    for each in ids:
        take(files, each, target=["claude", "cursor", "codex"], allow_commands=True)
    shutil.rmtree(repo.root / ".cortex", ignore_errors=True)
    for each in ids[::order]:
        repo.workspace.uninstall(each)
    left = {path: data.decode() for path, data in repo.files().items() if path[0] == "."}
    assert left == own


def test_no_copy_is_kept_of_a_private_file(repo, take, tmp_path, monkeypatch):
    (home := tmp_path / "person").mkdir()
    monkeypatch.setenv("HOME", str(home))
    text = '{\n  "primaryApiKey": "made-up",\n  "mcpServers": {}\n}\n'
    (home / ".claude.json").write_text(text)
    take({".mcp.json": servers(a={"url": "https://a.example"})}, "mcp-config", user=True)
    holders = [p.name for p in home.rglob("*") if p.is_file() and b"made-up" in p.read_bytes()]
    assert holders == [".claude.json"]
    repo.workspace.uninstall("mcp-config", user=True)
    assert (home / ".claude.json").read_text() == text
    (repo.write({".mcp.json": text}).root / ".mcp.json").chmod(0o600)
    repo.workspace.setup("claude")
    assert not list(repo.root.glob(".cortex/before-setup/*mcp*"))


@pytest.mark.parametrize(
    ("host", "path", "arguments"),
    [
        ("copilot", ".vscode/mcp.json", ["${workspaceFolder}/a", "${userHome}/b"]),
        ("claude", ".mcp.json", ["./a", "${HOME}/b"]),
        ("gemini", ".gemini/settings.json", ["./a", "${HOME}/b"]),
        ("opencode", "opencode.json", ["./a", "{env:HOME}/b"]),
    ],
)
def test_an_editors_variables_are_said_as_the_host_says_them(repo, take, host, path, arguments):
    server = {"command": "db", "args": ["${workspaceFolder}/a", "${userHome}/b"]}
    take({".cursor/mcp.json": servers(db=server)}, "cursor.mcp", target=host, allow_commands=True)
    assert all(json.dumps(each) in repo.read(path) for each in arguments)


@pytest.mark.parametrize("host", ["cursor", "copilot", "codex", "opencode"])
def test_a_default_that_replaces_its_variable_is_named(take, host):
    server = {"command": "db", "args": ["${CLAUDE_PROJECT_DIR}"], "env": {"MODE": "${MODE:-rw}"}}
    done = take({".mcp.json": servers(db=server)}, "mcp-config", target=host, allow_commands=True)
    (loss,) = done.instances[0].losses
    assert "MODE always has its default" in loss.message


@pytest.mark.parametrize(
    "wrong",
    [
        {"p/.mcp.json": servers(s={"command": "node", "env": ["A=1"]})},
        {"p/.mcp.json": servers(s={"command": "node", "env": {"A": None}})},
        {"p/.mcp.json": servers(s={"command": ["node"], "args": 1})},
        {"p/.mcp.json": servers(s={"command": "node", "tools": [None]})},
        {"p/hooks/hooks.json": hooks("Stop", ["say"])},
        {"p/hooks/hooks.json": '{"hooks": {"Stop": [{"command": "say", "args": 1}]}}'},
        {"p/hooks/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"hooks": []}]}]}}'},
    ],
)
def test_a_wrong_shape_stops_its_atom_alone(take, wrong):
    files = {"p/.claude-plugin/plugin.json": '{"name": "p"}', "skills/ok/SKILL.md": skill("ok")}
    files["p/s.js"] = "process.env.CLAUDE_PLUGIN_ROOT\n"
    done = take(files | wrong, all=True, target=["claude", "codex"], allow_commands=True)
    assert {each.id for each in done.instances} == {"ok"}
    assert {each.id for each in done.left_out} == {"plugin.p"}


@pytest.mark.parametrize(("matcher", "is_written"), [("compact", False), ("startup|clear", True)])
def test_a_matcher_of_starts_is_not_dropped_in_silence(repo, take, matcher, is_written):
    group = {"matcher": matcher, "hooks": [MINE]}
    files = {SETTINGS: json.dumps({"hooks": {"SessionStart": [group], "Stop": [MINE]}})}
    (pin,) = take(files, "claude-settings", target="codex", allow_commands=True).instances
    assert matcher in pin.losses[0].message
    assert ("SessionStart" in repo.read(".codex/hooks.json")) == is_written
