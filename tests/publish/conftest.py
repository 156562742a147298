import pytest

from tests.publish import works
from tests.publish.sites import fill, pages_of
from tests.support import Repo


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Shared, so no test may change it."""
    return fill(Repo.create(tmp_path_factory.mktemp("site") / "team"))


@pytest.fixture(scope="session")
def workers(tmp_path_factory):
    """Shared too."""
    return works.fill(Repo.create(tmp_path_factory.mktemp("site") / "workers"))


@pytest.fixture(scope="session")
def site(team):
    return pages_of(team)
