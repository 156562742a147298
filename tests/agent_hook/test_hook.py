import contextlib
import io
import json
import re
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from cortex.agent_hook.answer import answer
from cortex.server.operations import SETS
from tests.governance.rules import PATH, pack, rule
from tests.support import Repo, document

PUSH = {"command": "git push --force"}


@pytest.fixture(autouse=True)
def _no_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def event(repo, tool, given, name="PreToolUse", **more):
    fields = {"session_id": "one", "cwd": str(repo.root), "hook_event_name": name}
    return json.dumps(fields | {"tool_name": tool, "tool_input": given} | more)


def ask(repo, *arguments, **more):
    said = answer(io.BytesIO(event(repo, *arguments, **more).encode()), repo.root)
    assert said.trouble is None
    return said


def touch(repo, path="src/db.py", tool="Read", **more):
    return ask(repo, tool, {"file_path": str(repo.root / path)}, **more)


def store(repo, content, *files):
    repo.clock.advance(minutes=1)
    return repo.workspace.knowledge.store(content, title=content, files=files)


def test_a_pack_from_another_repository_denies_a_call(repo, tmp_path):
    team = Repo.create(tmp_path / "team").write({"cortex.yml": "format: 1\n"})
    team.write(rule() | pack("safety", "no-force")).release()
    repo.workspace.install("safety", target="claude", source=team.root)
    shutil.rmtree(team.root)
    done = repo.run("hook", "claude", stdin=event(repo, "Bash", PUSH))
    said = json.loads(done.stdout)["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    assert "no-force" in said["permissionDecisionReason"]
    assert repo.run("hook", "claude", stdin=event(repo, "Bash", {"command": "ls"})).stdout == ""


def test_a_rule_sees_the_subagent(repo):
    repo.write(rule(deny='profile == "reviewer" && tool.name == "Edit"'))
    assert touch(repo, tool="Edit", agent_type="reviewer").denial
    assert touch(repo, tool="Edit", agent_type="team-plugin:reviewer").denial
    assert not touch(repo, tool="Edit").denial


def test_rules_follow_the_agent_out_of_the_workspace(repo, tmp_path, monkeypatch):
    repo.write(rule() | {"src/a": ""}).commit()
    assert ask(repo, "Bash", PUSH, cwd=str(repo.root / "src")).denial
    assert not ask(repo, "Bash", PUSH, cwd=str(tmp_path)).denial
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.write({"cortex.yml": None, PATH: None})
    assert ask(repo, "Bash", PUSH, cwd=str(tmp_path)).denial


@pytest.mark.parametrize(
    "broken", [rule(deny="tool.name =="), {PATH: "---\nid: ["}, {"cortex.yml": "gate: ["}]
)
def test_broken_rules_deny_all_but_their_repair(repo, broken):
    (path,) = broken
    repo.write({"cortex.yml": "format: 1\ngate: true\n"} | broken)
    assert path in ask(repo, "Bash", {"command": "ls"}).denial
    assert touch(repo, "catalogue/governance/../../src/db.py", "Edit").denial
    assert ask(repo, "Bash", {"command": "cortex validate; ls"}).denial
    assert not touch(repo, path).denial
    assert not touch(repo, path, "Edit").denial
    assert not ask(repo, "Bash", {"command": "cortex validate"}).denial
    assert not ask(repo, "Bash", {"command": f"git restore {path}"}).denial


def test_a_broken_rule_does_not_lift_a_sound_one(repo):
    repo.write(rule(deny="tool.name ==") | rule("no-edits", 'tool.name == "Edit"'))
    assert "no-edits" in touch(repo, PATH, "Edit").denial


def test_no_mistake_exits_with_2_or_lets_a_call_through(repo):
    call = event(repo.write(rule()), "Bash", PUSH)
    for arguments in (["hook"], ["hook", "nobody"], ["-C", "missing", "hook", "claude"]):
        repo.run(*arguments, stdin=call, status=1)
    assert "deny" in repo.run("hook", "claude", "--later", stdin=call).stdout
    assert "deny" in repo.run("hook", "claude", stdin=call[:-1]).stdout
    assert repo.run("hook", "claude", stdin="").stdout == ""
    repo.run("hooks", "nothing", status=2)


def test_the_gate_opens_once_both_searches_have_run(repo):
    repo.workspace.setup("claude", gate=True)
    assert not touch(repo).denial
    ask(repo, "mcp__cortex__cortex_knowledge_search", {}, "PostToolUse")
    ask(repo, "mcp__cortex__cortex_memory_search", {})
    for command in ("echo 'a; cortex memory search x'", "cortex memory search --help"):
        ask(repo, "Bash", {"command": command}, "PostToolUse")
    denial = touch(repo, tool="Write").denial
    assert ("cortex_memory_search" in denial, "knowledge" in denial) == (True, False)
    ask(repo, "Bash", {"command": 'cd . && uv run cortex memory search "a b"'}, "PostToolUse")
    assert not touch(repo, tool="Edit").denial
    assert not touch(repo, tool="Edit", agent_id="a1").denial
    assert "cortex_knowledge_search" in touch(repo, tool="Edit", session_id="two").denial


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("A=1 B=$(pwd) .venv/bin/cortex -C . memory search pool", True),
        ("found=$(python -m cortex memory search 'a;b')", True),
        ("cd src\n\n  cortex memory search pool | head", True),
        ('echo "a \\\n; cortex memory search pool"', False),
        ("echo cortex memory search pool", False),
        ("echo $(date) cortex memory search pool", False),
        ("PATH=$(pwd)/bin:$PATH cortex memory search $(cat query)", True),
        ("$(poetry env info -p)/bin/cortex memory search pool", True),
        (".venv\\Scripts\\cortex.exe memory search pool", True),
        ('# A 5" disk\ncortex memory search pool', True),
        ('echo \\" ; cortex memory search "a b"', True),
        ("uv run \\\n  cortex memory search pool", True),
        ("cortex memory search; ls", False),
    ],
)
def test_the_gate_counts_a_search_that_a_shell_would_run(repo, command, counts):
    repo.workspace.setup("claude", gate=True)
    ask(repo, "Bash", {"command": command}, "PostToolUse")
    assert ("cortex_memory_search" not in touch(repo, tool="Edit").denial) == counts


