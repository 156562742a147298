"""Notes about files: what they follow, when they are stale, and which comes first."""

import json
import shutil

import pytest

from cortex import Refusal
from tests.support import document

CODE = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def shop(plain):
    return plain.write({"src/db.py": CODE, "src/web.py": "web"}).commit()


def served(repo, path):
    return [(view.id, view.freshness) for view in repo.workspace.file_notes(path)[path]]


def from_the_hook(repo, path, session="one"):
    call = {"tool_name": "Read", "tool_input": {"file_path": str(repo.root / path)}}
    event = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(repo.root), **call}
    return repo.run("hook", "claude", stdin=json.dumps(event)).stdout


def test_a_note_follows_renames_staged_or_committed(shop, knowledge):
    note = knowledge.store("Keep the pool small", files=["src/db.py"]).id
    folder = knowledge.store("No cycles", files=["src/"]).id
    shop.commit().git("mv", "src/db.py", "src/pool.py")
    assert served(shop, "src/pool.py") == [(note, "current"), (folder, "current")]
    shop.commit().git("mv", "src", "lib")
    shop.commit().write({"lib/pool.py": CODE + "more\n"})
    for _ in ("cached", "as in a fresh clone"):
        assert served(shop, "lib/pool.py") == [(note, "changed"), (folder, "current")]
        shutil.rmtree(shop.root / ".cortex")
    shown = from_the_hook(shop, "lib/pool.py")
    assert "Keep the pool small" in shown and shown.count("has changed since") == 1


def test_a_new_file_under_the_old_name_does_not_take_the_note(shop, knowledge):
    note = knowledge.store("Keep the pool small", files=["src/db.py"]).id
    shop.git("mv", "src/db.py", "src/pool.py")
    shop.commit().write({"src/db.py": "Something else"})
    assert (served(shop, "src/db.py"), served(shop, "src/pool.py")) == ([], [(note, "current")])


def test_status_names_stale_notes_and_one_command_ends_each(shop, knowledge, memory):
    changed = knowledge.store("Keep the pool small", files=["src/db.py"]).id
    deleted = knowledge.store("Escape the title", files=["src/web.py"]).id
    misspelt = knowledge.store("Close the cursor", files=["src/bd.py"])
    knowledge.store("No cycles", files=["src/"])
    assert [problem.code for problem in misspelt.problems] == ["stale-note"]
    shop.write({"src/db.py": "rewritten", "src/web.py": None})
    stale = {note.id: note.freshness for note in shop.workspace.status().stale_notes}
    assert stale == {changed: "changed", deleted: "gone", misspelt.id: "gone"}
    assert all(text in shop.run("status").stdout for text in ("3 stale notes", "src/bd.py"))
    assert knowledge.search("pool")[0].freshness == memory.show(changed).freshness == "changed"

    with pytest.raises(Refusal, match=r"there is no src/web\.py"):
        memory.confirm(deleted)
    shop.run("memory", "retire", deleted)
    assert memory.confirm(changed).note.freshness == "current"
    shop.run("memory", "confirm", misspelt.id, "--file", "src/db.py")
    assert (memory.stale(), shop.problems()) == ([], [])
    assert (misspelt.id, "current") in served(shop, "src/db.py")
    assert "Close the cursor" in from_the_hook(shop, "src/db.py")
    assert len(shop.write({"src/db.py": "again"}).workspace.memory.stale()) == 2


def test_an_older_note_is_anchored_to_its_commit(shop):
    shop.write({"projects/default/notes/old.md": document("files: [src/db.py]")})
    assert served(shop, "src/db.py") == [("old", "current")]
    shop.commit().write({"src/db.py": CODE.replace("\n", "\r\n")})
    assert served(shop, "src/db.py") == [("old", "current")]
    shop.write({"src/db.py": CODE + "more\n"}).commit().git("mv", "src/db.py", "src/pool.py")
    assert served(shop, "src/pool.py") == [("old", "changed")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Timeout is 30 minutes", "Timeout is 60 minutes"),
        ("Retry a failed write", "Never retry a failed write"),
        ("Indent the queries with tabs", "Indent the queries with spaces"),
    ],
)
def test_two_notes_that_disagree_are_named_to_the_writer_and_the_reader(shop, first, second):
    knowledge, files = shop.workspace.knowledge, ["src/db.py"]
    knowledge.store("Close the cursor", files=files)
    old = knowledge.store(first, files=files)
    new = knowledge.store(second, files=files)
    assert (old.similar, [(s.id, s.may_contradict) for s in new.similar]) == ((), [(old.id, True)])
    views = shop.workspace.file_notes(*files)["src/db.py"]
    assert {v.id: v.conflicts for v in views if v.conflicts} == {
        old.id: (new.id,),
        new.id: (old.id,),
    }
    assert shop.workspace.memory.show(old.id).conflicts == (new.id,)
    assert f"may contradict {old.id}" in from_the_hook(shop, "src/db.py")
    knowledge.deprecate(old.id, superseded_by=new.id)
    assert shop.workspace.memory.show(new.id).conflicts == ()


def test_the_store_offers_to_supersede(plain, memory):
    old = memory.store("The timeout is 30 minutes").id
    assert f"--supersedes {old}" in plain.run("memory", "store", "Timeout is 60 minutes").stdout
    assert old not in [s.id for s in memory.store("Timeout is 9 minutes", supersedes=old).similar]


