import json

import pytest

from cortex import Refusal
from cortex.documents.schemas import check_schema
from tests.support import agent, bloc, profile

AGENT = "agents/reviewer.md"
WHY = "Its report is now JSON: update your parser."


@pytest.fixture
def branch(repo):
    repo.write({AGENT: agent(), **bloc("x"), **profile("p", "equipeDe: [x]")}).release()
    repo.git("switch", "-qc", "feature")
    return repo.edit(AGENT, "change.", "change!")


def coming(repo, *refs):
    changes = repo.workspace.diff(*refs).changes
    return {c.id: (c.to, [r.message for r in c.reasons if r.field == "note"]) for c in changes}


def waiting(repo):
    return [path for path in repo.files() if path.startswith("catalogue/changes/")]


def test_a_change_file_raises_the_level_and_the_bump_consumes_it(branch):
    written = branch.json("change", "reviewer", "--level", "major", "-m", WHY)
    assert waiting(branch) == [written["path"]]
    expected = {"reviewer": ("2.0.0", [WHY])}
    assert coming(branch) == coming(branch.commit(), "main...HEAD") == expected
    assert branch.problems() == []
    assert branch.release() == {"reviewer": "2.0.0"}
    assert (waiting(branch), coming(branch), coming(branch, "main...HEAD")) == ([], {}, expected)
    assert coming(branch, "HEAD~1", "HEAD") == {}
    assert branch.workspace.log("reviewer")[0].reasons[0].message == WHY
    path = "catalogue/releases/reviewer/2.0.0.json"
    assert check_schema("release", json.loads(branch.read(path)), path) == []


def test_it_never_lowers_a_level_and_the_highest_of_several_wins(branch):
    branch.workspace.change("reviewer", level="minor", message="One.")
    branch.workspace.change("reviewer", message="Two.")
    branch.write(bloc("x", body="Never do the work.")).workspace.change("x", level="patch")
    assert len(waiting(branch)) == 3
    assert branch.release() == {"reviewer": "1.1.0", "x": "2.0.0", "p": "2.0.0"}
    assert {"One.", "Two."} < {r.message for r in branch.workspace.log("reviewer")[0].reasons}


def test_a_replacement_on_the_branch_keeps_the_note(branch):
    branch.workspace.change("reviewer", level="minor", message=WHY)
    assert branch.release() == {"reviewer": "1.1.0"}
    assert branch.release() == {}
    assert branch.edit(AGENT, "!", "?").release() == {"reviewer": "1.1.0"}
    branch.workspace.change("reviewer", level="major", message="Worse.")
    expected = {"reviewer": ("2.0.0", ["Worse.", WHY])}
    assert coming(branch) == coming(branch, "main") == expected
    assert branch.release() == {"reviewer": "2.0.0"}
    assert coming(branch, "main...HEAD") == expected
    assert branch.edit(AGENT, "?", ".").workspace.bump().withdrawn == ("reviewer@2.0.0",)


def test_a_note_alone_makes_a_release_that_reaches_its_users(branch):
    branch.workspace.change("x", level="major", message="1.0.0 should have warned you.")
    assert coming(branch)["p"] == coming(branch, "main")["p"] == ("2.0.0", [])
    assert branch.release("p") == {"x": "2.0.0", "p": "2.0.0"}
    assert branch.release() == {"reviewer": "1.0.1"}
    assert (branch.workspace.bump().plan, branch.problems()) == ((), [])


def test_the_file_waits_while_its_atom_is_not_released(branch):
    branch.write(bloc("x", more="status: draft")).workspace.change("x", level="major")
    branch.workspace.change("reviewer", level="major")
    assert branch.release("x") == {}
    assert len(waiting(branch)) == 2


def test_a_removal_can_be_explained(branch):
    branch.write({AGENT: None}).workspace.change("reviewer", message="Use p.")
    assert coming(branch) == coming(branch, "main") == {"reviewer": ("2.0.0", ["Use p."])}
    assert (branch.release(), waiting(branch)) == ({"reviewer": "2.0.0"}, [])


def test_a_file_may_be_typed_by_hand(branch):
    text = "\ufeff---\r\nID: reviewer\r\nlevel: Major\r\n---\r\nWhy.\r\n"
    branch.write({"catalogue/changes/mine.md": text, "catalogue/changes/README.md": "Ours."})
    assert (coming(branch), branch.problems()) == ({"reviewer": ("2.0.0", ["Why."])}, [])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("---\nid: reviewer\nlevel: huge\n---\n", "invalid-value"),
        ("---\nid: reviewer\nlevle: major\n---\n", "unknown-key"),
        ("---\nid: reviewer\nlevel: major\n", "unclosed-header"),
        ("Major.", "missing-field"),
    ],
)
def test_a_faulty_file_holds_its_atom_back(branch, text, code):
    branch.write({"catalogue/changes/reviewer_1.md": text})
    assert [found for found, _, _ in branch.problems()] == [code]
    assert [problem.code for problem in branch.workspace.diff("main").problems] == [code]
    result = branch.workspace.bump()
    assert (result.plan, [each.code for each in result.left_out]) == ((), [code])


def test_a_file_for_no_atom_is_reported_and_kept(branch):
    branch.write({"catalogue/changes/a.md": "---\nid: reviewr\n---\nWhy."})
    assert branch.problems() == [("unused-change", "catalogue/changes/a.md", 1)]
    assert [problem.code for problem in branch.workspace.bump().problems] == ["unused-change"]
    assert len(waiting(branch)) == 1


@pytest.mark.parametrize(
    ("identifier", "options", "code"),
    [
        ("../x", {"level": "major"}, "unknown-atom"),
        ("reviewer", {"level": "huge"}, "invalid-value"),
        ("reviewer", {"message": " "}, "missing-field"),
        ("reviewer", {"message": "Use ghp_" + "aZ3kQ9vB7mX2" * 3}, "secret"),
    ],
)
def test_a_bad_request_writes_nothing(branch, identifier, options, code):
    with pytest.raises(Refusal) as caught:
        branch.workspace.change(identifier, **options)
    assert (caught.value.code, waiting(branch)) == (code, [])


def test_a_message_cannot_pass_for_a_header(branch):
    message = "---\nlevel: major\n---\né"
    branch.workspace.change("reviewer", message=message)
    assert coming(branch) == {"reviewer": ("1.0.1", [message])}


@pytest.mark.parametrize(
    ("level", "rule", "version"),
    [
        (None, "author-note", "1.1.0"),
        ("minor", "author-note", "1.1.0"),
        ("major", "level-raised", "2.0.0"),
    ],
)
def test_a_note_is_said_to_raise_the_level_only_if_it_does(branch, level, rule, version):
    branch.edit(AGENT, "!", ". Answer in JSON.")
    branch.workspace.change("reviewer", level=level, message=WHY)
    for refs in ((), ("main",)):
        (change,) = branch.workspace.diff(*refs).changes
        assert (change.to, {r.rule for r in change.reasons}) == (version, {"content-added", rule})


def test_a_release_that_is_only_an_explanation_outlives_the_next_bump(branch):
    branch.edit(AGENT, "!", ".").workspace.change("reviewer", message=WHY)
    assert branch.release() == {"reviewer": "1.0.1"}
    assert branch.workspace.bump().plan == ()
