import pytest

from tests.missions.example import Team
from tests.support import Clock, Repo


@pytest.fixture
def team(tmp_path):
    """In a workspace with no repository: most rules have nothing to do with git."""
    return Team(Repo(tmp_path / "plain", Clock()).write({"cortex.yml": "format: 1\n"}))


@pytest.fixture
def git_team(repo):
    return Team(repo)
