import json

import pytest
from click.testing import CliRunner

from cortex.cli.root import root


@pytest.fixture
def run(plain):
    def invoke(*arguments, status=0, stdin=None, folder=""):
        result = CliRunner().invoke(root, ["-C", str(plain.root / folder), *arguments], stdin)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "json" in arguments else result.output

    return invoke


def test_store_and_search_in_real_processes(plain):
    stored = plain.json("memory", "store", "Moved retries into the client")
    done = plain.run("memory", "search", "retry", "--format", "json")
    (hit,) = json.loads(done.stdout)["results"]
    assert (hit["id"], hit["content"]) == (stored["id"], "Moved retries into the client")
    assert 0 < hit["score"] <= 1
    assert "keywords only" in done.stderr


def test_a_note_is_tended_from_the_command_line(run):
    run("memory", "import", "-", stdin='{"id": "a", "content": "Outage"}')
    fields = "--field", "id=b", "--field", "workaround=Use the mock", "--tag", "ci,db"
    run("memory", "store", "-", "--kind", "blocker", *fields, stdin="Disk full\n")
    assert "0.75" in run("memory", "claim", "a", "--agent", "ada")
    run("memory", "associate", "a", "b", "--type", "causal", "--strength", "0.9")
    assert "↔ CAUSAL 0.9  b: Disk full" in run("memory", "search", "outage")
    assert "Use the mock" in run("memory", "show", "b")
    assert "Disk full" in run("memory", "walk", "a")
    assert "Recent: 2" in run("memory", "reflect")
    assert "2 notes: 0 promoted, 0 demoted" in run("memory", "sweep")
    run("memory", "reclassify", "a", "archive", "--reason", "Over")
    assert [n["tags"] for n in run("memory", "list", "--format", "json")["results"]] == [
        ["ci", "db"]
    ]
    assert "claimed (ada)" in run("log", "a")
    run("memory", "delete", "b")
    assert [json.loads(line)["id"] for line in run("memory", "export").splitlines()] == ["a"]
    assert run("memory", "show", "b", "--format", "json", status=1)["error"]["status"] == 404


def test_knowledge_is_linked_to_files_and_deprecated(plain, run):
    plain.write({"src/db.py": ""})
    options = "--title", "SQLite is busy", "--file", "src/", "--format", "json"
    stored = run("knowledge", "store", "Set a time-out.", *options)["id"]
    found = run("notes", "db.py", "../README.md", "--format", "json", folder="src")
    assert {path: [n["id"] for n in notes] for path, notes in found.items()} == {
        "db.py": [stored],
        "../README.md": [],
    }
    run("knowledge", "deprecate", stored, "--reason", "We left SQLite.")
    assert "Warning: This note is deprecated." in run("knowledge", "search", "busy")
    run("knowledge", "export", "out.json")
    assert [note["title"] for note in json.loads(plain.read("out.json"))] == ["SQLite is busy"]


def test_a_session_hands_over_to_the_next(run):
    run("session", "start", "ada")
    run("session", "heartbeat", "ada")
    run("session", "end", "ada", "--summary", "Next: the toggle")
    assert "Next: the toggle" in run("session", "start", "ada")
    assert [s["ending"] for s in run("session", "list", "--format", "json")["sessions"]] == [
        None,
        "explicit",
    ]


def test_a_dry_run_writes_nothing(plain, memory, run):
    stored = memory.store("A note.").id
    before = plain.write({"in.jsonl": '{"content": "More"}'}).files()
    for arguments in (
        ["store", "B"],
        ["import", "in.jsonl"],
        ["claim", stored],
        ["delete", stored],
    ):
        assert run("memory", *arguments, "--dry-run").startswith("Would ")
    assert plain.files() == before
