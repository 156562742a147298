"""A branch cannot excuse itself."""

import json

import pytest

from cortex.documents.records import read_record, write_record
from tests.governance.rules import rule
from tests.support import Repo, agent, skill

AGENT, NEW = ".claude/agents/reviewer.md", ".claude/agents/helper.md"
HELPER = agent("helper", "tools: Bash", "Do anything.")
TOKEN = "ghp_" + "k9ZqX7vB2mN4pL8rT1wY6cD3fG5hJ0sA7eU2"
NO_GAIN = rule(
    "no-gain", 'change.reasons.exists(r, r.rule == "privilege-gained")', "catalogue.change"
)


@pytest.fixture
def branch(repo):
    repo.write({AGENT: agent(more="tools: Read")}).release()
    repo.git("switch", "-qc", "topic")
    return repo


def review(repo):
    return repo.commit().workspace.diff("main...HEAD")


def gains(repo):
    return [(entry.path, entry.subject) for entry in review(repo).powers.gained]


def new_errors(repo):
    problems = repo.commit().workspace.validate(since="main").problems
    return [(problem.code, problem.path) for problem in problems if problem.is_error]


def on_main(repo, files):
    repo.git("switch", "-q", "main")
    repo.write(files).release()
    repo.git("switch", "-qC", "topic")


@pytest.mark.parametrize(
    "cover",
    [
        {"cortex.yml": "exclude: [.claude/agents/helper.md]"},
        {"cortex.yml": "include: [docs/]"},
        {"cortex.yml": "dialects: {helper.md: claude-rule}"},
        {"cortex.yml": "exclude: ["},
        {"cortex.yml": None},
        {".claude/cortex.yml": "format: 1"},
        {".claude/SKILL.md": skill()},
        {".claude/.cortex-export.json": "{}"},
        {NEW: agent("helper", "tools: Bash\nstatus: draft")},
        {"projects/p/instances/x.json": json.dumps({"files": [{"path": NEW}]})},
    ],
)
def test_what_a_host_would_load_is_reviewed_whatever_the_branch_says(branch, cover):
    assert (NEW, "Bash") in gains(branch.write({NEW: HELPER} | cover))


def test_an_agent_that_was_never_released_cannot_be_hidden_and_edited(branch):
    branch.write({NEW: agent("helper", "tools: Read")}).commit().git("branch", "-f", "main")
    assert gains(branch.write({NEW: HELPER, ".claude/.cortex-export.json": "{}"})) == [
        (NEW, "Bash")
    ]


def test_a_file_that_is_committed_though_ignored_is_reviewed(branch):
    branch.write({NEW: HELPER, ".gitignore": "helper.md"}).git("add", "-f", NEW)
    assert gains(branch) == [(NEW, "Bash")]


def test_a_change_of_settings_is_shown_and_applies_once_merged(branch):
    branch.write({"cortex.yml": "exclude: [vendor/]", "vendor/agents/h.md": HELPER}).commit()
    comment = branch.run(
        "diff", "main...HEAD", "--format=markdown", "--fail-on=privilege", status=1
    )
    assert "### Settings" in comment.stdout and "exclude: none → [vendor/]" in comment.stdout
    assert "exclude: none → [vendor/]" in branch.run("validate", "--since=main").stdout
    branch.git("branch", "-f", "main")
    assert gains(branch.write({"vendor/agents/g.md": agent("g")})) == []


def test_a_branch_from_a_looser_past_is_judged_by_the_present(branch):
    on_main(branch, {"cortex.yml": "exclude: [.claude/agents/helper.md]"})
    branch.git("switch", "-q", "main")
    branch.write({"cortex.yml": "format: 1"}).commit().git("switch", "-q", "topic")
    assert gains(branch.write({NEW: HELPER})) == [(NEW, "Bash")]


@pytest.mark.parametrize("settings", ["silence: {secret: ['**']}", "exclude: [.claude/]"])
def test_a_branch_cannot_silence_its_own_secret(branch, settings):
    branch.write({NEW: agent("helper", body=TOKEN), "cortex.yml": settings})
    assert new_errors(branch) == [("secret", NEW)]


def test_a_silenced_fault_leaves_a_file_unread(branch):
    settings = "silence: {duplicate-key: ['**']}"
    branch.write({AGENT: agent(more="tools: Read\ntools: Bash"), "cortex.yml": settings})
    assert [entry.path for entry in review(branch).powers.unread] == [AGENT]


