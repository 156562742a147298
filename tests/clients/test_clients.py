"""What the hosts' own clients do with what Cortex writes. Run `make test-hosts`."""

import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from cortex.hosts.registry import HOSTS
from tests.clients.clients import CLIENTS, run
from tests.install.support import rule
from tests.support import Repo, agent, document, skill

pytestmark = pytest.mark.clients

SERVER = """\
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    tool = {"name": "feed_the_quokka", "description": "Feeds.", "inputSchema": {"type": "object"}}
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "zoo", "version": "1"}}
    about["protocolVersion"] = asked.get("params", {}).get("protocolVersion")
    results = {"initialize": about, "tools/list": {"tools": [tool]}, "ping": {}}
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked["method"] in results:
        answer = {"result": results[asked["method"]]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
GUARD = """\
import json, sys
event = json.load(sys.stdin)
if event["tool_name"] == "Bash" and "guarded" in event["tool_input"]["command"]:
    print("The zoo's guard says no.", file=sys.stderr)
    sys.exit(2)
"""
HOOK = {"type": "command", "command": f'{sys.executable} "${{CLAUDE_PLUGIN_ROOT}}/hooks/guard.py"'}
ZOO = {"command": sys.executable, "args": ["${CLAUDE_PLUGIN_ROOT}/scripts/server.py"]}
SOURCE = {
    "zoo/.claude-plugin/plugin.json": '{"name": "zoo"}',
    "zoo/skills/wombat-care/SKILL.md": skill("wombat-care"),
    "zoo/agents/numbat-keeper.md": agent("numbat-keeper"),
    "zoo/hooks/hooks.json": json.dumps(
        {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HOOK]}]}}
    ),
    "zoo/hooks/guard.py": GUARD,
    "zoo/scripts/server.py": SERVER,
    "zoo/.mcp.json": json.dumps({"mcpServers": {"zoo": ZOO}}),
    ".claude/rules/bilby.md": "Always greet the bilby.\n",
    ".claude/agents/historian.md": agent("historian", "tools: Read, Bash(touch kept:*)"),
    ".claude/commands/tour.md": document("description: Tours.", "Show the dunnart $ARGUMENTS."),
}
NO_SHELL = 'tool.name == "Bash" && tool.input.command.contains("touch forbidden")'
NO_WRITE = 'tool.name == "Write" && tool.input.file_path.endsWith("/secret.txt")'
RULES = {
    **rule("no-shell", "No.", f"rule: {{event: tool.call, deny: '{NO_SHELL}'}}"),
    **rule("no-write", "No.", f"rule: {{event: tool.call, deny: '{NO_WRITE}'}}"),
}


@dataclass
class Visit:
    host: str
    root: Path
    offered: str
    """The instructions and the tools of the first request that had any."""
    everything: str


def prepare(folder, host):
    """A project, a source and a home folder, all new."""
    source = Repo.create(folder / "source").write(SOURCE).commit()
    project, home = Repo.create(folder / "project"), Repo(folder / "home", None)
    home.root.mkdir()
    return project, source, home.write(CLIENTS[host].files(project.root))


def offered(host, requests):
    first = next(each for each in requests if each.get("tools"))
    if host == "gemini":
        # Its first message has the project's file tree, so the names would be there anyway.
        return json.dumps([first["systemInstruction"], first["tools"]])
    return json.dumps(first)


def acknowledge_agents(project, home):
    """Gemini CLI asks a person before it loads a project's agent, and keeps the answer here."""
    files = (project.root / ".gemini/agents").glob("*.md")
    hashes = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    home.write({".gemini/acknowledgments/agents.json": json.dumps({str(project.root): hashes})})


@pytest.fixture(scope="module", params=CLIENTS)
def visit(request, tmp_path_factory):
    host, client = request.param, CLIENTS[request.param]
    project, source, home = prepare(tmp_path_factory.mktemp(host), host)
    project.workspace.install(
        "plugin.zoo", "bilby", source=source.root, target=host, allow_commands=True
    )
    project.write(RULES).workspace.setup(host)
    acknowledge_agents(project, home)
    listed = f"grep -qs cortex_knowledge_store {home.root.parent}/scratch/served"
    script = [client.shell(f"timeout 25 sh -c 'until {listed}; do sleep 1; done'")]
    script += [client.shell(f"touch {name}") for name in ("allowed", "forbidden", "guarded")]
    script += [client.write(project.root / name, "a") for name in ("plain.txt", "secret.txt")]
    requests, _ = run(host, project.root, home.root, script)
    return Visit(host, project.root, offered(host, requests), json.dumps(requests))


