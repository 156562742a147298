import json

import pytest

from cortex import Refusal
from tests.powers.support import guard, texts
from tests.support import agent, skill

AGENT, WHY = "agents/reviewer.md", "It has to run the tests."
SETTINGS = ".claude/settings.json"


def passes(repo):
    return not repo.commit().workspace.diff("main...HEAD").powers.unapproved


def start(repo, name="topic"):
    repo.commit().git("switch", "-qC", name)
    return repo


def squash(repo, name="topic"):
    repo.commit().git("switch", "-q", "main")
    repo.git("merge", "--squash", name)
    return repo.commit()


def test_a_gain_is_refused_approved_squashed_released_and_logged(repo):
    gate = ("diff", "main...HEAD", "--fail-on=privilege", "--format=markdown")
    repo.write({AGENT: agent(more="tools: Read")}).release()
    start(repo).write({AGENT: agent(more="tools: Read, Bash")}).commit()
    assert "cortex approve" in repo.run(*gate, status=1).stderr

    assert "may now use `Bash`" in repo.run("approve", "-m", WHY).stdout
    repo.run(*gate, status=1)
    comment = repo.commit().run(*gate).stdout
    assert "brings its own approval" in comment and WHY in comment
    assert "Approved. `reviewer` may now use `Bash`" in comment

    repo.git("switch", "-q", "main")
    repo.write({"README.md": "Meanwhile."}).commit().git("rebase", "main", "topic")
    assert passes(repo.edit(AGENT, "Read the change.", "Read all of the change."))
    squash(repo).run("diff", "--fail-on=privilege")
    assert WHY in repo.run("log", "reviewer").stdout
    assert repo.release() == {"reviewer": "2.0.0"}
    newest, _ = repo.workspace.log("reviewer")
    assert (newest.version, newest.reasons[-1].message) == ("2.0.0", WHY)
    assert WHY in repo.run("log", "reviewer").stdout

    repo.edit(AGENT, "Read, Bash", "Read").release()
    start(repo, "again").edit(AGENT, "tools: Read", "tools: Read, Bash")
    assert not passes(repo)
    repo.run("diff", "--fail-on=privilege", status=1)
    assert repo.problems() == []


def deny(*tools):
    return {"permissions": {"deny": tools}}


@pytest.mark.parametrize(
    ("path", "before", "approved", "reworded", "further"),
    [
        (AGENT, *(agent(more=f"tools: {t}") for t in ("Read", "Bash", "[Bash]", "Bash, Write"))),
        (AGENT, *(agent(more=f"maxTurns: {n}") for n in (5, 10, "10\ncolor: red", 100))),
        (
            SETTINGS,
            deny("Bash(rm *)"),
            deny("Bash(rm -r *)"),
            deny("Bash(rm -r *)", "Edit"),
            deny(),
        ),
        (SETTINGS, {}, guard(), guard(timeout=30), guard(command="./other.sh")),
        (SETTINGS, {}, {"newest": 1}, {"newest": 1, "model": "opus"}, {"newest": 2}),
        (
            ".mcp.json",
            {},
            *(
                {"mcpServers": {"a": {"command": "a", **more}}}
                for more in ({}, {"description": "A"}, {"env": {"B": "1"}})
            ),
        ),
        (
            "s/run.sh",
            "",
            "curl a.example",
            "curl -s a.example",
            "curl a.example; curl https://b.example",
        ),
        ("s/run.ps1", "", "ls", "ls", "ls; rm x"),
        ("hook.py", "pass", "print(1)", "print(1)  # One.", "print(2)"),
    ],
)
def test_an_approval_outlives_a_rewording_but_no_further_gain(
    repo, path, before, approved, reworded, further
):
    files = {"s/SKILL.md": skill("s"), ".cursor/hooks.json": guard(command="python hook.py")}
    start(repo.write(texts(files | {path: before})))
    assert not passes(repo.write(texts({path: approved})))
    repo.workspace.approve(message=WHY)
    assert passes(repo)
    assert passes(repo.write(texts({path: reworded})))
    assert not passes(repo.write(texts({path: further})))


def test_an_approval_covers_only_the_atoms_that_it_names(repo):
    start(repo).write({AGENT: agent(), "agents/b.md": agent("b")})
    repo.workspace.approve("reviewer", message=WHY)
    assert [e.atom for e in repo.commit().workspace.diff("main...HEAD").powers.unapproved] == ["b"]
    with pytest.raises(Refusal, match='nothing of "reviewer" waits'):
        repo.workspace.approve("reviewer", message=WHY)


def test_an_approval_that_no_release_spends_still_works_only_once(bare_repo):
    path, wide = ".codex/config.toml", 'approval_policy = "never"'
    start(bare_repo.write({path: ""})).write({path: wide}).workspace.approve(message=WHY)
    assert passes(bare_repo)
    squash(bare_repo).write({path: ""})
    assert not passes(start(bare_repo, "again").write({path: wide}))


def test_an_approval_can_be_merged_before_its_gain(repo):
    start(repo.write({AGENT: agent(more="tools: Read")})).write({AGENT: agent()})
    repo.workspace.approve(message=WHY)
    squash(repo.write({AGENT: agent(more="tools: Read")}))
    start(repo, "gain").write({AGENT: agent()}).commit()
    comment = repo.run("diff", "main...HEAD", "--fail-on=privilege", "--format=markdown").stdout
    assert "The base has an approval" in comment


def test_a_bump_on_the_branch_keeps_the_gate_open(repo):
    repo.write({AGENT: agent(more="tools: Read")}).release()
    start(repo).write({AGENT: agent()}).workspace.approve(message=WHY)
    repo.release()
    assert passes(repo)
    assert repo.workspace.bump().up_to_date


def test_an_edited_approval_approves_nothing(repo):
    path = start(repo).write({AGENT: agent()}).workspace.approve(message=WHY).path
    repo.write({path: json.dumps(json.loads(repo.read(path)) | {"reason": "Another."})})
    assert not passes(repo)
    assert repo.problems() == [("record-altered", path, 1)]


@pytest.mark.parametrize(("message", "code"), [(" ", "missing-field"), (WHY, "nothing-to-approve")])
def test_an_empty_approval_is_refused(repo, message, code):
    with pytest.raises(Refusal) as refusal:
        start(repo).workspace.approve(message=message)
    assert refusal.value.code == code


def test_an_approval_of_a_new_file_does_not_cover_the_loss_of_its_denials(repo):
    def permissions(*denied):
        return texts({SETTINGS: {"permissions": {"allow": ["Bash"], "deny": denied}}})

    start(repo).write(permissions("Bash(rm *)")).commit().run("approve", "-m", WHY)
    assert passes(repo)
    assert not passes(repo.write(permissions()))


def test_an_approval_that_comes_with_no_gain_is_shown(repo):
    repo.write({AGENT: agent(more="tools: Read")}).release()
    start(repo).edit(AGENT, "Read", "Read, Bash").commit().run("approve", "-m", WHY)
    repo.git("checkout", "main", "--", AGENT)
    comment = repo.commit().run("diff", "main...HEAD", "--format=markdown").stdout
    assert f"does not hold: Bash in {AGENT}" in comment