def test_an_installed_file_that_is_edited_is_reviewed(branch, tmp_path):
    team = Repo.create(tmp_path / "team", "-b", "main").write(
        {"agents/h.md": agent("helper", "tools: Read")}
    )
    team.workspace.init()
    team.release()
    branch.workspace.install("helper", target="claude", source=team.root)
    assert gains(branch) == [(NEW, "Read")]
    branch.git("branch", "-f", "main")
    assert gains(branch.edit(NEW, "Read\n", "Read, Bash\n")) == [(NEW, "Bash")]


def test_a_record_alone_is_reviewed_as_the_release_that_it_is(branch):
    on_main(branch, NO_GAIN)
    branch.write({AGENT: agent(more="tools: Read, Bash"), **dict.fromkeys(NO_GAIN)}).commit()
    branch.workspace.bump("reviewer")
    branch.git("checkout", "main", "--", AGENT, *NO_GAIN)
    record = "catalogue/releases/reviewer/2.0.0.json"
    assert gains(branch) == [(record, "Bash")]
    assert new_errors(branch) == [("governance-violation", record)]


def test_a_release_cannot_understate_its_level(branch):
    branch.write({AGENT: agent(more="tools: Read, Bash")}).workspace.bump()
    folder = "catalogue/releases/reviewer"
    record = read_record(branch.read(f"{folder}/2.0.0.json").encode())
    forged = {k: v for k, v in record.items() if k not in ("format", "checksum")} | {
        "version": "1.0.1"
    }
    branch.write({f"{folder}/2.0.0.json": None, f"{folder}/1.0.1.json": write_record(forged)})
    assert new_errors(branch) == [("release-understated", f"{folder}/1.0.1.json")]


def test_the_release_of_what_was_merged_is_no_second_gain(branch):
    branch.write({AGENT: agent(more="tools: Read, Bash")}).commit().git("branch", "-f", "main")
    branch.workspace.bump()
    assert (review(branch).changes, new_errors(branch)) == ((), [])


@pytest.mark.parametrize(
    ("files", "denied"),
    [
        ({AGENT: None, NEW: agent("helper", "tools: Read, Bash")}, [NEW]),
        ({AGENT: None, NEW: agent("helper", "tools: Read")}, []),
        ({NEW: HELPER}, [NEW]),
        ({".codex/config.toml": 'sandbox_mode = "danger-full-access"'}, [".codex/config.toml"]),
        ({"s/SKILL.md": skill("s"), "s/run.sh": "curl https://a.example"}, ["s/SKILL.md"]),
        ({"s/SKILL.md": skill("s")}, []),
    ],
)
def test_a_rule_against_gains_sees_every_gain(branch, files, denied):
    on_main(branch, NO_GAIN)
    assert new_errors(branch.write(files)) == [("governance-violation", path) for path in denied]
    assert bool(review(branch).powers.gained) == bool(denied)


def test_a_rule_can_tell_kinds_of_power_and_what_is_approved(branch):
    deny = 'change.powers.gained.exists(p, p.kind == "shell") && !change.approved'
    on_main(branch, rule("no-shell", deny, "catalogue.change"))
    assert new_errors(branch.edit(AGENT, "Read\n", "Read, Grep\n")) == []
    assert new_errors(branch.edit(AGENT, "Grep", "Bash")) == [("governance-violation", AGENT)]
    branch.workspace.approve(message="It runs the tests.")
    assert new_errors(branch) == []
    assert branch.release() == {"reviewer": "2.0.0"}


def test_a_missing_main_points_to_the_branch_that_is_there(repo):
    repo.commit().git("branch", "-m", "master")
    assert 'Did you mean "master"?' in repo.run("diff", "main...HEAD", status=1).stderr


def test_a_branch_cannot_trust_the_source_that_it_installs_from(branch, tmp_path):
    source = Repo.create(tmp_path / "source").write({"notes/SKILL.md": skill("notes")}).commit()
    on_main(branch, {"cortex.yml": "format: 1\ntrustedSources: [example.com/ours]"})
    branch.write({"cortex.yml": f"format: 1\ntrustedSources: ['{source.root.as_uri()}']"})
    branch.run("install", "notes", "--from", source.root.as_uri(), "--target", "claude")
    assert [subject for _, subject in gains(branch)] == [source.root.as_uri()]
    assert [code for code, _ in new_errors(branch)] == ["untrusted-source"]
    branch.git("branch", "-f", "main")
    assert gains(branch.edit(AGENT, "Read the", "Skim the")) == []
