import pytest

from tests.support import agent, skill


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def team(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTEX_HOME", str(tmp_path / "home"))
    repo.write(
        {
            "cortex.yml": "format: 1\nsearch:\n  model: none\n",
            ".claude/agents/reviewer.md": agent(more="tools: Read"),
            "skills/deploy/SKILL.md": skill(),
            "skills/deploy/steps.md": "Tag it.\n",
            "skills/deploy/run.sh": "true\n",
        }
    )
    repo.release()
    return repo
