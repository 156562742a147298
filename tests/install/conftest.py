import pytest

from tests.support import Repo


@pytest.fixture
def team(tmp_path):
    """The catalogue that the `repo` fixture installs from."""
    return Repo.create(tmp_path / "team").write({"cortex.yml": "format: 1\n"})


@pytest.fixture
def publish(team):
    def publish(files, **options):
        return team.write(files).commit().release(**options)

    return publish


@pytest.fixture
def install(repo, team):
    def install(*references, target="claude", **options):
        options.setdefault("source", team.root)
        return repo.workspace.install(*references, target=target, **options)

    return install


@pytest.fixture
def wild(tmp_path):
    """A repository that has never adopted Cortex, and that serves as a forge does."""
    repo = Repo.create(tmp_path / "wild")
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


@pytest.fixture
def take(repo, wild):
    def take(files, *references, target="claude", **options):
        wild.write(files).commit()
        return repo.workspace.install(*references, target=target, source=wild.root, **options)

    return take
