import pytest


@pytest.fixture
def plain(repo):
    """A workspace that searches by keywords, for the tests that the model adds nothing to."""
    return repo.write({"cortex.yml": "format: 1\nsearch:\n  model: none\n"})


@pytest.fixture
def memory(plain):
    return plain.workspace.memory


@pytest.fixture
def knowledge(plain):
    return plain.workspace.knowledge
