"""A working tree of one folder has just what the whole tree has there."""

import shutil

import pytest

from cortex.storage.repository import Repository
from cortex.storage.working_tree import WorkingTree


def _link_in_place(repo, folder):
    (repo.root / folder).rename(repo.root / "moved")
    (repo.root / folder).symlink_to(repo.root / "moved")


CHANGES = {
    "none": lambda repo: None,
    "new files": lambda repo: repo.write({"projects/b/c.md": "", "new.md": "", "agents/b.md": ""}),
    "an ignored file": lambda repo: repo.write({"projects/a/trace.log": ""}),
    "many new files": lambda repo: repo.write(
        {f"{top}/{n:0100}": "" for top in ("projects", "agents") for n in range(250)}
    ),
    "deleted": lambda repo: shutil.rmtree(repo.root / "projects"),
    "untracked": lambda repo: repo.git("rm", "-r", "--cached", "projects"),
    "a link inside": lambda repo: _link_in_place(repo, "projects/a"),
    "itself a link": lambda repo: _link_in_place(repo, "projects"),
    "sparse": lambda repo: repo.git("sparse-checkout", "set", "agents"),
    "no repository": lambda repo: shutil.rmtree(repo.root / ".git"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_one_folder_is_listed_as_in_the_whole_tree(repo, change):
    names = ("projects/a/project.md", "projects.md", "projects-old/a.md", "agents/projects/a.md")
    repo.write({**dict.fromkeys(names, "Text.\n"), ".gitignore": "*.log\n"}).commit()
    CHANGES[change](repo)
    whole, part = (WorkingTree(Repository(repo.root), top) for top in ("", "projects"))
    expected = [path for path in whole.paths if path.split("/")[0] == "projects"]
    assert part.paths == expected
    assert list(map(part.read, expected)) == list(map(whole.read, expected))
    assert bool(expected) == (change != "deleted")
