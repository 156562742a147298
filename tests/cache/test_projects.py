"""What is kept of notes, missions and learning records never changes an answer."""

import os
import random
import time

from cortex.cache.facts import cached_by_group
from cortex.context.context import Context
from cortex.learning.views import overview
from cortex.missions.views import board, open_work
from cortex.problems import in_order
from cortex.storage.git_trees import CommitTree, IndexTree
from cortex.storage.tree import MemoryTree, cannot_read
from cortex.versions.state import State
from cortex.workspace.checks import further_findings
from tests.missions.example import Team, evidence, mission, review

SWAPS = [
    (b"A note", "A\u202ene".encode()),
    (b"LONG_TERM", b"LONG_TERN"),
    (b"id: one", b"id: two"),
    (b"dev", b"qev"),
    (b":", b";"),
]


def settled(repo):
    """A file has a stamp only once the file system's clock has moved on."""
    time.sleep(0.06)
    return Context(repo.root).working_tree()


def answers(tree):
    found = in_order(further_findings(State(tree)))
    return found, board(tree), open_work(tree), overview(tree)


def edit(repo, chance, originals):
    path = chance.choice(sorted(originals))
    file, how = repo.root / path, chance.choice(["swap", "swap", "delete", "copy", "restore"])
    if how == "restore" or not file.exists():
        repo.write(originals if chance.random() < 0.5 else {path: originals[path]})
    elif how == "swap":
        data, before = file.read_bytes(), file.stat()
        file.write_bytes(data.replace(*chance.choice([s for s in SWAPS if s[0] in data] or SWAPS)))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif how == "copy":
        file.with_stem(f"{file.stem}0").write_bytes(file.read_bytes())
    else:
        file.unlink()


def test_random_edits_give_the_answers_that_no_cache_would(repo):
    team = Team(repo).launch()
    team.attempt(review("FAIL", evidence(passed=False, kind="network")))
    team.move("add-index", "REWORK")
    team.deliver()
    team.missions.create(mission(id="later"))
    for name in ("one", "two", "six"):
        repo.workspace.memory.store("A note", tier="LONG_TERM", fields={"id": name})
        repo.workspace.memory.claim(name)
    # Enough of them for what is known of each to be kept.
    repo.write({f"projects/default/notes/plain/{n}.md": "A note" for n in range(70)}).commit()
    originals = {
        path: data
        for path, data in repo.files().items()
        if path.startswith("projects/") and "/plain/" not in path
    }
    chance, seen = random.Random(0), set()
    for step in range(20):
        edit(repo, chance, originals)
        trees = [settled(repo)]
        if step % 4 == 0:
            repo.git("add", "-A")
            trees += [IndexTree(trees[0].repository), CommitTree(trees[0].repository, "HEAD")]
        for tree in trees:
            expected = answers(MemoryTree({path: tree.read(path) for path in tree.paths}))
            assert answers(tree) == answers(tree) == expected
            seen.add(tuple(expected[0]))
    assert len(seen) > 8
    assert all(list(repo.root.glob(f".cortex/cache/{name}.*")) for name in ("missions", "notes"))


def test_only_what_has_changed_or_could_not_be_read_is_worked_out_again(repo):
    repo.write({"a": "1", "b": "2", "c": "3", "d": "4"})
    asked = []

    def contents():
        tree = settled(repo)

        def work(paths):
            asked.append(paths[0])
            return b"".join(map(tree.read, paths)), [cannot_read("").finding("d")] * ("d" in paths)

        return [v for v, _ in cached_by_group(tree, "test", [("a", "b"), ("c",), ("d",)], work)]

    assert contents() == [b"12", b"3", b"4"]
    repo.write({"b": "5"})
    assert contents() == [b"15", b"3", b"4"]
    assert asked == ["a", "c", "d", "a", "d"]


def test_a_credential_in_a_note_is_not_copied_into_the_cache(repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    note = f"---\nid: {token}\n---\n\nA note.\n"
    repo.write({f"projects/default/notes/{name}.md": note for name in "ab"})
    repo.write({f"projects/default/notes/{n}.md": "A note" for n in range(70)})
    state = State(settled(repo))
    found = list(further_findings(state))
    assert sorted(finding.code for finding in found) == ["duplicate-id", "secret", "secret"]
    kept = [file.read_bytes() for file in repo.root.glob(".cortex/cache/*")]
    assert kept and not any(token[4:20].encode() in data for data in kept)
