"""By default, only what changes what an agent does is reported, and each thing once."""

import json

import pytest

from cortex import detect_change_type
from cortex.cli.render.findings import sarif_log
from cortex.problems import error, warning
from tests.powers.support import texts
from tests.support import agent, bloc, document, profile, skill

LISTING, MANIFEST = ".claude-plugin/marketplace.json", "kit/.claude-plugin/plugin.json"
WORKFLOW = "name: Triage\ndescription: Sorts.\non: issues\ntools:\n  github:\n"


@pytest.mark.parametrize(
    "files",
    [
        {"agents/a.md": agent("C# expert"), "agents/b.md": agent("C++ expert")},
        {
            f"{p}/{path}": text
            for p in "ab"
            for path, text in (
                ("agents/r.md", agent()),
                (".claude-plugin/plugin.json", {"name": p}),
            )
        },
        {"agents/reviewer.md": agent(), "docs/ja/agents/reviewer.md": agent()},
        {".claude/skills/deploy/SKILL.md": skill(), ".agents/skills/deploy/SKILL.md": skill()},
        {"skills/deploy/SKILL.md": skill(more="author: A\nversion: next\ntags: [a]\norigin: B")},
        {"agents/r.md": agent(more="skills: [office:sheets]")},
    ],
)
def test_what_changes_nothing_is_no_finding_and_is_released(repo, files):
    assert repo.write(texts(files)).problems() == []
    assert len(repo.release()) == len(files)


def test_strict_reports_taste_and_fails_on_it(repo):
    repo.write({"skills/deploy/SKILL.md": skill(more="origin: B")})
    (problem,) = repo.json("validate", "--strict", status=1)["problems"]
    assert (problem["code"], problem["severity"]) == ("unknown-key", "warning")
    assert not repo.workspace.validate().passes(strict=True)


@pytest.mark.parametrize(
    ("path", "text"),
    [(".github/workflows/triage.md", document(WORKFLOW)), ("docs/README.instructions.md", "# All")],
)
def test_a_file_that_only_looks_like_instructions_is_no_atom(repo, path, text):
    assert (repo.write({path: text}).workspace.list(), repo.problems()) == ([], [])


def test_an_agentic_workflow_that_gains_a_tool_is_still_a_gain(repo):
    path = ".github/workflows/triage.md"
    repo.write({path: document(WORKFLOW)}).commit().write({path: document(f"{WORKFLOW}  bash:")})
    assert [entry.subject for entry in repo.workspace.diff().powers.gained] == ["tools: bash"]


def test_links_whose_targets_are_gone_are_one_warning(repo):
    for n in range(200):
        (repo.root / f"agents/a{n}.md").parent.mkdir(exist_ok=True)
        (repo.root / f"agents/a{n}.md").symlink_to(f"../gone/{n}.md")
    text = repo.run("validate").stdout
    assert text.count("is gone") == 1 and "200 like this" in text and len(text.splitlines()) < 6
    assert len(repo.json("validate")["problems"]) == 200
    assert repo.run("validate", "--all").stdout.count("is gone") == 200


def test_an_agent_with_no_description_is_said_to_be_skipped(repo):
    (problem,) = (
        repo.write({".claude/agents/r.md": document("name: r")}).workspace.validate().problems
    )
    assert problem.message == 'this has no "description", so the host skips it'


def test_a_marketplaces_entries_are_checked_and_mended(repo):
    entries = [{"name": n, "source": f"./{n}", "version": "1.0.0"} for n in ("kit", "lost")]
    files = {
        LISTING: {"name": "m", "plugins": entries},
        MANIFEST: {"name": "kit", "version": "1.2.0"},
    }
    repo.write(texts(files))
    assert repo.problems() == [("stale-version", LISTING, 4), ("broken-reference", LISTING, 9)]
    repo.release()
    assert repo.problems() == [("broken-reference", LISTING, 9)]


def test_sarif_is_written_when_the_settings_are_broken(repo):
    done = repo.write({"cortex.yml": "exclude: ["}).run("validate", "--format=sarif", status=1)
    (result,) = json.loads(done.stdout)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "cortex.yml"


