import random
import shutil
import time

import pytest

from cortex.storage import git_trees, working_tree
from cortex.storage.git_trees import CommitTree, IndexTree
from cortex.storage.repository import Repository
from cortex.storage.working_tree import WorkingTree
from tests.support import Repo


@pytest.mark.parametrize("ignored", ["", "skills\n"])
def test_files_under_a_folder_that_became_a_symlink_are_not_listed(repo, tmp_path, ignored):
    repo.write({"skills/a/SKILL.md": "One."}).commit()
    (repo.root / "skills").rename(tmp_path / "outside")
    (repo.root / "skills").symlink_to(tmp_path / "outside")
    repo.write({".git/info/exclude": ignored})
    assert WorkingTree(Repository(repo.root)).paths == [
        "cortex.yml",
        *([] if ignored else ["skills"]),
    ]


@pytest.mark.parametrize("count", [2, 150])
def test_untracked_files_are_listed_unless_ignored(repo, count):
    repo.write({".gitignore": "*.log\nbuild/\n"}).commit()
    wanted = {f"new [{n}]/deep/a.md": "" for n in range(count)}
    repo.write(wanted | {"new [0]/a.log": "", "build/b.md": ""})
    assert WorkingTree(Repository(repo.root)).paths == sorted([".gitignore", "cortex.yml", *wanted])


def test_a_file_that_became_a_folder_is_listed_and_so_is_the_reverse(repo):
    (repo.root / "link").symlink_to("file")
    repo.write({"file": "", "folder/a": ""}).commit()
    shutil.rmtree(repo.root / "folder")
    repo.write({"file": None, "link": None}).write({"file/b": "", "link/c": "", "folder": ""})
    assert WorkingTree(Repository(repo.root)).paths == ["cortex.yml", "file/b", "folder", "link/c"]


def test_a_commit_listed_from_another_is_the_same_as_one_listed_whole(repo, monkeypatch):
    monkeypatch.setattr(git_trees, "_WORTH_KEEPING", 0)
    files = {"w/cortex.yml": "format: 1\n", "w/a": "1", "w/b": "2", "w/c/d": "3", "beside": "4"}
    repo.write(files).commit()
    own, plain = Repository(repo.root / "w", is_own=True), Repository(repo.root / "w")
    assert CommitTree(own, "HEAD").paths == ["a", "b", "c/d", "cortex.yml"]
    (repo.root / "w/b").chmod(0o755)
    repo.write({"w/a": None, "w/c/d": "5", "beside": "6"}).write({"w/a/é": "7"}).commit()
    expected = CommitTree(plain, "HEAD").entries
    monkeypatch.setattr(CommitTree, "_listed", None)
    assert CommitTree(own, "HEAD").entries == expected


@pytest.mark.parametrize("folder", ["", "a"])
def test_under_random_staging_the_index_lists_as_the_tree_that_git_would_commit(tmp_path, folder):
    chance, repo = random.Random(folder), Repo.create(tmp_path / "unborn")
    (repo.root / folder).mkdir(exist_ok=True)
    for step in range(40):
        path = "/".join(chance.choices("ab", k=2)) + chance.choice(("", "/c", " é.md"))
        blob = repo.write({"new": chance.choice(("", str(step)))}).git("hash-object", "-w", "new")
        mode = chance.choice(("100644", "100755", "120000", "160000"))
        match chance.randrange(6):
            case 0:
                repo.git("update-index", "--force-remove", path)
            case 1:
                repo.git("update-index", "--force-remove", "a/later")
                repo.write({"a/later": "Later."}).git(
                    "add", *chance.choice(([], ["-N"])), "a/later"
                )
            case 2 if step > 5:
                repo.git("commit", "-q", "--allow-empty", "-m", "Next")
            case _:
                repo.git("update-index", "--add", "--replace", "--cacheinfo", mode, blob, path)
        would_be = repo.git("commit-tree", "-m", "Would be", repo.git("write-tree"))
        expected = CommitTree(Repository(repo.root / folder), would_be).entries
        index, meanwhile = (IndexTree(Repository(repo.root / folder)) for _ in range(2))
        with meanwhile.listed_meanwhile():
            assert index.entries == expected, step
        assert meanwhile.entries == expected, step


def test_a_workspace_that_is_moved_with_its_caches_lists_its_commit_afresh(repo, monkeypatch):
    monkeypatch.setattr(git_trees, "_WORTH_KEEPING", 0)
    repo.write({"old/cortex.yml": "format: 1\n", "old/gone": ""}).commit()
    assert "gone" in CommitTree(Repository(repo.root / "old", is_own=True), "HEAD").paths
    repo.move("old", "new").write({"new/gone": None}).commit()
    assert CommitTree(Repository(repo.root / "new", is_own=True), "HEAD").paths == ["cortex.yml"]


def test_under_random_changes_the_listing_is_the_one_that_git_gives(repo, monkeypatch):
    monkeypatch.setattr(working_tree, "_WORTH_KEEPING", 0)
    chance, folders = random.Random(0), ["a", "a/b", "a/b/c", "d", "e/f"]
    repo.write({f"{folder}/kept.md": "" for folder in folders}).commit()
    for step in range(40):
        folder = chance.choice(folders)
        match chance.randrange(7):
            case 0:
                shutil.rmtree(repo.root / folder, ignore_errors=True)
            case 1:
                repo.git("add", "-A")
            case 2:
                repo.git("rm", "-r", "-q", "-f", "--cached", "--ignore-unmatch", folder)
            case 3:
                repo.write({".git/info/exclude": chance.choice(["*.log", "new/", ""])})
            case _:
                repo.write({f"{folder}/{chance.choice(['x.md', 'y.log', 'new/z.md'])}": ""})
        time.sleep(chance.choice([0, 0.06]))
        listed = repo.git("ls-files", "--cached", "--others", "--exclude-standard").split()
        expected = sorted(path for path in listed if (repo.root / path).is_file())
        assert WorkingTree(Repository(repo.root, is_own=True)).paths == expected, step
    assert (repo.root / ".cortex/cache/folders").exists()


def test_a_repository_that_stays_open_sees_every_move_of_head(repo):
    repository = Repository(repo.write({"a.md": "One"}).commit().root, is_own=True)
    for move in (
        "commit --allow-empty -m Two",
        "pack-refs --all",
        "commit --allow-empty -m Three",
        "switch -c side HEAD~",
        "switch --detach HEAD~",
        "switch side",
        "reset --hard HEAD~",
    ):
        assert repository.find_commit("HEAD")
        repo.git(*move.split())
        assert repository.find_commit("HEAD") == repo.git("rev-parse", "HEAD").strip(), move
    repo.git("switch", "--orphan", "empty")
    assert repository.find_commit("HEAD") is None
