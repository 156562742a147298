import pytest

from cortex.model.terms import is_id
from tests.support import agent, bloc, skill


def ids(repo):
    return {atom.path: atom.id for atom in repo.workspace.list()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("C# / .NET Expert", "c-net-expert"), ("Cœur d'été", "coeur-dete"), ("审查", "file")],
)
def test_an_id_is_slugged_from_the_name_or_else_the_file(repo, name, expected):
    assert ids(repo.write({"agents/file.md": agent(name)})) == {"agents/file.md": expected}


def test_any_name_gives_a_valid_id(repo):
    repo.write({f"agents/{name}.md": agent(name) for name in ("审查", "测试", "x" * 200)})
    assert len({identifier for identifier in ids(repo).values() if is_id(identifier)}) == 3


def test_namesakes_are_qualified_by_folder_with_a_warning(repo):
    repo.write({"a/x.md": agent(), "b/y.md": agent()})
    assert ids(repo) == {"a/x.md": "a.reviewer", "b/y.md": "b.reviewer"}
    for problem in repo.workspace.validate().problems:
        assert (problem.code, problem.severity) == ("duplicate-name", "warning")
        assert "a/x.md" in problem.message
        assert "b/y.md" in problem.message
    assert len(set(ids(repo.write({"a/z.md": agent()})).values())) == 3


def test_two_explicit_equal_ids_are_an_error(repo):
    (text,) = bloc("x").values()
    repo.write({"catalogue/blocs/x.md": text}).release()
    repo.write({"catalogue/blocs/y.md": text})
    assert [code for code, _, _ in repo.problems()] == ["duplicate-id", "duplicate-id"]
    assert repo.workspace.bump().plan == ()


def test_a_released_atom_keeps_its_id_when_a_namesake_appears(repo):
    repo.write({"z/x.md": agent()}).release()
    repo.write({"a/y.md": agent()})
    assert ids(repo) == {"z/x.md": "reviewer", "a/y.md": "a.reviewer"}


def test_a_released_atom_keeps_its_id_when_its_name_changes(repo):
    repo.write({"agents/x.md": agent()}).release()
    assert repo.write({"agents/x.md": agent("critic")}).release() == {"reviewer": "2.0.0"}
    repo.move("agents/x.md", "agents/y.md").edit("agents/y.md", "Read", "Study")
    assert ids(repo) == {"agents/y.md": "reviewer"}


def test_a_move_makes_no_version_but_is_recorded(repo):
    repo.write({"agents/x.md": agent()}).release()
    repo.move("agents/x.md", "agents/team/y.md")
    assert repo.workspace.diff().changes == ()
    result = repo.workspace.bump()
    assert (result.changes, [move.to for move in result.moves]) == ((), ["agents/team/y.md"])
    assert repo.workspace.bump().plan == ()
    repo.commit().write({"agents/team/y.md": agent("critic", body="Something else.")})
    assert ids(repo) == {"agents/team/y.md": "reviewer"}


def test_identical_files_that_move_together_keep_their_ids(repo):
    repo.write({"old/a/x.md": agent(), "old/b/x.md": agent()}).release()
    repo.move("old", "new")
    assert ids(repo) == {"new/a/x.md": "a.reviewer", "new/b/x.md": "b.reviewer"}


def test_mv_settles_an_ambiguous_move(repo):
    repo.write({"agents/x.md": agent()}).release()
    repo.write({"agents/x.md": None, "a/y.md": agent(body="One."), "b/z.md": agent(body="Two.")})
    assert [code for code, _, _ in repo.problems()] == ["ambiguous-move", "ambiguous-move"]
    assert repo.workspace.bump().plan == ()
    repo.workspace.mv("reviewer", "b/z.md")
    assert repo.release() == {"reviewer": "1.1.0", "a.reviewer": "1.0.0"}
    assert ids(repo)["b/z.md"] == "reviewer"


def test_mv_moves_a_skill_with_its_side_files(repo):
    repo.write({"skills/deploy/SKILL.md": skill(), "skills/deploy/run.sh": "x"})
    (repo.root / "skills/deploy/run.sh").chmod(0o755)
    repo.release()
    repo.workspace.mv("deploy", "ops/deploy")
    assert ids(repo) == {"ops/deploy/SKILL.md": "deploy"}
    assert not (repo.root / "skills").exists()
    assert repo.workspace.bump().plan == ()


def test_a_released_file_that_loses_its_header_is_still_that_atom(repo):
    repo.write({"team/x.md": agent(more="tools: Read")}).release()
    (change,) = repo.write({"team/x.md": "Read the change."}).workspace.diff().changes
    assert (change.action, change.reasons[0].rule) == ("UPDATE", "privilege-gained")
