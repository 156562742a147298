import pytest

from tests.audit.samples import CATALOGUE
from tests.support import Repo


@pytest.fixture
def catalogue(repo):
    """A skill with a script, an agent with a list of tools, and a rule, each at 1.0.0."""
    repo.write(CATALOGUE).release()
    return repo


@pytest.fixture
def team(tmp_path):
    """Makes a repository that has never heard of Cortex, with these files committed."""

    def make(files, name="shop"):
        return Repo.create(tmp_path / name).write(files).commit()

    return make


@pytest.fixture
def found(catalogue, team):
    """Audits one repository of these files, and gives its atoms by path."""

    def audit(files, **options):
        [repository] = catalogue.workspace.audit(team(files).root, **options).repositories
        assert repository.error is None
        return {atom.path: atom for atom in repository.atoms}

    return audit