def test_the_gate_and_the_commands_know_the_servers_real_tools(repo):
    repo.workspace.setup("claude", gate=True)
    tools = {each.name for operations in SETS.values() for each in operations}
    assert {"cortex_atom_propose", "search_memory"} <= tools
    proposal = "mcp__cortex__cortex_atom_propose"
    texts = [repo.read(f".claude/commands/{name}.md") for name in ("cs", "ce")]
    for text in (*texts, ask(repo, proposal, {}).denial):
        assert set() < set(re.findall(r"cortex_\w+", text)) <= tools
    matcher = json.loads(repo.read(".claude/settings.json"))["hooks"]["PostToolUse"][0]["matcher"]
    for tool in (
        "cortex__cortex_knowledge_search",
        "other__search_memory",
        "cortex__search_memory",
    ):
        assert ask(repo, proposal, {}).denial
        assert re.fullmatch(matcher, f"mcp__{tool}")
        ask(repo, f"mcp__{tool}", {}, "PostToolUse")
    assert not ask(repo, proposal, {}).denial


def test_the_nearest_three_notes_show_once_for_each_conversation_and_agent(repo, monkeypatch):
    for number, place in enumerate(["src/db.py", "src/", "src/db.py", "src/db.py", "src/ui.py"]):
        store(repo, f"Lesson {number}", place)
    shown = touch(repo).context
    assert [n for n in range(5) if f"Lesson {n}" in shown] == [0, 2, 3]
    assert touch(repo, tool="Edit").context is None
    assert touch(repo, agent_type="reviewer").context == shown
    assert touch(repo, session_id="../two").context == shown
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: touch(repo, session_id="busy").context, range(4))
        assert list(filter(None, answers)) == [shown]
    monkeypatch.setenv("CORTEX_NOTES", "off")
    assert touch(repo, session_id="three").context is None


