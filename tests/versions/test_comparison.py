import pytest

from cortex import Refusal
from tests.support import agent, bloc, profile

AGENT = "agents/reviewer.md"


def compared(repo, *refs):
    return [(c.id, c.action, c.level, c.from_, c.to) for c in repo.workspace.diff(*refs).changes]


def test_commits_from_before_cortex_compare_and_follow_a_rename(bare_repo):
    repo = bare_repo.write({AGENT: agent(), "agents/old.md": agent("old")}).commit()
    repo.write({AGENT: agent("critic"), "agents/old.md": None, "agents/new.md": agent("new")})
    assert compared(repo.commit(), "HEAD~1", "HEAD") == [
        ("old", "DELETE", "major", None, None),
        ("reviewer", "UPDATE", "major", None, "1.0.0"),
        ("new", "CREATE", "minor", None, "1.0.0"),
    ]


def test_adopting_cortex_is_no_change(bare_repo):
    repo = bare_repo.write({AGENT: agent(), "vendor/agents/x.md": agent("x")}).commit()
    repo.write({"cortex.yml": "exclude: [vendor/]"}).release()
    assert compared(repo, "HEAD~1") == []


def test_three_dots_leave_out_what_main_did_since(repo):
    repo.write({AGENT: agent(more="tools: Read"), **bloc("x"), **profile("p", "equipeDe: x")})
    repo.release()
    repo.git("switch", "-qc", "feature")
    repo.write(bloc("x", body="Do the work. Check it.")).commit()
    repo.git("switch", "-q", "main")
    repo.edit(AGENT, "Read\n", "Read, Bash\n").release()
    expected = [(name, "UPDATE", "minor", "1.0.0", "1.1.0") for name in "px"]
    assert compared(repo, "main...feature") == expected
    assert len(compared(repo, "main..feature")) == len(compared(repo, "main", "feature")) == 3


def test_a_released_change_shows_its_own_version(repo):
    repo.write({AGENT: agent()}).release()
    repo.edit(AGENT, "change.", "change!").release(level="minor")
    assert compared(repo, "HEAD~1", "HEAD") == [("reviewer", "UPDATE", "minor", "1.0.0", "1.1.0")]


def test_a_file_that_breaks_is_a_problem_and_no_deletion(repo):
    repo.write({AGENT: agent()}).commit().write({AGENT: "---\nname: reviewer\n"})
    result = repo.workspace.diff("HEAD")
    assert (result.changes, [problem.code for problem in result.problems]) == (
        (),
        ["unclosed-header"],
    )


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", "HEAD...nowhere"])
def test_an_unknown_ref_is_refused(repo, ref):
    with pytest.raises(Refusal) as caught:
        repo.commit().workspace.diff(ref)
    assert (caught.value.code, caught.value.status) == ("unknown-ref", 404)
