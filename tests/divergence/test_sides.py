import json
import shutil

import pytest

from cortex import Refusal
from tests.divergence.test_scoring import note
from tests.divergence.test_signals import found, prose
from tests.support import Repo, agent, bloc


def clone(repo, folder, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(folder))
    return Repo(folder, repo.clock)


def changers(repo, side):
    return {each.id: each.changed_by for each in repo.workspace.diverge(side).differences}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def test_an_export_of_a_fork_knows_the_ancestor(repo, tmp_path):
    repo.write(bloc("old", body=prose(1))).commit()
    team = clone(repo, tmp_path / "team")
    team.write(bloc("old", body=f"{prose(1)} More.") | bloc("theirs", body=prose(2))).commit()
    team.workspace.snapshots.export("../team.json")
    repo.write(bloc("ours", body=prose(2))).commit()
    assert changers(repo, "../team.json") == {"old": "a", "theirs": "a", "ours": "b"}
    assert found(repo, "../team.json") == [("theirs", "ours", "promote_to_souche")]
    assert repo.workspace.promote("old", "../team.json").atoms[0].action == "updated"


@pytest.mark.parametrize("side", ["../b", "../b#HEAD~1", "../b.json"])
def test_two_workspaces_of_one_repository_inherit_nothing_from_each_other(repo, side):
    for name in "ab":
        repo.write(under(name, {"cortex.yml": "", **bloc(f"x-{name}", body=prose(1))}))
    repo.commit().commit()
    Repo(repo.root / "b", repo.clock).workspace.snapshots.export("../b.json")
    here = Repo(repo.root / "a", repo.clock)
    assert found(here, side) == [("x-b", "x-a", "promote_to_souche")]
    assert changers(here, side) == {"x-a": None, "x-b": None}


def test_a_folder_inside_the_workspace_is_a_side_of_its_own(repo):
    repo.write({**bloc("x"), "vendor/agents/a.md": agent()}).commit()
    assert changers(repo, "./vendor") == {"x": None}


def test_a_workspace_that_moved_into_a_subfolder_keeps_its_ancestor(repo, tmp_path):
    repo.write(bloc("x") | bloc("y")).commit()
    team = clone(repo, tmp_path / "team")
    team.move("catalogue", "ai/catalogue").move("cortex.yml", "ai/cortex.yml")
    team.write(under("ai", bloc("x", body="Rest."))).commit()
    for side in ("../team", "../team/ai", team.root.as_uri()):
        assert changers(repo, side) == {"x": "a"}
    assert changers(Repo(team.root / "ai", repo.clock), str(repo.root)) == {"x": "b"}


def test_a_shallow_clone_says_why_it_has_no_ancestor(repo, tmp_path):
    repo.write(bloc("x")).commit()
    team = clone(repo, tmp_path / "team").write(bloc("y")).commit()
    clone(team, tmp_path / "shallow", "--depth=1")
    assert "--unshallow" in repo.run("diverge", "../shallow").stderr
    assert "--unshallow" in repo.workspace.pollinate("../shallow", meaning=False).notice
    assert repo.workspace.diverge("../team").notice is None


@pytest.mark.parametrize("sides", [("",), ("HEAD", "")])
def test_an_unset_variable_does_not_pass_a_check(repo, sides):
    done = repo.commit().json("diverge", *sides, "--fail-above", "5", status=1)
    assert done["error"]["code"] == "unknown-ref"


def test_a_lesson_that_both_wrote_word_for_word_is_one_item(repo, tmp_path):
    repo.write(note("a", "MemoryPattern", "Retry once.") | note("b", "MemoryPattern", "Rest."))
    Repo(tmp_path / "other", repo.clock).write(note("c", "MemoryPattern", "Retry once."))
    axis = repo.workspace.diverge("../other").axes["learning"]
    assert (axis.score, axis.added, axis.removed) == (50, ("b",), ())


def plugin(version, body):
    manifest = {"name": "p", "version": version, "description": prose(9, 2)}
    return {"p/.claude-plugin/plugin.json": json.dumps(manifest), "p/agents/a.md": agent(body=body)}


def test_a_number_that_both_declared_for_different_content_is_flagged(repo, tmp_path):
    repo.write(plugin("1.0.0", "One.")).commit()
    team = clone(repo, tmp_path / "team").write(plugin("1.0.0", "Two."))
    assert repo.workspace.diverge("../team").version_clashes == ()
    team.write(plugin("1.1.0", "Two."))
    repo.write(plugin("1.1.0", "Three."))
    clashes = repo.workspace.diverge("../team").version_clashes
    assert [(each.id, each.version) for each in clashes] == [("plugin.p", "1.1.0")]


def test_a_promoted_plugin_is_no_signal(repo, tmp_path):
    Repo(tmp_path / "other", repo.clock).write(plugin("1.0.0", prose(1)))
    with pytest.raises(Refusal, match=r'other has no atom "plugin\.q"'):
        repo.workspace.promote("plugin.q", "../other")
    repo.workspace.promote("plugin.p", "../other")
    assert found(repo) == []


def test_what_both_renamed_is_still_inherited(repo, tmp_path):
    repo.write(bloc("old", body=prose(1))).commit()
    team = clone(repo, tmp_path / "team")
    for side, name in ((repo, "ours"), (team, "theirs")):
        shutil.rmtree(side.root / "catalogue")
        side.write(bloc(name, body=f"{prose(1)} And {name}."))
    assert found(repo, "../team") == []


def test_the_text_says_when_the_way_back_is_the_graver(repo):
    repo.write({"agents/a.md": agent(more="tools: Read\nskills: [x]"), **bloc("x"), **bloc("y")})
    repo.commit().edit("agents/a.md", "[x]", "[x, y]")
    assert "major  minor from A to B" in repo.run("diverge", "HEAD").stdout
