import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex import Refusal
from cortex.hosts.registry import HOSTS

SETTINGS = ".claude/settings.json"
OWN = {
    "permissions": {"deny": ["Bash(rm:*)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "é"}]}]},
}


def test_what_setup_writes_is_a_sound_part_of_the_catalogue(repo):
    assert "Wrote .mcp.json" in repo.run("setup", "claude", "--gate").stdout
    assert json.loads(repo.read(".mcp.json"))["mcpServers"]["cortex"]["args"] == ["mcp"]
    assert repo.problems() == []
    assert set(repo.release()) == {"mcp-config", "claude-settings", "cs", "ce"}
    assert repo.json("setup", "claude", "--gate")["plan"] == []


@pytest.mark.parametrize(
    "files",
    [
        {},
        {SETTINGS: json.dumps(OWN), ".mcp.json": '{"mcpServers":{"db":{"command":"db"}}}'},
        {SETTINGS: json.dumps(OWN, indent="\t").replace("\n", "\r\n").encode("utf-8-sig")},
        {SETTINGS: json.dumps(OWN, indent=4, ensure_ascii=False).encode("utf-16")},
        {SETTINGS: '{"hooks": {"PreToolUse": [ ]}}', ".mcp.json": "{}"},
        {SETTINGS: "", "cortex.yml": "format: 1"},
        {"cortex.yml": "gate: false # for now\r\nformat: 1\r\n"},
        {"cortex.yml": "format: 1\ngate: true\n", ".claude/commands/cs.md": "Mine."},
    ],
)
def test_undo_gives_the_same_bytes_back(repo, files):
    before = repo.write(files).files()
    assert repo.workspace.setup("claude", gate=True, dry_run=True).plan
    assert repo.files() == before
    repo.workspace.setup("claude", gate=True)
    assert len(json.loads(repo.files()[SETTINGS])["hooks"]) == 3
    assert b"gate: true" in repo.files()["cortex.yml"]
    assert repo.workspace.setup("claude", gate=True).plan == ()
    repo.workspace.setup("claude", undo=True)
    assert repo.files() == before


def test_undo_keeps_what_was_added_since(repo):
    repo.write({SETTINGS: json.dumps(OWN, indent=2)}).workspace.setup("claude")
    merged = json.loads(repo.read(SETTINGS))
    assert merged["hooks"]["PreToolUse"][0] == OWN["hooks"]["PreToolUse"][0]
    repo.write({SETTINGS: json.dumps(merged | {"model": "opus"})})
    repo.workspace.setup("claude", undo=True)
    assert json.loads(repo.read(SETTINGS)) == OWN | {"model": "opus"}


def test_a_hook_that_runs_cortex_without_a_shell_is_not_added_twice(repo):
    own = {"hooks": [{"type": "command", "command": "cortex", "args": ["hook", "claude"]}]}
    repo.write({SETTINGS: json.dumps({"hooks": {"PreToolUse": [own]}})}).workspace.setup("claude")
    assert json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"] == [own]


def test_a_server_of_the_same_name_is_the_users(repo):
    own = '{"mcpServers": {"cortex": {"command": "uvx"}}}'
    notices = repo.write({".cursor/mcp.json": own}).workspace.setup("cursor").notices
    assert "your own version" in notices[0]
    repo.workspace.setup("cursor", undo=True)
    assert repo.read(".cursor/mcp.json") == own


@pytest.mark.parametrize("comma", ["", ","])
def test_comments_in_vs_codes_file_stay_where_they_are(repo, comma):
    line = f'    "db": {{"url": "http://db/*x*/"}}{comma} // ours'
    text = f'{{\n  // Servers\n  "servers": {{\n{line}\n  }}\n}}\n'
    repo.write({".vscode/mcp.json": text}).workspace.setup("copilot")
    assert '}, // ours\n    "cortex": {\n      "type": "stdio"' in repo.read(".vscode/mcp.json")
    repo.workspace.setup("copilot", undo=True)
    assert repo.read(".vscode/mcp.json") == text


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": null}'])
def test_a_faulty_file_stops_everything(repo, text):
    before = repo.write({SETTINGS: text}).files()
    with pytest.raises(Refusal, match=f"{SETTINGS}:1"):
        repo.workspace.setup("claude")
    assert repo.files() == before


def test_conflict_markers_are_named(repo):
    repo.write({".mcp.json": '{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> main\n}\n'})
    with pytest.raises(Refusal, match=r"\.mcp\.json:2: a merge conflict"):
        repo.workspace.setup("claude")


def test_undoing_through_a_linked_folder_leaves_no_empty_file(repo):
    (repo.root / "real").mkdir()
    (repo.root / ".claude").symlink_to("real")
    repo.run("setup", "claude")
    assert (repo.root / "real/settings.json").is_file()
    repo.run("setup", "claude", "--undo")
    assert [path for path in (repo.root / "real").rglob("*") if path.is_file()] == []


def test_a_shared_file_stays_a_symlink(repo):
    repo.write({"servers.json": "{}"})
    (repo.root / ".mcp.json").symlink_to("servers.json")
    repo.workspace.setup("claude")
    assert "cortex" in repo.read("servers.json")


WORDS = st.text('ab"\\/,{}[]*: ', max_size=5)
VALUES = st.recursive(WORDS, lambda v: st.lists(v) | st.dictionaries(WORDS, v), max_leaves=5)


@given(st.dictionaries(WORDS, VALUES, min_size=1), st.sampled_from([None, 0, 2, "\t"]))
def test_adding_and_removing_a_server_changes_nothing_else(servers, indent):
    edit, text = HOSTS["copilot"].setup.edits[0], json.dumps({"servers": servers}, indent=indent)
    assert json.loads(edit.add(text)) == {"servers": servers | {"cortex": edit.value}}
    assert edit.remove(edit.add(text)) == text
