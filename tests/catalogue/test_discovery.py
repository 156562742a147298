import pytest

from tests.support import agent, bloc, document, skill


def found(repo):
    return {atom.path: atom.dialect for atom in repo.workspace.list()}


@pytest.mark.parametrize(
    ("path", "text", "dialect"),
    [
        (".agents/skills/deploy/SKILL.md", skill(), "skill"),
        (".claude/agents/team/x.md", agent(), "claude-agent"),
        ("collection/quality/x.md", agent(more="tools: Read"), "claude-agent"),
        ("x.md", agent(), "claude-agent"),
        (".claude/commands/changelog.md", "No header.", "claude-command"),
        ("commands/x.md", "No header.", "claude-command"),
        ("tools/x.md", document("argument-hint: [env]"), "claude-command"),
        (".claude/rules/x.md", "No header.", "claude-rule"),
        ("p/.claude-plugin/plugin.json", '{"name": "p"}', "claude-plugin"),
        (".github/agents/x.agent.md", agent(), "copilot-agent"),
        ("any/x.instructions.md", document("applyTo: '**'"), "copilot-instructions"),
        (".github/prompts/x.prompt.md", "No header.", "copilot-prompt"),
        ("rules/x.mdc", document("globs: *.sql"), "cursor-rule"),
        ("elsewhere/x.md", document("id: x\ntype: atom\nlabel: X"), "cortex"),
    ],
)
def test_each_dialect_is_found_where_people_keep_it(repo, path, text, dialect):
    assert found(repo.write({path: text})) == {path: dialect}
    assert repo.problems() == []


def test_other_markdown_is_left_alone(repo):
    repo.write(
        {
            ".gitignore": "private/\n",
            "private/agents/x.md": agent(),
            ".claude/agents/README.md": "About the agents.",
            "agents/README.md": agent(),
            "catalogue/blocs/README.md": "About the blocs.",
            "docs/commands/push.md": document("title: Push\ndescription: The push command."),
            "docs/agents/intro.md": document("title: Agents\ndescription: An introduction."),
            ".github/ISSUE_TEMPLATE/bug.md": document("name: bug\nabout: Report one"),
            "example/cortex.yml": "format: 1\n",
            "example/agents/x.md": agent(),
        }
    )
    assert (found(repo), repo.problems()) == ({}, [])


def test_an_unreadable_file_is_named_and_the_others_load(repo):
    repo.write({"a/good.md": agent("good"), "a/bad.md": "---\nname: bad\ntools: Read\n\nBody"})
    repo.write({"a/wide.md": agent("wide") + "\0"})
    assert found(repo) == {"a/good.md": "claude-agent"}
    assert repo.problems() == [
        ("unclosed-header", "a/bad.md", 1),
        ("unreadable-file", "a/wide.md", agent("wide").count("\n") + 1),
    ]


def test_files_belong_to_the_nearest_skill_above_them(repo):
    repo.write({"SKILL.md": skill("top"), "notes.txt": "x", **bloc("own")})
    repo.write({"a/SKILL.md": skill("a"), "a/agents/x.md": agent(), "a/b/SKILL.md": skill("b")})
    repo.write({"a/b/README.md": "x"}).release()
    held = {
        a.id: [f.path for f in repo.workspace.show(a.id).side_files] for a in repo.workspace.list()
    }
    assert held == {"top": ["notes.txt"], "a": ["agents/x.md"], "b": ["README.md"], "own": []}


def test_a_bloc_may_be_a_folder(repo):
    (text,) = bloc("audit").values()
    repo.write({"catalogue/blocs/audit/BLOC.md": text, "catalogue/blocs/audit/list.md": "x"})
    assert [file.path for file in repo.workspace.show("audit").side_files] == ["list.md"]
    assert repo.problems() == []


def test_settings_include_exclude_and_set_a_dialect(repo):
    settings = (
        "include: [agents/, prompts/]\nexclude: agents/old/\ndialects:\n  'prompts/*': claude-rule"
    )
    repo.write({"cortex.yml": settings, "prompts/x.md": "Text.", **bloc("own")})
    repo.write({"agents/a.md": agent("a"), "agents/old/b.md": agent("b"), "c.md": agent("c")})
    assert found(repo) == {
        "agents/a.md": "claude-agent",
        "catalogue/blocs/own.md": "cortex",
        "prompts/x.md": "claude-rule",
    }


def test_a_symlink_is_never_followed_out_of_the_workspace(repo, tmp_path):
    (tmp_path / "outside.md").write_text(agent("outside"))
    repo.write({".claude/agents/real.md": agent("real")})
    (repo.root / ".claude/agents/out.md").symlink_to(tmp_path / "outside.md")
    (repo.root / ".claude/agents/same.md").symlink_to("real.md")
    assert list(found(repo)) == [".claude/agents/real.md"]
    strict = repo.workspace.validate().strictly().problems
    assert [problem.code for problem in strict] == ["unsafe-link", "linked-file"]


