import json
import pickle
import subprocess
import sys

import pytest

from cortex.documents.records import read_record, write_record
from cortex.documents.schemas import check_schema
from cortex.learning import CordisRuntime, CordisValidationError

FAILED = {"outcome": "failure", "evidence": [{"kind": "plan", "summary": "no", "passed": False}]}


def fail(loop, identifier):
    loop.preflight({"task": {"id": identifier, "goal": "Ship it"}})
    loop.feedback({"task_id": identifier, **FAILED})


def test_nothing_is_created_until_the_first_write(tmp_path):
    path = tmp_path / "deep" / "state.json"
    runtime = CordisRuntime(path)
    assert runtime.status()["task_count"] == 0
    with pytest.raises(CordisValidationError) as caught:
        runtime.feedback({"task_id": "t", **FAILED})
    assert pickle.loads(pickle.dumps(caught.value)).to_json() == caught.value.to_json()
    assert list(tmp_path.iterdir()) == []
    fail(runtime, "t")
    assert CordisRuntime(str(path)).status()["feedback_count"] == 1
    assert check_schema("learning-state", json.loads(path.read_text()), "") == []


@pytest.mark.parametrize("content", [b"{", b"[]", write_record({}), b'{"format": 2}'])
def test_a_state_file_that_cannot_be_read_is_never_overwritten(tmp_path, content):
    (path := tmp_path / "state.json").write_bytes(content)
    with pytest.raises(CordisValidationError, match=r"state\.json"):
        fail(CordisRuntime(path), "t")
    assert path.read_bytes() == content


WRITER = """
import sys
from cortex import Workspace
from cortex.learning import CordisRuntime
for loop in CordisRuntime("state.json"), Workspace.open().learning:
    for _ in range(10):
        task = loop.preflight({"task": {"goal": "Ship it"}})["task"]["id"]
        loop.feedback({"task_id": task, **%r})
"""


def test_two_processes_lose_nothing_in_either_store(repo):
    command = [sys.executable, "-c", WRITER % FAILED]
    writers = [subprocess.Popen(command, cwd=repo.root) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    for loop in (CordisRuntime(repo.root / "state.json"), repo.workspace.learning):
        assert loop.status()["strategies"]["global:general:default"]["failures"] == 20


def test_any_task_id_gets_records_of_its_own_inside_the_project(repo):
    names = ["../../x", "A", "a", "修复", "x" * 500]
    for name in names:
        fail(repo.workspace.learning, name)
    records = {path: data for path, data in repo.files().items() if path.endswith(".json")}
    assert len({path.lower() for path in records}) == 2 * len(names)
    for path, data in records.items():
        assert path.startswith("projects/default/events/_learning/")
        assert check_schema("learning-record", json.loads(data), path) == []
    assert repo.problems() == []


def test_validate_finds_feedback_that_would_have_been_refused(repo):
    fail(repo.workspace.learning, "t")
    (path,) = (path for path in repo.files() if path.endswith("feedback.json"))
    record = read_record(repo.read(path).encode())
    repo.edit(path, '"failure"', '"success"')
    assert repo.problems() == [("record-altered", path, 1)]
    record["event"]["outcome"] = "success"
    assert repo.write({path: write_record(record)}).problems() == [("invalid-feedback", path, 1)]


def test_a_task_goes_to_the_project_that_it_names(repo):
    repo.write({f"projects/{name}/project.md": "---\nlabel: A\n---\n" for name in ("shop", "blog")})
    learning = repo.workspace.learning
    learning.preflight({"task": {"id": "t", "goal": "Ship it", "project_id": "shop"}})
    learning.preflight({"task": {"goal": "Ship it"}}, project="blog")
    with pytest.raises(CordisValidationError, match="no task"):
        learning.feedback({"task_id": "t", **FAILED}, project="blog")
    assert list(learning.status(project="shop")["domains"]) == ["shop:general"]
    assert list(learning.status()["domains"]) == ["blog:general", "shop:general"]


def test_a_json_file_may_write_a_number_with_an_exponent(repo):
    request = b'{"task": {"goal": "Ship it"}, "complexity": 1e-05}'
    assert repo.workspace.learning.preflight(request)["prediction"]["risk_score"] == 0.1
