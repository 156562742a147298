from tests.missions.example import mission
from tests.support import Repo, agent, skill


def test_a_sound_workspace_needs_no_attention(repo):
    repo.write({"agents/a.md": agent()}).release()
    assert repo.run("status").stdout == "1 atom, and nothing needs attention.\n"


def test_each_kind_of_attention_fits_on_one_screen(repo, tmp_path):
    team = Repo.create(tmp_path / "team")
    team.write({"cortex.yml": "format: 1", "deploy/SKILL.md": skill()}).release()
    workspace = repo.workspace
    workspace.install("deploy", target="claude", source=team.root)
    repo.edit(".claude/skills/deploy/SKILL.md", "Ship it.", "Ship it twice.")
    repo.write({f"agents/{n}.md": agent(f"a{n}", "allowedTools: Read") for n in range(30)})
    workspace.missions.create(mission())
    workspace.learning.preflight({"task": {"id": "t1", "goal": "Build"}})
    failed = [{"kind": "network", "summary": "No route", "passed": False}]
    workspace.learning.feedback({"task_id": "t1", "outcome": "failure", "evidence": failed})
    team.root.rename(tmp_path / "gone")

    done = repo.run("status")
    assert len(done.stdout.splitlines()) <= 20
    for words in ("30 warnings", "30 unreleased", "deploy 1.0.0  edited", "add-index", "t1  world"):
        assert words in done.stdout
    assert "Drift was not fully checked" in done.stderr
    assert len(repo.json("status", "--offline")["unreleased"]) == 30
