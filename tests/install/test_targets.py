import pytest
from hypothesis import given
from hypothesis import strategies as st
from skills_ref import validate

from cortex.catalogue.catalogue import load_catalogue
from cortex.documents.document import parse_document
from cortex.documents.marked_blocks import defused, read_block, unmarked_lines, with_block
from cortex.documents.settings import Settings
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import compile_atom
from cortex.storage.tree import MemoryTree
from tests.install.support import header, hooks, refused, rule, states
from tests.support import agent, bloc, document, profile, skill

AUDITOR = (
    profile(
        "auditor",
        "mindset: [wary]\nscopeIn: [Audit code]\nscopeOut: [Deploy]\ntools: Read\n"
        "equipeDe: [audit, sql, searching, read-only]",
    )
    | bloc("audit", "methode", body="Audit in order.")
    | bloc("sql", "expertise", "globs: '**/*.sql'", "Index the keys.")
    | bloc("searching", "tool", "tools: Grep, Glob", "Search before reading.")
    | bloc("read-only", "scope", "disallowedTools: Write", "Change nothing.")
    | rule("no-force", "Never force-push.")
)


def atoms(files):
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    return load_catalogue(tree, Settings()).atoms


def compiled(files, host, id=None):
    found = atoms(files)
    result = compile_atom(found[id or next(iter(found))], HOSTS[host])
    return {file.path: file.text for file in result.files}, result.losses


def fields(files):
    return dict(parse_document(next(iter(files.values()))).fields)


def limits(losses):
    return [loss.field for loss in losses if loss.restriction]


def test_a_profile_becomes_a_claude_agent_with_skills_and_rules(repo, publish, install):
    publish(AUDITOR)
    assert install("auditor").instances[0].losses == ()
    assert header(repo, ".claude/agents/auditor.md") == {
        "name": "auditor",
        "description": "Find faults.",
        "tools": "Glob, Grep, Read",
        "disallowedTools": "Write",
        "skills": ["audit"],
    }
    text = repo.read(".claude/agents/auditor.md")
    for part in ("Reviewer", "wary", "Audit code", "Deploy", "Change nothing.", "force-push"):
        assert part in text
    assert header(repo, ".claude/rules/sql.md")["paths"] == ["**/*.sql"]
    assert validate(repo.root / ".claude/skills/audit") == []


def test_a_profile_becomes_a_copilot_agent_in_copilots_terms(repo, publish, install):
    publish(AUDITOR)
    install("auditor", target="copilot")
    assert header(repo, ".github/agents/auditor.agent.md")["tools"] == ["search", "read"]
    assert header(repo, ".github/instructions/sql.instructions.md")["applyTo"] == "**/*.sql"
    assert validate(repo.root / ".agents/skills/audit") == []


@pytest.mark.parametrize(
    ("host", "path"), [("cursor", ".cursor/agents/reviewer.md"), ("agents", "AGENTS.md")]
)
def test_a_limit_that_the_host_lacks_is_refused_by_name(repo, publish, install, host, path):
    publish({"agents/reviewer.md": agent(more="tools: Read")})
    with refused("restriction-lost", repo) as raised:
        install("reviewer", target=host)
    assert '"tools" (Read)' in raised.value.message
    assert limits(install("reviewer", target=host, allow_loss=True).instances[0].losses)
    assert "Use only: Read." in repo.read(path)
    assert all(atom.installed_from for atom in repo.workspace.list())


