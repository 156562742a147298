"""The edges of limits. `python -m benchmarks.limits` tries them all, and goes far over them."""

import pytest

from benchmarks.limits import awkward, documents
from benchmarks.limits.__main__ import LIMITS
from benchmarks.limits.trial import MEMORY, SECONDS, Trial

REFUSING = [name for name, each in LIMITS.items() if isinstance(each.check, documents.Refusing)]


@pytest.mark.parametrize("name", REFUSING)
def test_a_limit_takes_its_own_value_and_refuses_one_more(runner, tmp_path, name):
    (most, check, _), endings = LIMITS[name], []
    for size in (most, most + 1):
        Trial(root := tmp_path / str(size), size, most).write(check.files(size))
        for arguments in check.commands(size):
            ended = runner.run(root, arguments, memory=MEMORY, seconds=SECONDS)
        endings.append((ended.status, check.refusal in ended.out + ended.err))
    assert endings == [(0, False), (1, True)]


@pytest.mark.parametrize(
    "name",
    [
        "values in a call",
        "page bytes",
        "hook's path",
        "hook's event",
        "rule steps",
        "rule's growth",
    ],
)
@pytest.mark.parametrize("over", [0, 1])
def test_a_limit_of_the_servers_or_the_hook_is_where_the_manual_says(tmp_path, name, over):
    most, check, _ = LIMITS[name]
    trial = Trial(tmp_path, most + over, most)
    assert check(trial), trial.said[:500]


@pytest.mark.parametrize(
    "name", ["blank lines", "minified code", "variables", "long brief", "broken atoms"]
)
def test_an_awkward_input_gets_its_usual_answer(tmp_path, name):
    trial = Trial(tmp_path, 0, 0)
    assert awkward.INPUTS[name](trial), trial.said[:500]


def test_a_huge_import_is_refused_unread(runner, repo):
    with (repo.root.parent / "notes.jsonl").open("wb") as file:
        file.truncate(2 * MEMORY)
    ended = runner.run(repo.root, ["memory", "import", "../notes.jsonl"], memory=MEMORY)
    assert ended.status == 1
    assert ended.err.startswith("error limit-exceeded: ") and "32 MiB" in ended.err
