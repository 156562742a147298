"""A file that a merge has left unreadable is named by each command that leaves it out."""

import pytest

from cortex import Refusal
from tests.missions.example import EVENTS, Team, refusal

MARKERS = "<<<<<<< ours\nOne\n=======\nTwo\n>>>>>>> theirs\n"


@pytest.mark.parametrize("identifier", ["retries", "Retries/2"])
def test_a_note_in_conflict_is_not_taken_for_an_unknown_one(plain, memory, identifier):
    path = memory.store("Retry twice", fields={"id": identifier}).path
    plain.write({path: plain.read(path) + MARKERS})
    for call in (memory.show, memory.claim):
        caught = refusal(call, identifier)
        assert (caught.code, caught.message.split(":")[0]) == ("conflict-markers", path)
    assert refusal(memory.show, "other").code == "unknown-note"


@pytest.mark.parametrize("command", ["notes src/app.py", "memory reflect", "memory sweep"])
def test_an_answer_that_leaves_a_note_out_says_so(plain, command):
    plain.write({"projects/default/notes/retries.md": MARKERS})
    assert "retries.md:1: error conflict-markers" in plain.run(*command.split()).stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"content": "One"}\n' + MARKERS.encode(), "input:2: a merge conflict starts here"),
        (b"id;content\r\na;One\r\n", "input:1: this looks like a table"),
        (b'"id","content"\n"a","One"\n', "input:1: this looks like a table"),
        (b'{"content": "One", }', "input:1: this is not valid JSON"),
    ],
)
def test_an_import_in_another_form_is_told_what_it_is(memory, data, cause):
    with pytest.raises(Refusal, match=cause):
        memory.import_notes(data)


def test_a_learning_record_in_conflict_is_named(plain):
    learning, task = plain.workspace.learning, {"task": {"id": "one", "goal": "Be quick"}}
    learning.preflight(task)
    (file,) = plain.root.glob("projects/*/events/_learning/*/preflight.json")
    file.write_text(MARKERS)
    proof = [{"kind": "test", "summary": "It passes.", "passed": True}]
    outcome = {"task_id": "one", "outcome": "success", "evidence": proof}
    for caught in (refusal(learning.feedback, outcome), refusal(learning.preflight, task)):
        assert "preflight.json:1: the record holds a merge conflict" in caught.message
    assert "holds a merge conflict" in plain.run("learn", "status").stderr
    learning.preflight({"task": {"id": "two", "goal": "Be quick"}})


def test_a_mission_that_offers_no_work_for_a_fault_is_named(plain):
    Team(plain).launch()
    plain.write({f"{EVENTS}/add-index/2.json": MARKERS})
    assert "add-index/2.json" in plain.run("mission", "next", "--as", "dev").stderr