@pytest.mark.parametrize(
    ("more", "tools", "lost"),
    [
        ("tools: Read, Grep", ["search", "read"], []),
        ("tools: []", [], []),
        ("tools: WebSearch", ["web"], ["tools"]),
        ("model: opus", None, []),
        ("tools: Read, mcp__db__query, Skill", ["read", "db/query"], []),
        ("tools: Bash(git log:*)", ["execute"], ["tools"]),
        ("tools: Bash, Bash(git log:*)", ["execute"], []),
        ("disallowedTools: Write", None, ["disallowedTools"]),
        ("tools: Read\ndisallowedTools: Write", ["read"], []),
        ("tools: Edit\ndisallowedTools: Write", ["edit"], ["disallowedTools"]),
        ("tools: mcp__db\ndisallowedTools: mcp__db__drop", ["db/*"], ["disallowedTools"]),
        ("permissionMode: plan", None, ["permissionMode"]),
        ("permissionMode: acceptEdits", None, []),
        ("maxTurns: 3", None, ["maxTurns"]),
        ("hooks: {PreToolUse: [{matcher: Bash}]}", None, ["hooks"]),
    ],
)
def test_claudes_limits_for_copilot(more, tools, lost):
    files, losses = compiled({"agents/reviewer.md": agent(more=more)}, "copilot")
    assert (fields(files).get("tools"), limits(losses)) == (tools, lost)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("[read, web/fetch, github/*]", "mcp__github, Read, WebFetch"),
        ("[execute/runTests, vscode/extensions]", []),
        ("[powershell, custom-agent, READ, Search]", "Read, Grep, Glob, Task, Bash"),
        ("['*']", None),
    ],
)
def test_copilots_tools_for_claude_never_widen(theirs, ours):
    files, losses = compiled({"a.agent.md": agent(more=f"tools: {theirs}")}, "claude")
    assert (fields(files).get("tools"), limits(losses)) == (ours, [])


def test_a_variant_has_its_parents_text_but_its_parent_is_not_installed():
    files = AUDITOR | profile("strict", "derivedFrom: auditor\nequipeDe: [audit]", "")
    written, _ = compiled(files, "claude", "strict")
    assert list(written) == [".claude/agents/strict.md", ".claude/skills/audit/SKILL.md"]
    assert "Be thorough." in written[".claude/agents/strict.md"]


def test_a_skills_own_denial_is_lost_outside_claude():
    files = {"deploy/SKILL.md": skill(more="disallowed-tools: Bash")}
    assert limits(compiled(files, "claude")[1]) == []
    assert limits(compiled(files, "agents")[1]) == ["disallowedTools"]


@pytest.mark.parametrize("host", ["claude", "copilot"])
@pytest.mark.parametrize(
    ("reach", "globs", "always"),
    [
        ("globs:\nalwaysApply: true", None, True),
        (
            "globs: *.sql, **/*.{ts,tsx}\nalwaysApply: false",
            ["*.sql", "**/*.ts", "**/*.tsx"],
            False,
        ),
    ],
)
def test_a_rule_means_the_same_after_a_trip_to_another_host(host, reach, globs, always):
    there, _ = compiled({"r.mdc": document(f"description: Style.\n{reach}")}, host)
    back, losses = compiled(there, "cursor")
    (atom,) = atoms(back).values()
    assert (atom.values.get("globs"), atom.values["alwaysApply"]) == (globs, always)
    assert (atom.path, atom.body, losses) == (".cursor/rules/r.mdc", "Do the work.", ())


def test_a_rule_that_is_read_on_request_does_not_become_one_that_always_is():
    files, _ = compiled({"r.mdc": document("description: Style.\nalwaysApply: false")}, "claude")
    assert list(files) == [".claude/skills/r/SKILL.md"]


def test_a_command_and_a_prompt_trade_their_placeholders():
    text = document("description: Fix.\nallowed-tools: Bash", "Fix $ARGUMENTS")
    files, losses = compiled({".claude/commands/fix.md": text}, "copilot")
    assert "Fix ${input:arguments}" in files[".github/prompts/fix.prompt.md"]
    assert [(loss.field, loss.restriction) for loss in losses] == [("allowed-tools", False)]
    assert "Fix $ARGUMENTS" in compiled(files, "claude")[0][".claude/commands/fix.md"]


def test_namesake_commands_keep_their_names_in_folders_of_their_own():
    files = {f"{team}/commands/fix.md": document("description: Fix.", team) for team in "ab"}
    paths = [next(iter(compiled(files, "claude", id)[0])) for id in atoms(files)]
    assert paths == [".claude/commands/a/fix.md", ".claude/commands/b/fix.md"]


def test_a_plugin_loses_a_guard_on_a_host_that_has_no_hooks(repo, publish, install):
    publish(
        {
            "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
            "kit/skills/deploy/SKILL.md": skill(),
            "kit/hooks/hooks.json": hooks("PreToolUse", "guard"),
        }
    )
    options = {"target": "agents", "allow_commands": True}
    with refused("restriction-lost", repo):
        install("plugin.kit", **options)
    (pinned,) = install("plugin.kit", allow_loss=True, **options).instances
    assert pinned.files == (".agents/skills/deploy/SKILL.md",)


