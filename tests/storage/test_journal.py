import shutil
import subprocess
import sys

import pytest

from cortex import Refusal
from cortex.storage import journal
from cortex.storage.plan import Delete, Write

DIE_AT_STEP = """
import os, pathlib, shutil, sys
from cortex.storage import journal
from cortex.storage.plan import Delete, Write
calls = iter(range(int(sys.argv[2]), -1, -1))
def dying(real):
    return lambda *arguments: real(*arguments) if next(calls) else os._exit(9)
os.fsync, shutil.move = dying(os.fsync), dying(shutil.move)
root = pathlib.Path(sys.argv[1])
with journal.locked(root):
    journal.apply(root, (Write("a", b"new"), Write("d/b", b"new"), Delete("c")))
"""
BEFORE, AFTER = {"a": b"old", "c": b"old"}, {"a": b"new", "d/b": b"new"}


def interrupted(repo, step):
    repo.write(BEFORE)
    done = subprocess.run([sys.executable, "-c", DIE_AT_STEP, str(repo.root), str(step)])
    assert done.returncode == 9
    return repo


@pytest.mark.parametrize("step", range(7))
def test_a_killed_change_happens_whole_or_not_at_all(bare_repo, step):
    journal.recover(interrupted(bare_repo, step).root)
    assert bare_repo.files() == (BEFORE if step < 3 else AFTER)


def test_an_edit_made_after_the_crash_is_kept(bare_repo):
    journal.recover(interrupted(bare_repo, 4).write({"a": "mine"}).root)
    assert bare_repo.files() == AFTER | {"a": b"mine"}


def test_a_journal_that_arrives_in_a_copy_is_not_replayed(bare_repo, tmp_path):
    copy = shutil.copytree(interrupted(bare_repo, 4).root, tmp_path / "copy")
    journal.recover(copy)
    assert (copy / "a").read_bytes() == b"old"


@pytest.mark.parametrize(
    "path", ["../x", "/x", "C:/x", "a\\..\\..\\x", ".git/hooks/x", "out/x", "in/x"]
)
def test_no_step_leaves_the_workspace(bare_repo, tmp_path, path):
    (bare_repo.root / "out").symlink_to(tmp_path)
    (bare_repo.root / "in").symlink_to(".git")
    with journal.locked(bare_repo.root), pytest.raises(Refusal, match="outside"):
        journal.apply(bare_repo.root, (Write("fine", b""), Write(path, b"")))
    assert not (bare_repo.root / "fine").exists()


def test_a_rewritten_file_keeps_its_mode_and_an_emptied_folder_goes(bare_repo):
    root = bare_repo.write({"run": "a", "d/e/f": "x"}).root
    (root / "run").chmod(0o750)
    with journal.locked(root), journal.locked(root):
        journal.apply(root, (Write("run", b"b"), Delete("d/e/f")))
    assert (root / "run").stat().st_mode & 0o777 == 0o750
    assert not (root / "d").exists()
    assert bare_repo.git("status", "--short") == "?? run"