def test_a_successor_comes_before_the_note_that_matched(knowledge):
    first = knowledge.store("Deploy with Capistrano").id
    second = knowledge.store("Ship by rsync", supersedes=first).id
    third = knowledge.store("Use the pipeline", supersedes=second).id
    assert [hit.id for hit in knowledge.search("capistrano", 1)] == [third]
    assert first in [hit.id for hit in knowledge.search("capistrano")]


def test_a_risk_comes_first_and_the_rest_are_counted(shop, knowledge, memory):
    risk = memory.store("Writes can be lost", kind="risk", files=["src/db.py"]).id
    near = knowledge.store("Close the cursor", files=["src/db.py"]).id
    for tip in ("Sort the imports", "Keep it typed", "Name things well"):
        shop.clock.advance(minutes=1)
        newest = knowledge.store(tip, files=["src/"]).id
    views = memory.about("src/db.py")["src/db.py"]
    assert ([view.id for view in views], views[0].not_shown) == ([risk, near, newest], 2)
    assert "and 2 more" in shop.run("notes", "src/db.py").stdout
    shown = from_the_hook(shop, "src/db.py")
    assert shown.index("Writes can") < shown.index("Close the") < shown.index("And 2 more")
    grave = memory.store(
        "Data leaks", kind="risk", files=["src/db.py"], fields={"severity": "high"}
    )
    shop.clock.advance(minutes=1)
    memory.store("It is slow", kind="risk", files=["src/db.py"])
    assert served(shop, "src/db.py")[0][0] == grave.id


@pytest.mark.parametrize("settings", ["", "search: {model: none}"])
def test_a_branch_is_a_preference(repo, settings):
    memory = repo.write({"cortex.yml": f"format: 1\n{settings}"}).workspace.memory
    answer = memory.store("Retry logic uses exponential backoff", branch="main").id
    memory.store("Fixed the logic section's typo", branch="feat/x")
    assert memory.search("retry logic backoff", branch="feat/x")[0].id == answer


@pytest.mark.parametrize(
    ("title", "note"), [(None, "SQLite busy: writers collide"), ("SQLite busy", "writers collide")]
)
def test_among_a_few_notes_one_is_found_by_meaning_alone(repo, title, note):
    knowledge = repo.workspace.knowledge
    for other in (
        "Use pnpm for the web app",
        "Release notes go out on Fridays",
        "The logo is blue",
    ):
        knowledge.store(other)
    wanted = knowledge.store(note, title=title).id
    assert knowledge.search("database is locked")[0].id == wanted
    assert knowledge.search("guitar chords") == []


def test_a_fresh_note_outranks_a_faded_one(plain, memory):
    old = memory.store("Flush the queue").id
    plain.clock.advance(days=730)
    fresh = memory.store("Flush the queue before a deploy").id
    for _ in range(2):
        assert [hit.id for hit in memory.search("flush queue")] == [fresh, old]


def test_the_brief_has_conventions_and_standing_decisions(shop, memory, knowledge):
    memory.store("Dates are UTC", kind="convention", files=["src/gone.py"])
    memory.store("We use Postgres", kind="project-decision")
    memory.store("We use Mongo", kind="project-decision", fields={"status": "reverted"})
    knowledge.store("Tabs", category="decision")
    brief = shop.workspace.sessions.brief()
    assert [(v.content, v.freshness) for v in brief.conventions] == [("Dates are UTC", "gone")]
    assert {view.content for view in brief.decisions} == {"We use Postgres", "Tabs"}
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(shop.root)}
    shown = shop.run("hook", "claude", stdin=json.dumps(event)).stdout
    assert all(text in shown for text in ("Dates are UTC", "is gone", "We use Postgres"))


def test_a_note_from_before_its_file_is_stale_once_the_file_is_there(shop, knowledge, memory):
    note = knowledge.store("Keep it short", files=["src/later.py"]).id
    folder = knowledge.store("No cycles", files=["lib/"]).id
    shop.write({"projects/default/notes/old.md": document("files: [src/later.py]")}).commit()
    shop.write({"src/later.py": "one", "lib/a.py": "x"}).commit().write({"src/later.py": "two"})
    assert dict(served(shop, "src/later.py")) == {note: "changed", "old": "changed"}
    assert served(shop, "lib/a.py") == [(folder, "current")]
    assert memory.confirm(note).note.freshness == "current"


@pytest.mark.parametrize("is_committed_first", [True, False])
def test_a_note_stays_with_a_renamed_file_that_was_then_edited(shop, knowledge, is_committed_first):
    note = knowledge.store("Keep the pool small", files=["src/db.py"]).id
    if is_committed_first:
        shop.write({"src/db.py": CODE + "first\n"}).commit()
    shop.git("mv", "src/db.py", "src/pool.py")
    shop.commit().write({"src/pool.py": CODE + "more\n", "src/db.py": "Unrelated"})
    later = knowledge.store("Mind the schema", files=["src/db.py"]).id
    shop.commit().write({"src/db.py": "Unrelated still"})
    assert served(shop, "src/pool.py") == [(note, "changed")]
    assert served(shop, "src/db.py") == [(later, "changed")]


def test_a_reader_and_the_hook_are_told_of_a_contradiction_in_other_words(shop, knowledge):
    old = knowledge.store("Retries: 3", files=["src/db.py"])
    new = knowledge.store("We now retry 5 times", files=["src/db.py"])
    assert [(each.id, each.may_contradict) for each in new.similar] == [(old.id, True)]
    assert all(view.conflicts for view in shop.workspace.file_notes("src/db.py")["src/db.py"])
    assert "may contradict" in from_the_hook(shop, "src/db.py")