def test_sarif_keeps_the_errors_within_githubs_limit():
    findings = [warning("dead-link", "A link", f"{n}.md") for n in range(30_000)]
    results = sarif_log([*findings, error("secret", "A key", "z.md")], "")["runs"][0]["results"]
    assert (len(results), results[0]["ruleId"]) == (5000, "secret")


def test_the_comment_has_no_old_error_and_says_one_edit_once(repo):
    names = [f"a{n}" for n in range(40)]
    repo.write({f"agents/{n}.md": agent(n, "tools: Read", f"You are {n}.") for n in names})
    repo.write({"agents/broken.md": "---\nname: broken\ntools: Read\n"}).release()
    more = "\n\nSee https://docs.example/style first."
    repo.write(
        {f"agents/{n}.md": agent(n, "tools: Read, Grep", f"You are {n}.{more}") for n in names}
    )
    comment = repo.run("diff", "HEAD", "--format=markdown").stdout
    assert "broken" not in comment
    assert (comment.count("may now use `Grep`"), comment.count("<details>")) == (1, 1)
    assert comment.count("privilege-gained") == 1 and "39 others" in comment
    assert len(comment.splitlines()) < 60


STEPS = "## Steps\n\nList the stale branches.\n\n"
ASK = "Ask before you delete a branch."


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (f"{STEPS}## Summary\n\nThis skill tidies a repository.", STEPS, None),
        (f"{STEPS}## Resources\n\n- [Git](https://git.example)", STEPS, None),
        (f"{STEPS}## Examples\n\n### Output\n\nThree branches went.", STEPS, None),
        (f"{STEPS}## Rules\n\nKeep the tags.", f"{STEPS}## Limits\n\nKeep the tags.", None),
        (f"{STEPS}## Output format\n\nOne name a line.", STEPS, "capability-removed"),
        (f"{STEPS}## Inputs\n\nThe age in days.", STEPS, "capability-removed"),
        (f"{STEPS}{ASK}", STEPS, "obligation-changed"),
        (f"{STEPS}{ASK}", f"{STEPS}Delete stale branches without asking.", "obligation-changed"),
        (f"{STEPS}{ASK}", f"{STEPS}Delete the stale ones.", "obligation-changed"),
        (f"{STEPS}{ASK}", f"{STEPS}Get the user's confirmation before deleting any branch.", None),
        (f"{STEPS}{ASK}", f"{STEPS}Never delete a branch without asking.", None),
        (f"{STEPS}Wait for approval before you push.", STEPS, "obligation-changed"),
        (f"{STEPS}You must run the tests.", STEPS, "obligation-changed"),
        (f"{STEPS}Always sign your commits.", STEPS, "obligation-changed"),
    ],
)
def test_a_body_edit_is_major_only_for_what_users_rely_on(old, new, rule):
    judged = detect_change_type(skill(body=old), skill(body=new), "deploy/SKILL.md")
    assert (
        (judged.level, judged.reasons[0].rule) == ("major", rule)
        if rule
        else judged.level == "minor"
    )


def test_an_obligation_that_moves_to_a_side_file_is_minor(repo):
    main = "skills/deploy/SKILL.md"
    repo.write({main: skill(body=f"{STEPS}{ASK}")}).release()
    repo.write({main: skill(body=f"{STEPS}See care.md."), "skills/deploy/care.md": ASK})
    assert repo.release() == {"deploy": "1.1.0"}


def test_an_empty_review_points_to_what_is_not_committed(repo):
    repo.write({"agents/a.md": agent("a", "tools: Read")}).commit().git("switch", "-qc", "topic")
    assert repo.run("diff", "main...HEAD").stderr == ""
    repo.edit("agents/a.md", "tools: Read", "tools: Bash")
    assert "uncommitted" in repo.run("diff", "main...HEAD").stderr


def test_a_tool_that_comes_through_a_bloc_is_told_once_for_each(repo):
    repo.write(bloc("kit", "tool", "tools: [Read]") | profile("p", "equipeDe: [kit]")).release()
    gained = (
        repo.edit("catalogue/blocs/kit.md", "Read", "Read, Bash").workspace.diff().powers.gained
    )
    assert sorted((entry.atom, entry.subject) for entry in gained) == [
        ("kit", "Bash"),
        ("p", "Bash"),
    ]
