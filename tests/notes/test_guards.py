import json

import pytest

from cortex import Refusal
from cortex.context.context import RequestContext, in_request
from tests.support import document

TOKEN = "ghp_" + "q7Zk2LmX9vB4nR8sT1wY6cH3jD5fG0aPeUiO"
RULE = """
id: no-gossip
type: governance
label: No gossip
axis: SCOPE_CONTROL
rule:
  event: memory.store
  deny: note.content.contains("gossip") || note.tier == "IDENTITY_CORE"
  message: Keep to the work.
"""
DOORS = {
    "memory": lambda workspace, text: workspace.memory.store(text),
    "typed": lambda workspace, text: workspace.memory.store(text, kind="risk"),
    "knowledge": lambda workspace, text: workspace.knowledge.store(text),
    "import": lambda workspace, text: workspace.memory.import_notes(
        json.dumps([{"content": "Fine"}, {"content": text}]).encode()
    ),
    "summary": lambda workspace, text: workspace.sessions.end(workspace.sessions.start().id, text),
}


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    ("text", "code"), [(f"Use {TOKEN}", "secret"), ("Some gossip", "governance-violation")]
)
def test_no_way_of_storing_skips_a_check(plain, door, text, code):
    before = plain.write({"catalogue/governance/no-gossip.md": document(RULE)}).files()
    with pytest.raises(Refusal) as refused:
        DOORS[door](plain.workspace, text)
    assert (refused.value.code, plain.files()) == (code, before)
    assert TOKEN not in json.dumps(refused.value.to_json())
    DOORS[door](plain.workspace, "Plain work")


def test_a_rule_about_a_tier_holds_for_reclassifying_too(plain, memory):
    plain.write({"catalogue/governance/no-gossip.md": document(RULE)})
    with pytest.raises(Refusal, match="Keep to the work"):
        memory.reclassify(memory.store("Plain work").id, "IDENTITY_CORE", "It is who I am")


def test_a_credential_is_refused_in_any_field_or_reason(memory):
    with pytest.raises(Refusal, match='"metadata" holds a credential'):
        memory.store("A note.", metadata={"deep": [{"key": TOKEN}]})
    with pytest.raises(Refusal, match='"reason" holds a credential'):
        memory.reclassify(memory.store("A note.").id, "ARCHIVE", f"Replaced by {TOKEN}")


def test_a_note_past_the_size_limit_is_refused(memory):
    with pytest.raises(Refusal) as refused:
        memory.store("word " * 500_000)
    assert refused.value.status == 413


def test_a_paused_project_takes_no_notes(plain, memory):
    stored = memory.store("A note.")
    plain.workspace.projects.pause()
    for write in (lambda: memory.store("More."), lambda: memory.claim(stored.id)):
        with pytest.raises(Refusal, match="PAUSED"):
            write()
    assert len(memory.search("note")) == 1


def test_notes_and_events_carry_the_request(plain, memory):
    with in_request(RequestContext("r1", "s1", "ada")):
        stored = memory.store("A note.")
        claimed = memory.claim(stored.id)
    record = json.loads(plain.read(claimed.event.path))
    assert record["context"] == {"request": "r1", "session": "s1", "actor": "ada"}
    assert (claimed.note.note.agent_id, claimed.note.note.session_id) == ("ada", "s1")


def test_validate_catches_what_the_doors_would_have_refused(plain, memory):
    event = memory.claim(memory.store("A note.", fields={"id": "a"}).id).event.path
    notes = {
        "b.md": document("id: a"),
        "c.md": document("title: C", f"Use {TOKEN}"),
        "d.md": document("kind: checkpoint\nstatus: maybe"),
        "e.md": document("tagz: [db]"),
        "f.txt": "A note.",
    }
    plain.write({f"projects/default/notes/{name}": text for name, text in notes.items()})
    plain.edit(event, '"note": "a"', '"note": "b"')
    assert [(code, line) for code, _, line in plain.problems()] == [
        ("record-altered", 1),
        ("duplicate-id", 1),
        ("secret", 5),
        ("invalid-value", 3),
        ("misspelt-key", 2),
        ("misplaced-note", 1),
    ]


def test_words_about_a_credential_never_make_an_id_that_looks_like_one(memory):
    stored = memory.store("glpat tokens expire after twelve hours")
    hits = memory.search("glpat")
    assert ([hit.id for hit in hits], hits.problems) == ([stored.id], ())
