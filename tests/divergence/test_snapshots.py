import json

import pytest

from cortex import Refusal
from cortex.divergence import snapshots
from cortex.storage.tree import cannot_read
from tests.support import Repo, agent, bloc, document, skill

FILES = {
    "agents/x.md": agent(),
    "deploy/SKILL.md": skill(),
    "deploy/logo.png": b"\0\xff",
    **bloc("b"),
}


def refused(operation, *arguments):
    with pytest.raises(Refusal) as caught:
        operation(*arguments)
    return caught.value.code


def test_a_snapshot_is_an_annotated_tag_that_verifies(repo):
    repo.write(FILES).commit().git("tag", "-a", "-m", "Not one", "v1")
    made = repo.json("snapshot", "create", "q1", "-m", "#1 of the year")
    assert repo.git("cat-file", "-t", "q1") == "tag"
    assert (made["commit"], made["message"]) == (repo.git("rev-parse", "HEAD"), "#1 of the year")
    repo.write(bloc("later")).commit()
    assert repo.json("snapshot", "list") == [made]
    assert repo.json("snapshot", "show", "q1")["counts"] == {"bloc": 2, "profile": 1}
    assert "intact" in repo.run("snapshot", "verify", "q1").stdout
    assert refused(repo.workspace.snapshots.create, "q1") == "snapshot-exists"
    assert refused(repo.workspace.snapshots.create, "-x") == "invalid-value"
    assert refused(repo.workspace.snapshots.show, "v1") == "unknown-snapshot"

    repo.git("tag", "-f", "-a", "-m", repo.git("tag", "-l", "--format=%(contents)", "q1"), "q1")
    assert repo.json("snapshot", "verify", "q1", status=1)["valid"] is False


@pytest.mark.parametrize("change", [{"agents/x.md": agent("y")}, {"agents/y.md": agent("y")}])
def test_uncommitted_changes_are_refused(repo, change):
    repo.write(FILES).commit().write(change)
    assert refused(repo.workspace.snapshots.create, "q1") == "uncommitted-changes"
    assert repo.git("tag") == ""


def test_equal_content_has_an_equal_hash_whatever_its_history(repo, tmp_path):
    repo.write({**FILES, "agents/x.md": agent("former")}).release()
    repo.write(FILES).move("agents", "team/agents").release()
    other = Repo.create(tmp_path / "other", "--object-format=sha256").write(FILES).commit()
    first = repo.workspace.snapshots.create("a").hash
    assert other.workspace.snapshots.create("b").hash == first
    other.write({"projects/p/notes/n.md": document("kind: memory")}).commit()
    assert other.workspace.snapshots.create("c").hash == first
    other.write({"projects/p/notes/n.md": document("kind: MemoryProjectConvention")}).commit()
    assert other.workspace.snapshots.create("d").hash != first


def test_an_export_holds_the_catalogue_alone_and_shows_tampering(repo):
    repo.write({**FILES, "private.txt": "Unrelated"}).release()
    exported = repo.json("snapshot", "export", "out.json")
    assert exported["hash"] == repo.workspace.snapshots.create("q1").hash
    assert "Unrelated" not in repo.read("out.json")
    assert repo.workspace.snapshots.verify("out.json").valid
    assert repo.workspace.diverge("out.json").score == 0
    assert refused(repo.workspace.snapshots.export, "private.txt") == "path-taken"
    assert refused(repo.workspace.diverge, "private.txt") == "invalid-value"
    repo.edit("out.json", "Ship it.", "Sink it.")
    assert refused(repo.workspace.diverge, "out.json") == "record-altered"


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_export_of_files_that_git_cannot_give_is_refused(repo, monkeypatch, dry_run):
    repo.write(FILES).commit()
    lacking = cannot_read("this clone lacks its content")
    packed = snapshots._packed
    monkeypatch.setattr(snapshots, "_packed", lambda path, mode, _: packed(path, mode, lacking))
    with pytest.raises(Refusal, match="lacks its content"):
        repo.workspace.snapshots.export("out.json", dry_run=dry_run)
    assert "out.json" not in repo.files()


def test_an_export_may_have_its_keys_sorted(repo):
    repo.write(FILES).commit().workspace.snapshots.export("out.json")
    repo.write(
        {"out.json": json.dumps(json.loads(repo.read("out.json")), sort_keys=True, indent=4)}
    )
    assert repo.workspace.snapshots.verify("out.json").valid


def test_a_snapshots_name_is_not_taken_for_the_file_to_write(repo):
    repo.write(FILES).commit().workspace.snapshots.create("q1")
    assert "Give the FILE" in repo.run("snapshot", "export", "q1", status=2).stderr
    assert "q1" not in repo.files()
