"""What is carried over from one snapshot to the next must answer as a fresh build does."""

import json
import random
import time

import pytest

from cortex.context.context import Context
from cortex.context.search import search_method
from cortex.search.index import FolderIndex
from cortex.search.item import Item

WORDS = ["otter", "heron", "river", "deploy", "timeout", "cache", "bridge", "why?"]


def read(path, data):
    return Item(path, **json.loads(data))


def answers(snapshot, embedder):
    subsets = None, snapshot.subset("ann's", lambda item: item.author == "ann")
    return [
        [(hit.path, hit.score) for hit in snapshot.search(query, embedder, within=subset)]
        for query in ("otter river", "what did bob say of the cache?", "bridge in 1970")
        for subset in subsets
    ]


@pytest.mark.parametrize("with_model", [False, True])
def test_a_running_index_answers_as_a_fresh_one(repo, with_model):
    embedder = search_method(Context(repo.root)).embedder if with_model else None
    assert bool(embedder) == with_model
    chance, folder, names = random.Random(5), repo.root / "notes", []
    running, kept = FolderIndex(folder, read), []
    for step in range(40):
        move = chance.choice(["add"] * 5 + ["backdate", "edit", "remove"]) if names else "add"
        name = chance.choice(names) if move in ("edit", "remove") else f"{step % 3}/{step}.md"
        item = {
            "text": " ".join(chance.choices(WORDS, k=chance.randint(1, 6))),
            "detail": chance.choice(["", "otter"]),
            "author": chance.choice(["ann", "bob"]),
            "thread": chance.choice(["", "one", "two"]),
            "time": -step if move == "backdate" else step,
        }
        repo.write({f"notes/{name}": None if move == "remove" else json.dumps(item)})
        names = [each for each in names if each != name] + [name] * (move != "remove")
        time.sleep(chance.choice([0, 0.05]))
        expected = answers(FolderIndex(folder, read).current(), embedder)
        snapshot = running.current()
        assert answers(snapshot, embedder) == expected
        assert sorted(snapshot.items) == sorted(names)
        kept.append((snapshot, expected))
    # Another thread may still be reading an earlier snapshot.
    assert all(answers(snapshot, embedder) == expected for snapshot, expected in kept)


def test_a_new_file_is_the_only_one_read_or_tested(repo):
    repo.write({f"notes/{n}.md": '{"text": "otter"}' for n in range(20)})
    time.sleep(0.1)
    index, tested = FolderIndex(repo.root / "notes", read), []
    index.current().subset("all", lambda item: True)
    repo.write({"notes/new.md": '{"text": "otter"}'})
    subset = index.current().subset("all", lambda item: not tested.append(item.id))
    assert (len(subset), tested) == (21, ["new.md"])


def test_a_file_and_a_link_can_take_each_others_place(repo):
    repo.write({"notes/a.md": '{"text": "otter"}', "outside.md": '{"text": "heron"}'})
    file, index = repo.root / "notes/a.md", FolderIndex(repo.root / "notes", read)
    assert list(index.current().items) == ["a.md"]
    file.unlink()
    file.symlink_to(repo.root / "outside.md")
    assert list(index.current().items) == []
    file.unlink()
    file.write_text('{"text": "river"}')
    assert index.current().items["a.md"].text == "river"
