"""Each host's agents, commands and plugins, read in that host's own dialect."""

import json

import pytest

from tests.powers.support import guard, reviewed, texts
from tests.support import agent, bloc, document, profile, skill

CODEX = 'name = "r"\ndescription = "Reviews."\ndeveloper_instructions = "Read it."\n'
PLUGIN = {"name": "kit", "version": "1.0.0"}
HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./hi.sh"}]}]}}


@pytest.mark.parametrize(
    ("path", "text", "dialect"),
    [
        (".gemini/agents/r.md", agent(more="tools: [read_file]\nmax_turns: 3"), "gemini-agent"),
        (
            ".opencode/agents/r.md",
            agent(more="mode: subagent\ntools: {bash: false}"),
            "opencode-agent",
        ),
        (".opencode/agent/r.md", document("description: Reviews."), "opencode-agent"),
        (".cursor/agents/r.md", agent(more="readonly: true"), "cursor-agent"),
        (".codex/agents/r.toml", CODEX, "codex-agent"),
        (".gemini/commands/git/r.toml", 'prompt = "Review {{args}}."', "gemini-command"),
        (".opencode/commands/r.md", "Review $ARGUMENTS.", "opencode-command"),
        (".cursor/commands/r.md", "Review it.", "cursor-command"),
        (".cursor/hooks.json", HOOKS, "cursor-hooks"),
        ("hooks/greet/hooks.json", HOOKS, "hooks"),
        (".vscode/mcp.json", '{"servers": {"a": {"url": "u"}}} // Ours', "copilot-servers"),
        ("GEMINI.md", "Be brief.", "agents-md"),
        (".cursorrules", "Be brief.", "agents-md"),
        (".claude/agents/README.md", agent(), "claude-agent"),
    ],
)
def test_a_file_is_in_its_hosts_dialect_and_can_be_released(repo, path, text, dialect):
    (identifier,) = repo.write(texts({path: text})).release()
    assert repo.problems() == []
    assert repo.workspace.show(f"{identifier}@1.0.0").dialect == dialect


@pytest.mark.parametrize(
    "files",
    [
        {".claude/agents/README.md": "# Our agents"},
        {"src/plugin.json": {"id": "panel"}, "src/panel.ts": ""},
        {"tools/commands/run.toml": 'prompt = "Go?"'},
        {".cursor/mcp.json": {"mcpServers": {}}},
    ],
)
def test_a_file_that_no_host_loads_is_no_atom(repo, files):
    assert repo.write(texts(files)).workspace.list() == []


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        (".codex/agents/r.toml", f'{CODEX}sandbox_mode = "workspace-write"', CODEX, "sandbox_mode"),
        (".codex/agents/r.toml", CODEX, f'{CODEX}[mcp_servers.db]\ncommand = "db"', "db: db"),
        (".gemini/agents/r.md", agent(more="tools: [read_file]"), agent(), "*"),
        (
            ".gemini/agents/r.md",
            agent(more="max_turns: 3"),
            agent(more="max_turns: 30"),
            "max_turns",
        ),
        (".cursor/agents/r.md", agent(more="readonly: true"), agent(), "writing"),
        (".opencode/agents/r.md", agent(more="tools: {bash: false}"), agent(), "bash"),
        (
            ".opencode/agents/r.md",
            agent(more="permission: {bash: {'*': allow, 'rm *': deny}}"),
            agent(more="permission: {bash: {'rm *': deny, '*': allow}}"),
            "bash",
        ),
        (".github/agents/r.agent.md", agent(more="agents: []"), agent(more="agents: ['*']"), "*"),
        (
            ".github/agents/r.md",
            agent(),
            agent(more="handoffs: [{agent: ship, send: true}]"),
            "ship",
        ),
        (".claude/agents/r.md", agent(more="maxTurns: 5"), agent(), "5 turns"),
        (".claude/agents/r.md", agent(more="tools:"), agent(), "*"),
        (".claude/agents/r.md", agent(more="tools:"), agent(more="tools: Bash, Write"), "Bash"),
        (
            ".claude/agents/r.md",
            agent(more=f"hooks: {json.dumps(guard()['hooks'])}"),
            agent(),
            "guard.sh",
        ),
        ("skills/deploy/SKILL.md", skill(more="paths: [ops/**]"), skill(), "paths"),
    ],
)
def test_a_gain_is_named_once_and_is_major(path, old, new, named):
    found = reviewed({path: old}, {path: new})
    subjects = [entry.subject for entry in found.powers.gained]
    assert [subject for subject in subjects if named in subject]
    assert len(subjects) == len(set(subjects))
    assert ([change.level for change in found.changes], found.files) == (["major"], ())


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".codex/agents/r.toml", CODEX, f"{CODEX}newest = true"),
        (".gemini/agents/r.md", agent(), agent(more="permissionMode: auto")),
    ],
)
def test_an_unknown_key_in_an_agent_that_takes_settings_is_unread(path, old, new):
    assert [entry.path for entry in reviewed({path: old}, {path: new}).powers.unread] == [path]


