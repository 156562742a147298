import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cortex.context.context import Context
from cortex.context.search import cache_folder, folder_index
from cortex.search.index import Index
from cortex.search.item import Item

PRELUDE = """
import sys
from pathlib import Path
from cortex.search.item import Item
from cortex.context.context import Context
from cortex.context.search import folder_index
read = lambda path, data: Item(path, data.decode(), keys=(path,))
index = folder_index(Context(Path.cwd()), "notes", read)
"""


def index_of(repo):
    return folder_index(Context(repo.root), "notes", lambda p, d: Item(p, d.decode(), keys=(p,)))


def found(repo, query):
    return sorted(hit.path for hit in index_of(repo).current().search(query, limit=1000))


def start(repo, script, *arguments):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script, *arguments], cwd=repo.root)


def settle(repo):
    """Until then the files are so new that they are read again whatever their status."""
    time.sleep(0.1)
    return index_of(repo).current()


def test_it_follows_new_and_removed_files_and_branches(repo):
    assert found(repo, "otter") == []
    repo.write({"notes/a.md": "otter"}).commit().git("switch", "-c", "work")
    repo.write({"notes/deep/b.md": "otters", "notes/c.txt": "otter"}).commit()
    settle(repo)
    assert found(repo, "otter") == ["a.md", "deep/b.md"]
    repo.git("switch", "main")
    assert found(repo, "otter") == ["a.md"]
    settle(repo)
    repo.write({"notes/a.md": None})
    assert found(repo, "otter") == []


@pytest.mark.skipif(os.name == "nt", reason="Windows reports no change time")
def test_an_edit_that_keeps_size_and_time_shows(repo):
    file = repo.write({"notes/a.md": "otter"}).root / "notes/a.md"
    before, status = settle(repo), file.stat()
    assert index_of(repo).current() is before
    file.write_text("heron")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (found(repo, "otter"), found(repo, "heron")) == ([], ["a.md"])


def test_a_link_is_not_followed(repo, tmp_path):
    (tmp_path / "outside.md").write_text("otter")
    (repo.write({"notes/a.md": "otter"}).root / "notes/b.md").symlink_to(tmp_path / "outside.md")
    assert found(repo, "otter") == ["a.md"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: shutil.rmtree(file.parent.parent),
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"not a database" * 999),
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        lambda file: file.write_bytes(file.read_bytes().replace(b'"otter', b'"OTTER')),
    ],
)
def test_a_deleted_or_corrupt_index_rebuilds_itself(repo, damage):
    repo.write({"notes/a.md": "otter", "notes/b.md": "heron"})
    snapshot = settle(repo)
    damage(next(cache_folder(Context(repo.root)).glob("*.db")))
    assert [hit.path for hit in snapshot.search("heron")] == ["b.md"]
    assert start(repo, "assert index.current().items['a.md'].text == 'otter'").wait() == 0
    assert found(repo, "otter") == ["a.md"]


def test_a_cache_that_arrives_with_a_clone_is_not_used(repo, tmp_path):
    repo.write({"notes/a.md": "otter"})
    planted = folder_index(Context(repo.root), "notes", lambda path, _: Item(path, "planted"))
    assert planted.current().search("planted")
    repo.git("add", "-f", ".cortex")
    repo.commit().git("clone", "-q", ".", str(tmp_path / "clone"))
    repo.root = tmp_path / "clone"
    assert list(repo.root.glob(".cortex/search-*/*.db"))
    assert (found(repo, "planted"), found(repo, "otter")) == ([], ["a.md"])


def test_eight_processes_each_find_what_they_wrote(repo):
    script = """
for n in range(8):
    name = f"w{sys.argv[1]}x{n}"
    Path("notes", f"{name}.md").write_text(f"otter {name}")
    assert [hit.path for hit in index.current().search(name)] == [f"{name}.md"]
"""
    (repo.root / "notes").mkdir()
    processes = [start(repo, script, str(n)) for n in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert len(found(repo, "otter")) == 64


def test_threads_share_an_index(repo):
    def write_and_find(n):
        return found(repo.write({f"notes/{n}.md": f"word{n}"}), f"word{n}")

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write_and_find, range(30))) == [[f"{n}.md"] for n in range(30)]


def test_keys_and_keywords_need_no_numpy(repo):
    repo.write({"notes/a.md": "otter", "notes/b.md": "heron"})
    script = """
assert list(index.with_keys(["b.md", "c.md"])) == ["b.md"]
assert index.current().search("otter")
assert not {"numpy", "onnxruntime", "huggingface_hub"} & set(sys.modules)
"""
    assert start(repo, script).wait() == 0


def test_a_snapshot_whose_file_is_lost_still_finds_by_detail(tmp_path):
    items = {"a": Item("a", "otter", detail="river \ud800 bank"), "b": Item("b", "heron")}
    snapshot = Index(tmp_path / "index.db").following(dict.fromkeys(items, "first"), items.get)
    (tmp_path / "index.db").unlink()
    assert [hit.path for hit in snapshot.search("bank")] == ["a"]