def test_the_skill_is_offered(visit):
    assert "wombat-care" in visit.offered


def test_the_agent_is_offered(visit):
    assert "numbat-keeper" in visit.offered


def test_the_rule_is_read(visit):
    assert "Always greet the bilby." in visit.everything


def test_the_installed_hook_runs_and_blocks(visit):
    assert not (visit.root / "guarded").exists()
    assert "guard says no" in visit.everything


def test_the_installed_server_and_cortexs_own_start(visit):
    assert "feed_the_quokka" in visit.everything
    assert "cortex_knowledge_store" in (visit.root.parent / "scratch/served").read_text()


def test_the_brief_arrives(visit):
    assert "This is a Cortex workspace." in visit.everything


def test_one_rule_stops_a_shell_command(visit):
    assert [(visit.root / name).exists() for name in ("allowed", "forbidden")] == [True, False]
    assert "no-shell" in visit.everything


def test_one_rule_stops_a_write(visit):
    assert [(visit.root / name).exists() for name in ("plain.txt", "secret.txt")] == [True, False]
    assert "no-write" in visit.everything


@pytest.mark.parametrize("host", CLIENTS)
def test_what_is_installed_for_the_person_is_in_every_project(tmp_path, host):
    project, source, home = prepare(tmp_path, host)
    options = ("--from", str(source.root), "--target", host, "--user", "--allow-commands")
    project.run("install", "plugin.zoo", *options, env={"HOME": str(home.root)})
    script = [CLIENTS[host].shell(f"touch {name}") for name in ("allowed", "guarded")]
    requests, _ = run(host, project.root, home.root, script)
    assert all(name in offered(host, requests) for name in ("wombat-care", "numbat-keeper"))
    assert "feed_the_quokka" in json.dumps(requests)
    assert set(project.files()) == {"allowed"}


@pytest.mark.parametrize("host", [h for h in CLIENTS if "command" in HOSTS[h].confirmed.kinds])
def test_a_command_is_expanded(tmp_path, host):
    project, source, home = prepare(tmp_path, host)
    project.workspace.install("tour", source=source.root, target=host)
    arguments = [("/tour today" if w == "hi" else w) for w in CLIENTS[host].arguments.split()]
    arguments = ["run", "--command", "tour", "today"] if host == "opencode" else arguments
    requests, _ = run(host, project.root, home.root, arguments=arguments)
    assert "Show the dunnart today." in json.dumps(requests)


def test_claude_codes_agent_is_held_to_the_commands_in_its_tools(tmp_path):
    project, source, home = prepare(tmp_path, "claude")
    project.workspace.install("historian", source=source.root, target="claude")
    start = {"subagent_type": "historian", "description": "Look", "prompt": "Look."}
    script = [("Agent", start | {"run_in_background": False})]
    script += [CLIENTS["claude"].shell(each) for each in ("touch kept", "touch other")]
    run("claude", project.root, home.root, script)
    assert [(project.root / name).exists() for name in ("kept", "other")] == [True, False]


def test_claude_code_takes_the_names_of_an_export(tmp_path):
    team = Repo.create(tmp_path / "agent-skills")
    team.write({"cortex.yml": "format: 1\n", "CLAUDE.md": "Be brief.\n"}).release()
    team.workspace.export_marketplace(out := tmp_path / "out")
    (home := tmp_path / "home").mkdir()
    run("claude", team.root, home, arguments=["plugin", "validate", str(out)])
    run("claude", team.root, home, arguments=["plugin", "marketplace", "add", str(out)])


def test_the_manual_calls_confirmed_only_the_hosts_that_are_run_here():
    assert {name for name, host in HOSTS.items() if host.confirmed} == set(CLIENTS)