def test_the_text_of_a_toml_agent_is_classified_as_prose():
    path = ".codex/agents/r.toml"
    old, new = (CODEX.replace("Read it.", text) for text in ("Never push.", "Always push."))
    (change,) = reviewed({path: old}, {path: new}).changes
    assert change.reasons[0].rule == "obligation-changed"


def test_a_shell_is_one_kind_whatever_its_name(repo):
    files = {
        ".claude/agents/a.md": agent("a", "tools: Bash(git log:*)"),
        ".github/agents/b.agent.md": agent("b", "tools: [execute/runInTerminal]"),
        ".gemini/agents/c.md": agent("c", "tools: [run_shell_command]"),
        ".opencode/agents/d.md": agent("d", "permission: {'*': deny, bash: allow}"),
        ".cursor/agents/e.md": agent("e"),
        ".claude/agents/f.md": agent("f", "disallowedTools: Bash(*)"),
        ".opencode/agents/g.md": agent("g", "tools: {bash: false}"),
        ".github/agents/h.agent.md": agent("h", "tools: [execute/getTerminalOutput]"),
    }
    shells = {p.atom: p for p in repo.write(files).workspace.powers().powers if p.kind == "shell"}
    assert sorted(shells) == list("abcde")
    assert shells["a"].sentence.text().endswith("which its host takes for all of `Bash`.")


def test_another_name_for_the_same_shell_gains_nothing():
    path = ".github/agents/a.agent.md"
    old, new = (agent(more=f"tools: [{name}]") for name in ("runCommands", "execute/runInTerminal"))
    assert reviewed({path: old}, {path: new}).powers.gained == []


def test_bounds_that_the_host_ignores_are_no_narrowing():
    old, new = (agent(more=f"tools: {tools}") for tools in ("Bash", "Bash(git diff:*)"))
    assert reviewed({"agents/r.md": old}, {"agents/r.md": new}).powers.narrowed == []


def test_a_variant_that_drops_its_parents_only_tools_has_them_all():
    files = bloc("reading", "tool", "tools: [Read]") | bloc("style", "expertise")
    files |= profile("parent", "equipeDe: [reading]") | profile("child", "derivedFrom: parent")
    found = reviewed(files, profile("child", "derivedFrom: parent\nequipeDe: [style]"))
    assert [(entry.atom, entry.subject) for entry in found.powers.gained] == [("child", "*")]


@pytest.mark.parametrize(
    ("manifest", "member", "text", "hooks"),
    [
        ("plugin.json", "agents/r.agent.md", agent(), "hooks.json"),
        (".github/plugin/plugin.json", "agents/r.md", agent(), "hooks.json"),
        (".codex-plugin/plugin.json", "skills/deploy/SKILL.md", skill(), "hooks/hooks.json"),
        (".cursor-plugin/plugin.json", "rules/r.mdc", "Be brief.", "hooks/hooks.json"),
        ("gemini-extension.json", "commands/r.toml", 'prompt = "Go."', "hooks/hooks.json"),
    ],
)
@pytest.mark.parametrize("top", ["", "plugins/kit/"])
def test_every_hosts_plugin_is_a_composite(repo, top, manifest, member, text, hooks):
    (other,) = repo.write(texts({top + manifest: PLUGIN, top + member: text})).release().keys() - {
        "plugin.kit"
    }
    assert list(repo.workspace.show("plugin.kit").uses) == [other]
    repo.write(texts({top + hooks: HOOKS}))
    assert [(e.atom, e.subject) for e in repo.workspace.diff().powers.gained] == [
        ("plugin.kit", "./hi.sh")
    ]
    assert repo.release() == {"plugin.kit": "2.0.0"}
    assert json.loads(repo.read(top + manifest))["version"] == "2.0.0"
    assert repo.workspace.bump().up_to_date


