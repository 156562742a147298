"""Files that reach the notes folder without passing through a store."""

import pytest

from cortex.problems import Refusal

NOTES = "projects/default/notes"


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_of_two_files_with_one_id_the_first_is_the_note(plain, memory, order):
    for name in order:
        plain.write({f"{NOTES}/{name}.md": f"---\nid: twin\n---\notter {name}"})
        hits = memory.search("otter")
    assert [hit.content for hit in hits] == ["otter a"] == [memory.show("twin").content]
    assert [(each.code, each.path) for each in hits.problems] == [("duplicate-id", f"{NOTES}/b.md")]
    with pytest.raises(Refusal, match="also that of"):
        memory.export()
    plain.write({f"{NOTES}/a.md": None})
    assert [view.content for view in memory.list()] == ["otter b"]


def test_a_credential_written_by_hand_is_not_handed_out(plain, memory):
    key = "AKIA" + "Q7XK2M9PLW4ZR8TB"
    plain.write({f"{NOTES}/key.md": f"---\nfiles: [src/]\n---\nThe bucket takes {key}"})
    assert [hit.content for hit in memory.search("bucket")] == ["The bucket takes [redacted]"]
    assert key not in repr([plain.workspace.file_notes("src/a.py"), memory.export()])
    assert plain.problems() == [("secret", f"{NOTES}/key.md", 4)]