@pytest.mark.parametrize(
    "description", ["Before --- after", "a: b # c", "'" * 9, "é" * 2000, "[x]", "no", "a\\nb\\tc"]
)
def test_a_compiled_skill_passes_the_reference_validator(tmp_path, description):
    id = "a.very-" + "long-" * 15 + "id"
    text = f'id: {id}\ntype: bloc\nlabel: L\nblocType: skill\ndescription: "{description}"'
    ((path, written),) = compiled({"catalogue/blocs/a.md": document(text)}, "agents")[0].items()
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(written, encoding="utf-8")
    assert validate((tmp_path / path).parent) == []


@pytest.mark.parametrize(
    "mine", ["# Ours\n\nBe kind.\n", "\ufeffBe kind.\r\nAlways.", "A.\rB.\r", None]
)
def test_blocks_come_and_go_and_leave_agents_md_as_it_was(repo, publish, install, mine):
    publish({f"agents/{name}.md": agent(name) for name in ("one", "two")})
    repo.write({"AGENTS.md": mine} if mine else {})
    before, hashes = repo.files().get("AGENTS.md"), repo.workspace.hash()
    install("one", "two", target="agents")
    assert repo.workspace.hash() == hashes
    assert states(repo) == {"one": "current", "two": "current"}
    repo.workspace.uninstall("two")
    repo.workspace.uninstall("one")
    assert repo.files().get("AGENTS.md") == before


def test_only_an_edit_inside_the_block_is_drift(repo, publish, install):
    publish({"agents/reviewer.md": agent()})
    repo.write({"CLAUDE.md": "Ours.\n"})
    (repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    install("reviewer", target="agents")
    assert (repo.root / "AGENTS.md").is_symlink()
    repo.edit("CLAUDE.md", "Ours.", "All ours.")
    assert states(repo) == {"reviewer": "current"}
    repo.edit("CLAUDE.md", "<!-- cortex:end reviewer -->", "")
    assert states(repo) == {"reviewer": "edited"}
    with refused("unclosed-block", repo):
        repo.workspace.uninstall("reviewer")


@given(st.lists(st.sampled_from(["<!-- cortex:end a -->", "<!-- cortex:begin b", "x", "\n", "\r"])))
def test_no_text_can_break_out_of_its_block(pieces):
    content = defused("".join(pieces)) + "\n"
    text = with_block("Ours.\n", "a", content)
    assert read_block(text, "a") == content
    assert "".join(line for _, line in unmarked_lines(text)) == "Ours."
    assert with_block(text, "a", None) == "Ours.\n"


@pytest.mark.parametrize("host", ["claude", "copilot", "cursor"])
def test_show_as_prints_the_bytes_that_an_install_writes(repo, team, publish, install, host):
    publish(AUDITOR)
    path = install("auditor", target=host, allow_loss=True).instances[0].files[0]
    assert team.run("show", "auditor", "--as", host).stdout == repo.read(path)
    assert team.workspace.show_as("auditor@1.0.0", host).text == repo.read(path)
    assert repo.workspace.show_as("auditor", host).text == repo.read(path)


def test_an_edited_block_becomes_the_users_own_text_when_uninstalled(repo, publish, install):
    publish({"AGENTS.md": "Be neat.\n"})
    repo.write({"AGENTS.md": "Ours.\n"})
    install("agents-md", target="agents")
    repo.edit("AGENTS.md", "neat", "neater")
    assert repo.workspace.uninstall("agents-md").kept == ("AGENTS.md",)
    assert repo.read("AGENTS.md") == "Ours.\n\nBe neater.\n"


@pytest.mark.parametrize("host", [name for name in HOSTS if name != "cursor"])
def test_a_read_only_subagent_of_cursors_loses_that_limit(host):
    _, losses = compiled({".cursor/agents/a.md": agent(more="readonly: true")}, host)
    assert limits(losses) == ["readonly"]
    assert any(loss.message.endswith('"readonly" (true)') for loss in losses)
    assert not limits(compiled({".cursor/agents/a.md": agent(more="readonly: false")}, host)[1])


def test_show_as_names_a_rule_that_it_cannot_quote(repo):
    repo.write(profile("auditor") | rule("careful", "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs"))
    (loss,) = repo.workspace.show_as("auditor", "claude").losses
    assert (loss.atom, loss.field) == ("careful", "governance")