def test_a_plugin_is_a_composite_of_what_it_holds_and_lists(repo):
    manifest = '{"name": "kit",\n"agents": ["./extra.md", "./gone.md"]}'
    repo.write({"p/.claude-plugin/plugin.json": manifest, "p/extra.md": document("name: extra")})
    repo.write(
        {"p/commands/go.md": "Go.", "p/skills/deploy/SKILL.md": skill(), "p/.mcp.json": "{}"}
    )
    repo.write({"p/README.md": "x", "p/.codex-plugin/plugin.json": "{}"})
    plugin = repo.workspace.show("plugin.kit")
    assert (plugin.structure, plugin.composes) == ("COMPOSE", ("deploy", "extra", "go"))
    assert [file.path for file in plugin.side_files] == [".mcp.json"]
    assert ("broken-reference", "p/.claude-plugin/plugin.json", 2) in repo.problems()


def test_adopted_files_take_their_taxonomy_from_their_folders(repo):
    repo.write({"plugins/Web Apps/agents/ui/x.md": agent("x"), ".claude/agents/y.md": agent("y")})
    shown = [repo.workspace.show(name) for name in "xy"]
    assert [(a.famille, a.sous_famille) for a in shown] == [("web-apps", "ui"), ("agents", None)]


def test_bare_cursor_globs_are_two_globs_and_no_warning(repo):
    repo.write({"sql.mdc": document("description: SQL\nglobs: *.sql, **/*.{ddl,dml}")})
    assert repo.workspace.show("sql").fields["globs"] == ["*.sql", "**/*.{ddl,dml}"]
    assert repo.problems() == []


@pytest.mark.parametrize(
    ("path", "text", "code", "words"),
    [
        ("agents/a.md", agent(more="allowedTools: [Read]"), "misspelt-key", "every tool"),
        ("agents/a.md", agent(more="modle: opus"), "misspelt-key", 'Did you mean "model"'),
        ("agents/a.md", agent(more="tools: Raed"), "invalid-value", 'Did you mean "Read"'),
        ("agents/a.md", agent(more="tools:"), "invalid-value", "no tool at all"),
        ("agents/a.md", agent(more="permissionMode: acceptEdit"), "invalid-value", "acceptEdits"),
        ("agents/a.md", agent(more="x: Use when: y"), "loose-yaml", "skip"),
        ("agents/a.md", agent(body="See [it](gone.md), `[x](y.md)`."), "dead-link", "gone.md"),
        ("agents/a.md", "\n" + agent(), "header-not-first", "blank lines"),
        ("agents/a.md", agent().encode("utf-16"), "not-utf8", "UTF-8"),
        (".claude/agents/a.md", document("name: a"), "missing-field", "description"),
        ("other/SKILL.md", skill(), "invalid-name", "folder"),
        ("deploy/SKILL.md", skill(more="version: 1.0.0"), "unknown-key", "metadata"),
        ("deploy/SKILL.md", skill(more="metadata: {version: 1.10}"), "yaml-retyped", "1.10"),
        ("deploy/SKILL.md", skill(more=f"compatibility: {'x' * 501}"), "host-limit", "500"),
    ],
)
def test_what_a_host_would_reject_or_ignore_is_a_warning(repo, path, text, code, words):
    (problem,) = repo.write({path: text}).workspace.validate().strictly().problems
    assert (problem.code, problem.severity) == (code, "warning")
    assert words in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(
    ("link", "meant"),
    [
        ("prompt.instructions.md", None),
        ("references/cli.md", None),
        ("../gone/SKILL.md", None),
        ("references/shcema.md", "references/schema.md"),
        ("references/schemas.md", "references/schema.md"),
        ("references/API.md", "references/api.md"),
        ("reference/api.md", "references/api.md"),
        ("references/api.txt", "references/api.md"),
        ("api.md", "references/api.md"),
    ],
)
def test_a_dead_link_gets_a_suggestion_only_if_it_is_likely(repo, link, meant):
    held = ("astro.instructions.md", "references/api.md", "references/schema.md")
    repo.write({f"deploy/{path}": "x" for path in held})
    repo.write({"deploy/SKILL.md": skill(body=f"See [it]({link}).")})
    (problem,) = repo.workspace.validate().problems
    expected = f'Did you mean "{meant}"?' if meant else "Correct the link, or add the file."
    assert problem.hint == expected


def test_a_cursor_rule_in_a_folder_of_its_own_is_named_after_it(repo):
    rule = document("alwaysApply: true")
    repo.write({".cursor/rules/sql/RULE.md": rule, ".cursor/rules/css/RULE.md": rule})
    assert ([atom.id for atom in repo.workspace.list()], repo.problems()) == (["css", "sql"], [])


@pytest.mark.parametrize("above", ["<!-- Licence:\nMIT -->\n", "# Reviewer\n\n", "\n```markdown\n"])
def test_a_header_that_is_not_first_is_named_and_the_file_does_not_vanish(repo, above):
    repo.write({"agents/a.md": above + agent(more="tools: Read")})
    repo.write({"docs/agents/how.md": f"# How\n\n```markdown\n{agent()}```\n"})
    assert found(repo) == {"agents/a.md": "claude-agent"}
    assert ("header-not-first", "agents/a.md", 3) in repo.problems()


def test_an_agent_whose_keys_have_capitals_does_not_vanish(repo):
    repo.write({"agents/a.md": document("Name: a\nDescription: Reviews.\nTools: Read")})
    assert found(repo) == {"agents/a.md": "claude-agent"}
    assert ("misspelt-key", "agents/a.md", 4) in repo.problems()
