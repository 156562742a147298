"""The hook's table gives what the notes' own operations give, whatever is done to the files."""

import contextlib
import os
import random
import shutil
import time
from datetime import UTC, datetime

import pytest

from cortex import Refusal
from cortex.agent_hook import note_rows
from cortex.agent_hook.brief import briefs
from cortex.agent_hook.note_table import notes_at
from cortex.memory.note import note_text
from tests.support import document

PLACES = ["a.py", "b.py", "c.py"]
NOTES = "projects/shop/notes"
HEADERS = [
    "",
    "tier: IDENTITY_CORE",
    "tier: ARCHIVE",
    "sessionEnd: explicit",
    "kind: MemoryBlocage\nwhat: Stuck",
    "validUntil: 2001-01-01",
    "validUntil: 2999-01-01\ndeprecated: true",
    "createdAt: 2020-01-01",
    "tier: [",
]


@pytest.fixture
def shop(repo):
    repo.workspace.projects.create("shop")
    return repo


def shown(repo, place):
    return [note.line.decode() for note in notes_at(repo.root, [place]).get(place, [])]


def edits(repo, chance):
    memory, knowledge = repo.workspace.memory, repo.workspace.knowledge

    def any_file(pattern="notes/**/*.md"):
        return chance.choice(sorted((repo.root / "projects/shop").glob(pattern)) or [None])

    def by_hand():
        name = chance.choice(["", "team/", "team/old/", ".hidden/"]) + chance.choice("uvwxyz")
        own = chance.choice(["", "", "id: twin\n"]) + chance.choice(HEADERS)
        repo.write({f"{NOTES}/{name}.md": document(f"files: [{chance.choice(PLACES)}]\n{own}")})

    def keep_size_and_time():
        if file := any_file():
            before = file.stat()
            old, new = chance.sample(PLACES, 2)
            file.write_text(file.read_text().replace(old, new))
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def remove(pattern):
        if file := any_file(pattern):
            file.unlink()

    def on_a_note(operation, *arguments):
        if notes := sorted(note.id for note in memory.list(include_archived=True)):
            with contextlib.suppress(Refusal):
                operation(chance.choice(notes), *arguments)

    return [
        *[by_hand, keep_size_and_time] * 3,
        lambda: memory.store("Stored", files=chance.sample(PLACES, 2)),
        lambda: on_a_note(memory.reclassify, chance.choice(["ARCHIVE", "IDENTITY_CORE"]), "Why"),
        lambda: on_a_note(knowledge.deprecate),
        lambda: on_a_note(memory.delete),
        lambda: remove("notes/**/*.md"),
        lambda: remove("events/_notes/*.json"),
        lambda: shutil.rmtree(repo.root / NOTES / "team/old", ignore_errors=True),
        # Only a file that has settled is taken on trust.
        *[lambda: time.sleep(0.05)] * 2,
    ]


@pytest.mark.parametrize("seed", range(2))
def test_the_table_follows_random_edits(shop, seed):
    chance = random.Random(seed)
    choices, sizes = edits(shop, chance), set()
    for _ in range(120):
        # The hook tells the time by the system's clock.
        shop.clock.now = datetime.now(UTC)
        chance.choice(choices)()
        shop.clock.now = datetime.now(UTC)
        for place, views in shop.workspace.file_notes(*PLACES).items():
            assert shown(shop, place) == [note_text(view.note) for view in views]
            sizes.add(len(views))
        expected, found = shop.workspace.sessions.brief(), briefs(shop.root, None).get("shop")
        parts = (expected.identity, expected.summaries, expected.blockers)
        assert [[n.path for n in part] for part in (found[:3] if found else [()] * 3)] == [
            [view.note.path for view in part] for part in parts
        ]
    assert sizes == {0, 1, 2, 3}


def test_only_the_edited_note_is_read_again(shop, monkeypatch):
    shop.write({f"{NOTES}/{n}.md": document("files: [a.py]", f"Lesson {n}") for n in range(5)})
    time.sleep(0.05)
    assert not shown(shop, "b.py")
    read, original = [], note_rows.note_item
    monkeypatch.setattr(note_rows, "note_item", lambda *a: read.append(a[1]) or original(*a))
    shop.edit(f"{NOTES}/0.md", "a.py", "b.py")
    assert (len(shown(shop, "b.py")), read) == (1, ["0.md"])


def test_a_note_ends_without_any_change_to_a_file(shop, monkeypatch):
    shop.write({f"{NOTES}/a.md": document("files: [a.py]\nvalidUntil: 2999-01-01")})
    assert shown(shop, "a.py")
    monkeypatch.setattr(time, "time", datetime(2999, 1, 2, tzinfo=UTC).timestamp)
    assert not shown(shop, "a.py")


def test_an_archived_project_and_a_link_show_nothing(shop, tmp_path):
    (tmp_path / "far.md").write_text(document("files: [b.py]"))
    shop.write({f"{NOTES}/a.md": document("files: [a.py]")})
    (shop.root / NOTES / "far.md").symlink_to(tmp_path / "far.md")
    assert (len(shown(shop, "a.py")), shown(shop, "b.py")) == (1, [])
    shop.workspace.projects.archive("shop")
    assert not shown(shop, "a.py")
    shop.workspace.projects.resume("shop")
    assert shown(shop, "a.py")