def test_windows_paths_find_their_notes(repo):
    store(repo, "Mind the pool", "src/db.py")
    assert ask(repo, "Read", {"file_path": r"c:\Shop\src\db.py"}, cwd=r"C:\shop").context
    path = str(repo.root / "src/db.py").replace("/", "\\")
    assert ask(repo, "Read", {"file_path": path}, session_id="two").context


@pytest.mark.parametrize(
    ("tool", "given", "response"),
    [
        ("Grep", {}, {"mode": "content", "content": "src/db.py:3:pool = 1"}),
        ("Glob", {}, {"filenames": ["src/db.py"]}),
        ("Bash", {"command": "rg pool"}, {"stdout": "./src/db.py:pool = 1\n"}),
    ],
)
def test_a_code_search_brings_the_notes_of_what_it_names(repo, tool, given, response):
    store(repo, "Mind the pool", "src/db.py")
    assert "Mind the pool" in ask(repo, tool, given, "PostToolUse", tool_response=response).context
    assert touch(repo).context is None


def test_notes_follow_their_files(repo):
    repo.clock.now = datetime(2020, 1, 1, tzinfo=UTC)
    first = store(repo, "Mind the pool", "src/db.py")
    assert touch(repo).context
    hand = "projects/default/notes/team/hand.md"
    repo.write({hand: document("files: [src/ui.py]", "By hand")})
    assert "By hand" in touch(repo, "src/ui.py").context
    repo.edit(hand, "ui.py", "db.py").workspace.knowledge.deprecate(first.id)
    shown = touch(repo, session_id="two").context
    assert ("By hand" in shown, "pool" in shown) == (True, False)
    repo.edit(hand, "db.py", "api.py")
    assert "By hand" in touch(repo, "src/api.py").context


def test_damaged_tables_start_afresh(repo):
    store(repo, "Mind the pool", "src/db.py")
    shown = touch(repo).context
    for file in (repo.root / ".cortex/hook").iterdir():
        file.write_bytes(b"not a database" * 100)
    assert touch(repo).context == shown
    for number, damage in enumerate(["DROP TABLE places", "UPDATE folders SET marks = x'00'"]):
        (file,) = (repo.root / ".cortex/hook").glob("notes-*")
        with contextlib.closing(sqlite3.connect(file)) as table:
            table.executescript(damage)
        assert touch(repo, session_id=str(number)).context == shown


def test_notes_never_block(repo):
    store(repo, "Mind the pool", "src/db.py")
    repo.write({".cortex/hook": "in the way"})
    said = answer(io.BytesIO(event(repo, "Read", {"file_path": "src/db.py"}).encode()), repo.root)
    assert (said.denial, bool(said.trouble)) == (None, True)


def test_the_start_gives_the_brief(repo):
    assert "/cs" in ask(repo, "", {}, "SessionStart").context
    sessions = repo.workspace.sessions
    sessions.end(sessions.start("builder").id, "Moved retries; next: the toggle")
    assert "next: the toggle" in ask(repo, "", {}, "SessionStart").context
    shutil.rmtree(repo.root / ".cortex")
    repo.write({".cortex": "nothing can be kept"})
    assert "next: the toggle" in ask(repo, "", {}, "SessionStart").context


def test_a_warm_hook_imports_nothing_heavy(repo):
    repo.write(rule() | {"cortex.yml": "format: 1\ngate: false\n"})
    store(repo, "Mind the pool", "src/db.py")
    time.sleep(0.05)
    touch(repo.commit(), tool="Edit", session_id="warm")
    call = event(repo, "Edit", {"file_path": "src/db.py"})
    done = repo.run("hook", "claude", stdin=call, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Mind the pool" in done.stdout
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in modules
    assert not modules & {"git", "yaml", "numpy", "jsonschema", "cortex.context.context"}
