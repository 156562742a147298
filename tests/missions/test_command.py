import json
import re
import shlex
import subprocess
import sys

from click.testing import CliRunner

from cortex.cli.root import root
from tests.missions.example import EVENTS
from tests.support import PROJECT


def follow(page, repo):
    """Save each titled file of a page of the manual and run each command. Gives what they print."""
    text, printed = (PROJECT / "site/docs" / page).read_text(encoding="utf-8"), []
    for language, title, block in re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', text, re.S):
        if title:
            repo.write({title: block})
        for line in block.splitlines() if language == "sh" else ():
            done = CliRunner().invoke(root, ["-C", str(repo.root), *shlex.split(line)[1:]])
            assert done.exit_code == 0, f"{line}\n{done.output}"
            printed.append(done.output)
        if language == "text":
            assert block in "".join(printed)
    return "".join(printed)


def test_the_walk_through_runs_from_draft_to_completed_with_a_rework(repo):
    printed = follow("missions.md", repo)
    assert re.findall(r"chance +([0-9.]+) \(", printed) == ["0.5", "0.333"]
    shown = repo.json("mission", "show", "quick-search")
    assert shown["status"] == "COMPLETED"
    assert shown["audit"][0].keys() >= {"from", "to", "actor", "time", "reason", "hash"}
    assert [each["actor"] for each in shown["interventions"]] == ["owner"]
    assert repo.problems() == []


def test_the_learning_walk_through_runs(repo):
    assert "repeat_failed_strategy:in-place" in follow("learning.md", repo)


def test_of_processes_that_make_the_same_move_exactly_one_wins(git_team):
    repo = git_team.launch().repo
    move = ["mission", "move", "add-index", "IN_PROGRESS", "--as", "dev", "--format", "json"]
    rivals = [
        subprocess.Popen(
            [sys.executable, "-m", "cortex", *move], cwd=repo.root, stdout=subprocess.PIPE
        )
        for _ in range(3)
    ]
    results = [json.loads(rival.communicate()[0]) for rival in rivals]
    assert sorted(rival.returncode for rival in rivals) == [0, 1, 1]
    assert [r["error"]["code"] for r in results if "error" in r] == ["illegal-move"] * 2
    assert [r["preflight"]["schema"] for r in results if "error" not in r] == [
        "cordis.cognitive.v1"
    ]
    assert f"{EVENTS}/add-index/4.json" not in repo.files()
    assert repo.workspace.learning.status()["task_count"] == 1


def test_a_request_can_come_on_standard_input(repo):
    done = repo.run("learn", "preflight", "--file", "-", stdin="task: {id: t1, goal: Ship}")
    assert "Preflight of t1" in done.stdout
    missing = repo.json("mission", "create", "--file", "nowhere.yml", status=1)["error"]
    assert (missing["code"], missing["message"][:12]) == ("unreadable-file", "nowhere.yml:")
