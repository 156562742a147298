import json

import pytest

from cortex import Refusal
from cortex.notes.exchange import write_array, write_lines
from tests.support import Repo, document

LINE = {
    "id": "D1:3",
    "content": " Two lines\r\nand\u2028more\n",
    "agentId": "Caroline",
    "sessionId": "session_1",
    "createdAt": "2023-05-08T15:57:00+02:00",
    "tags": ["a, b"],
    "metadata": {"id": 7, "weight": 1e-9, "none": None},
    "speaker": {"age": "007"},
}


def lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()


def test_an_import_keeps_every_field_and_the_id_exactly(memory):
    assert memory.import_notes(lines(LINE)).ids == ("D1:3",)
    assert memory.export() == [{**LINE, "kind": "memory"}]
    assert memory.search("lines")[0].id == "D1:3"


def test_export_and_import_lose_nothing(plain, memory, knowledge, tmp_path):
    memory.import_notes(lines(LINE))
    plain.write({"projects/default/notes/by hand.md": document("kind: risk\nseverity: High")})
    old = knowledge.store("Old", valid_from="2026-01-01").id
    knowledge.store("New", supersedes=old)
    memory.claim("D1:3")
    memory.associate("D1:3", "by hand", "PERSON", 0.7)
    memory.reclassify("D1:3", "ARCHIVE", "Done with")
    other = Repo.create(tmp_path / "other").write({"cortex.yml": "format: 1\n"})
    copy = other.workspace.memory
    copy.import_notes(write_lines(memory.export()))
    assert copy.export() == memory.export()
    assert copy.show("D1:3") == memory.show("D1:3")
    assert copy.show(old).warning == memory.show(old).warning is not None
    assert other.problems() == []
    assert memory.import_notes(write_lines(copy.export())).plan == ()


def test_exported_knowledge_can_be_imported(plain, memory, knowledge):
    stored = knowledge.store("Old", tags=["db"])
    knowledge.deprecate(stored.id, reason="Wrong")
    exported = knowledge.export()
    plain.workspace.projects.create("other")
    memory.import_notes(write_array(exported), project="other")
    assert knowledge.export(project="other") == exported
    assert memory.show(stored.id, project="other").warning.endswith("Wrong")


def test_a_deleted_note_gets_its_events_back_and_a_namesake_does_not(memory):
    memory.import_notes(lines(LINE))
    memory.claim("D1:3")
    saved = write_lines(memory.export())
    memory.delete("D1:3")
    memory.import_notes(saved)
    assert memory.show("D1:3").claims == 1
    memory.delete("D1:3")
    memory.import_notes(lines({"id": "D1:3", "content": "Another"}))
    assert memory.show("D1:3").claims == 0


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (b'{"content": "cut', "invalid-json"),
        (b'"text"', "invalid-json"),
        (b'{"content": "a", "n": NaN}', "invalid-json"),
        (b'{"content": "a", "content": "b"}', "invalid-json"),
        (b'{"text": "a"}', "missing-field"),
        (b'{"content": ["a"]}', "invalid-value"),
        (b'{"content": "a", "createdAt": "Monday"}', "invalid-value"),
        (b'{"content": "a", "agentId": "a", "agent_id": "b"}', "duplicate-key"),
        (b'{"content": "Other", "id": "D1:3"}', "duplicate-id"),
        (b'{"content": "a", "noteEvents": [{"id": "../../x"}]}', "missing-field"),
        (b'{"content": "a", "x": ' + b"[" * 99 + b"]" * 99 + b"}", "limit-exceeded"),
    ],
)
def test_one_bad_line_refuses_them_all(plain, memory, bad, code):
    before = plain.files()
    with pytest.raises(Refusal, match=r"^input:3: ") as refused:
        memory.import_notes(lines(LINE) + b"\n" + bad)
    assert (refused.value.code, plain.files()) == (code, before)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_windows_is_read(memory, encoding):
    memory.import_notes('{"Content": "Café", "id": 12}\r\n\r\n{"content": "B"}'.encode(encoding))
    assert [view.content for view in memory.list()] == ["B", "Café"]
    assert memory.show("12").content == "Café"


def test_an_export_is_refused_rather_than_leave_a_note_out(plain, memory):
    plain.write({"projects/default/notes/bad.md": "---\ntitle: Open"})
    with pytest.raises(Refusal, match=r"bad\.md:1"):
        memory.export()