def test_one_folder_is_one_plugin_and_its_manifests_move_together(repo):
    names = ("plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json")
    repo.write(texts(dict.fromkeys(names, PLUGIN) | {"skills/deploy/SKILL.md": skill()})).release()
    repo.edit("skills/deploy/SKILL.md", "Ship it.", "Ship it.\n\nThen tell the team.")
    assert repo.release() == {"deploy": "1.1.0", "plugin.kit": "1.1.0"}
    assert {json.loads(repo.read(name))["version"] for name in names} == {"1.1.0"}


def test_hooks_are_read_wherever_the_manifest_says_they_are():
    files = {"kit/.claude-plugin/plugin.json": PLUGIN | {"hooks": "./config/on.json"}}
    found = reviewed(files | {"kit/config/on.json": {}}, {"kit/config/on.json": HOOKS})
    assert [entry.subject for entry in found.powers.gained] == ["./hi.sh"]


@pytest.mark.parametrize("top", ["", "plugins/kit/"])
def test_a_skill_at_a_plugins_top_leaves_the_plugin_its_parts(repo, top):
    manifest, worker = f"{top}.claude-plugin/plugin.json", f"{top}agents/r.md"
    files = {manifest: PLUGIN, f"{top}SKILL.md": skill("kit"), worker: agent(more="tools: Read")}
    assert set(repo.write(texts(files)).release()) == {"kit", "reviewer", "plugin.kit"}
    repo.write(texts({worker: agent(), f"{top}hooks/hooks.json": HOOKS}))
    assert {entry.subject for entry in repo.workspace.diff().powers.gained} == {"*", "./hi.sh"}
    assert repo.release() == {"reviewer": "2.0.0", "plugin.kit": "2.0.0"}
    assert json.loads(repo.read(manifest))["version"] == "2.0.0"


@pytest.mark.parametrize("hooks", ["hooks/hooks.json", "hooks.json"])
def test_an_entry_that_is_the_whole_plugin_is_raised_once(repo, hooks):
    listing, main = ".claude-plugin/marketplace.json", "kit/skills/deploy/SKILL.md"
    entries = [PLUGIN | {"name": n, "source": f"./{n}", "strict": False} for n in ("kit", "other")]
    files = {listing: {"name": "m", "plugins": entries}, "other/skills/b/SKILL.md": skill("b")}
    repo.write(texts(files | {main: skill()})).release()

    def versions():
        return [entry["version"] for entry in json.loads(repo.read(listing))["plugins"]]

    assert versions() == ["1.0.0", "1.0.0"]
    repo.git("switch", "-c", "topic")
    for more in ("Then tell the team.", "Then tell the whole team."):
        repo.write({main: skill(body=f"Ship it.\n\n{more}")}).release()
        assert versions() == ["1.1.0", "1.0.0"]
    repo.write(texts({f"kit/{hooks}": HOOKS}))
    assert [entry.subject for entry in repo.workspace.diff("HEAD").powers.gained] == ["./hi.sh"]
    repo.release()
    assert versions() == ["2.0.0", "1.0.0"]
    assert repo.workspace.bump().up_to_date


def test_a_server_says_which_key_changed():
    old, new = ({"mcpServers": {"db": {"command": "db", "env": {"MODE": m}}}} for m in "ab")
    (entry,) = reviewed({".cursor/mcp.json": old}, {".cursor/mcp.json": new}).powers.gained
    assert entry.sentence.text() == "Cursor may use the server `db: db`, with a change to `env`."
