import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex import detect_change_type
from cortex.documents.document import Syntax, parse_document
from tests.support import skill

SETTINGS = ".claude/settings.json"
BLOCK = "<!-- cortex:begin a -->\nInstalled.\n<!-- cortex:end a -->\n"
SERVER = {"command": "npx", "args": ["db"]}


def servers(**named):
    return json.dumps({"mcpServers": named})


def hooks(*commands):
    handlers = [{"type": "command", "command": command} for command in commands]
    return {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}}


def permissions(**keys):
    return {"permissions": keys}


def test_each_is_adopted_under_an_id_of_its_own(repo):
    names = ("AGENTS.md", "api/AGENTS.md", "api/CLAUDE.md", ".github/copilot-instructions.md")
    repo.write({name: f"---\nRules of {name}: all.\n" for name in names})
    repo.write({".mcp.json": servers(db=SERVER), SETTINGS: json.dumps(hooks("lint"))})
    repo.write({"skills/deploy/SKILL.md": skill(), "skills/deploy/AGENTS.md": "A side file."})
    repo.write({"kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/.mcp.json": servers()})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert {atom.id: atom.dialect for atom in repo.workspace.list()} == {
        "agents-md": "agents-md",
        "api.agents-md": "agents-md",
        "api.claude-md": "agents-md",
        "copilot-instructions": "agents-md",
        "mcp-config": "mcp-config",
        "claude-settings": "claude-settings",
        "deploy": "skill",
        "plugin.kit": "claude-plugin",
    }
    assert repo.problems() == []
    for identifier, version in repo.release().items():
        assert len(set(repo.workspace.hash(identifier, f"{identifier}@{version}").values())) == 1


def test_cortexs_blocks_are_no_part_of_the_atom(repo):
    repo.write({"AGENTS.md": "One.\n\n[Two](gone.md).\n", "CLAUDE.md": f"{BLOCK}\n{BLOCK}"})
    assert repo.release() == {"agents-md": "1.0.0"}
    repo.write({"AGENTS.md": f"{BLOCK}One.\n\n{BLOCK}\n[Two](gone.md).\n\n{BLOCK}"})
    assert repo.release() == {}
    assert ("dead-link", "AGENTS.md", 10) in repo.problems()


def test_a_block_that_never_ends_hides_nothing(repo):
    repo.write({"AGENTS.md": "One.\n<!-- cortex:begin -->\nTwo.\n"})
    assert repo.problems() == [("stray-marker", "AGENTS.md", 2)]
    assert repo.workspace.hash() != repo.edit("AGENTS.md", "Two", "Three").workspace.hash()


@given(st.lists(st.sampled_from(["", " ", "Text", "<!-- cortex:begin", "<!-- cortex:end"])))
def test_the_text_that_a_record_keeps_reads_as_the_file_did(lines):
    document = parse_document("\n".join(lines), Syntax.INSTRUCTIONS)
    assert parse_document(document.text, Syntax.INSTRUCTIONS).body == document.body


def test_other_settings_are_neither_hashed_nor_recorded(repo):
    repo.write({SETTINGS: json.dumps({"env": {"KEY": "hunter2"}})})
    assert repo.workspace.list() == []
    repo.write({SETTINGS: json.dumps({"env": {"KEY": "hunter2"}, **permissions(deny=["Bash"])})})
    assert repo.release() == {"claude-settings": "1.0.0"}
    assert "hunter2" not in repo.read("catalogue/releases/claude-settings/1.0.0.json")
    assert repo.edit(SETTINGS, "hunter2", "other").release() == {}
    (change,) = repo.write({SETTINGS: "{}"}).workspace.diff().changes
    assert change.reasons[0].message == "no longer denies Bash"


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (permissions(), permissions(allow=["Bash"]), ["privilege-gained"]),
        (permissions(allow=["Bash"]), permissions(allow=["Bash(ls:*)"]), ["field-changed"]),
        (permissions(allow=["A", "B"]), permissions(allow=["B", "A"]), ["metadata-changed"]),
        (permissions(deny=["Read(.env)"]), permissions(), ["privilege-gained"]),
        (permissions(), permissions(deny=["Bash"]), ["capability-removed"]),
        (permissions(ask=["Bash"]), permissions(), ["privilege-gained"]),
        (permissions(ask=["Bash"]), permissions(deny=["Bash"]), ["capability-removed"]),
        (permissions(deny=["A"]), permissions(ask=["A"]), ["privilege-gained"]),
        (permissions(), permissions(defaultMode="acceptEdits"), ["privilege-gained"]),
        (permissions(), permissions(defaultMode="plan"), ["field-changed"]),
        (
            permissions(additionalDirectories=[".."]),
            permissions(additionalDirectories=["..", "../.."]),
            ["privilege-gained"],
        ),
        (permissions(disableBypassPermissionsMode="disable"), permissions(), ["privilege-gained"]),
        (hooks("a"), hooks("a", "b"), ["privilege-gained"]),
        (hooks("a", "b"), hooks("a"), ["privilege-gained", "capability-removed"]),
    ],
)
def test_a_change_to_the_settings_is_judged_by_what_it_grants(old, new, rules):
    reasons = detect_change_type(json.dumps(old), json.dumps(new), SETTINGS).reasons
    assert [reason.rule for reason in reasons] == rules


@pytest.mark.parametrize("after", [{"db": SERVER, "web": SERVER}, {"db": {"command": "sh"}}])
def test_a_new_or_changed_server_gains_privilege(after):
    change = detect_change_type(servers(db=SERVER), servers(**after), ".mcp.json")
    assert (change.level, [r.rule for r in change.reasons]) == ("major", ["privilege-gained"])


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        (SETTINGS, '{"permissions":\n{"deny": "Bash"}}', "invalid-value"),
        (SETTINGS, '{"permissions":\n{"denny": ["Bash"]}}', "misspelt-key"),
        (SETTINGS, '{\n"hooks": []}', "invalid-value"),
        (SETTINGS, '{"permissions":\n// note\n{}}', "invalid-json"),
        (".mcp.json", '{\n"servers": {}}', "misspelt-key"),
        (".mcp.json", '{"mcpServers":\n{"db": {}}}', "missing-field"),
        (".mcp.json", '{\n"mcpServers": null}', "invalid-value"),
    ],
)
def test_a_fault_is_named_with_its_line(repo, path, text, code):
    assert repo.write({path: text}).problems() == [(code, path, 2)]
