import json

import pytest

from cortex import Refusal
from cortex.documents.schemas import check_schema
from cortex.workspace.door_access import DoorAccess
from tests.support import bloc, profile

RECORD = "catalogue/yanks/x/1.1.0.json"


@pytest.fixture
def released(repo):
    repo.write(bloc("x") | profile("p", "equipeDe: [x]")).release()
    repo.write(bloc("x", body="Do the work. Check it.")).release()
    return repo


def yanked(repo, version):
    return DoorAccess(repo.workspace).state().history.yanked("x", version)


def test_a_yank_adds_one_record_and_the_release_stays(released):
    before = released.files()
    result = released.json("yank", "x@1.1", "-m", "It loops.")
    assert (result["latest"], result["usedBy"]) == ("1.0.0", ["p@1.1.0"])
    assert released.files() == before | {RECORD: released.read(RECORD).encode()}
    assert check_schema("yank", json.loads(released.read(RECORD)), RECORD) == []
    assert (yanked(released, "1.1.0").reason, yanked(released, "1.0.0")) == ("It loops.", None)
    assert released.workspace.show("x@1.1.0").markdown == "Do the work. Check it."
    assert (released.problems(), released.workspace.bump().plan) == ([], ())
    assert "x@1.1.0 is yanked: It loops." in released.run("diff", "HEAD").stdout


def test_a_yanked_number_is_never_given_to_other_content(released):
    released.git("switch", "-qc", "feature")
    assert released.write(bloc("x", body="Do the work. Check it!")).release()["x"] == "1.1.1"
    released.workspace.yank("x@1.1.1")
    assert released.write(bloc("x", body="Do the work. Check it?")).release()["x"] == "1.1.2"
    assert yanked(released, "1.1.1") and released.problems() == []


def test_a_second_yank_never_rewrites_the_first(released):
    released.workspace.yank("x@1.1.0", reason="It loops.")
    assert released.workspace.yank("x@1.1.0").plan == ()
    with pytest.raises(Refusal, match="yanked already"):
        released.workspace.yank("x@1.1.0", reason="Another.")
    assert yanked(released, "1.1.0").reason == "It loops."


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        ("x", "invalid-value"),
        ("x@9.0.0", "unknown-version"),
        ("x@../p/1.0.0", "unknown-version"),
        ("y@1.0.0", "unknown-atom"),
        ("p@2.0.0", "invalid-value"),
    ],
)
def test_only_a_release_with_content_can_be_yanked(released, reference, code):
    released.write({"catalogue/profiles/p.md": None}).release()
    with pytest.raises(Refusal) as caught:
        released.workspace.yank(reference)
    assert caught.value.code == code


def test_an_altered_or_deleted_yank_is_caught(released):
    released.workspace.yank("x@1.1.0", reason="It loops.")
    released.commit().edit(RECORD, "loops", "works")
    assert released.problems() == [("record-altered", RECORD, 1)]
    assert released.write({RECORD: None}).problems() == [("record-missing", RECORD, 1)]


def test_the_log_says_when_and_why(released):
    released.clock.advance(days=1)
    released.workspace.yank("x@1.0.0", reason="It loops.")
    assert [(entry.version, entry.summary) for entry in released.workspace.log("x")] == [
        ("1.0.0", "yanked: It loops."),
        ("1.1.0", None),
        ("1.0.0", None),
    ]
