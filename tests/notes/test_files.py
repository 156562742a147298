import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.context.context import Context
from cortex.documents.records import canonical_json
from cortex.documents.schemas import schema
from cortex.memory.files import read_note, read_notes, write_note
from cortex.memory.note import NOTE_PATH, Kind, note_path
from cortex.notes.survey import notes_where
from cortex.storage.git_trees import CommitTree
from cortex.workspace.door_access import DoorAccess
from tests.support import document

PATH = "projects/default/notes/a.md"

texts = st.text(st.characters() | st.sampled_from("\n\r\0 -:#'\"\u0301\ud800"), max_size=20)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "<<", "a b", "1", ""]), inner)
    ),
    max_leaves=6,
)


@given(texts.filter(str.strip), texts, values)
def test_every_value_is_read_back_exactly(content, title, value):
    fields = {
        "id": "a",
        "title": title,
        "metadata": {"id": value},
        "own": value,
        "content": content,
    }
    note, _ = read_note(PATH, write_note(fields))
    assert canonical_json(note.fields) == canonical_json(fields)


@pytest.mark.parametrize(
    "content", ["---\nkind: x\n---", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs", "\n\n  a\r\n"]
)
def test_content_that_looks_like_syntax_is_kept(content):
    assert read_note(PATH, write_note({"id": "a", "content": content}))[0].content == content


def test_an_edit_by_hand_wins_over_the_exact_copy():
    data = write_note({"id": "a", "content": "Old text.\r\n"})
    head, _, body = data.rpartition(b"---")
    edited = head + b"---" + body.replace(b"Old", b"New")
    assert read_note(PATH, edited)[0].content == "New text."


def test_a_file_with_no_header_is_a_note_named_after_it():
    note, findings = read_note(PATH, b"Deploys need the VPN.\r\n")
    assert (note.id, note.kind, note.content) == ("a", Kind.MEMORY, "Deploys need the VPN.")
    assert findings == []


def test_a_header_may_be_typed_loosely():
    header = "Kind: Blocker\ntitle: Fix: retry loop\ntags: ci, db\nagent_id: ada\nStatus: Closed"
    note, _ = read_note(PATH, document(header).encode("utf-16"))
    assert (note.kind, note.title, note.tags) == (Kind.BLOCAGE, "Fix: retry loop", ("ci", "db"))
    assert (note.agent_id, note.fields["status"]) == ("ada", "resolved")


@pytest.mark.parametrize(
    "header",
    ["kind: rumour", "createdAt: 01/02/2027", "files: ../up.py", "level: L9\nkind: praxis"],
)
def test_a_bad_field_is_named_with_its_line(header):
    note, (finding,) = read_note(PATH, document(f"title: A\n{header}").encode())
    assert (note, finding.code, finding.line) == (None, "invalid-value", 3)


def test_each_kind_has_a_schema_of_its_own():
    assert schema("note")["properties"]["kind"]["enum"] == list(Kind)
    assert all(schema(kind.schema_name)["title"] == f"Note: {kind}" for kind in Kind)


def test_ids_that_cannot_be_file_names_get_distinct_safe_ones():
    ids = ["D1:3", "d1:3", "d1-3", "D1-3", "../../x", "con", ".git", "é" * 200]
    paths = {note_path("p", identifier).lower() for identifier in ids}
    assert len(paths) == len(ids)
    assert all(NOTE_PATH.fullmatch(path) and path.count("/") == 3 for path in paths)


def test_the_notes_of_a_commit_can_be_read(plain, memory):
    kept = memory.store("Committed.", kind="pattern")
    plain.commit()
    memory.store("Not yet.")
    notes, findings = read_notes(CommitTree(Context(plain.root).repository, "HEAD"))
    assert ([(note.id, note.kind) for note in notes], findings) == ([(kept.id, Kind.PATTERN)], [])


def test_notes_are_chosen_by_kind_and_category(plain, memory, knowledge):
    wanted = knowledge.store("Retry with jitter", category="pattern").id
    knowledge.store("The disk may fill", category="risk")
    memory.store("Moved the retries")
    plain.write({"projects/default/notes/faulty.md": "---\nkind: knowledge\ntier: 7\n---\nText\n"})
    tree = DoorAccess(plain.workspace).files()
    found = notes_where(tree, lambda kind, category: (kind, category) == ("knowledge", "pattern"))
    assert [(note.id, note.content) for note in found] == [(wanted, "Retry with jitter")]
