import os

import pytest
from hypothesis import HealthCheck, settings

from cortex.search import download
from cortex.search.model_files import DEFAULT_MODEL, DEFAULT_REVISION
from tests.support import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_git_settings(tmp_path_factory):
    """Neither the developer's git settings nor a hook's variables may reach the tests."""
    config = tmp_path_factory.mktemp("git") / "config"
    config.write_text(
        "[user]\nname = Test\nemail = test@example.com\n"
        "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "CORTEX_")) or name in ("FORCE_COLOR", "NO_COLOR"):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("CORTEX_CACHE", str(config.parent / "cache"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _model():
    """No search waits for the model, so it must be here before the first."""
    if not download.cached(name := f"{DEFAULT_MODEL}@{DEFAULT_REVISION}"):
        download.download(name)


@pytest.fixture
def bare_repo(tmp_path):
    """An empty git repository, in which Cortex has not been set up."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def repo(bare_repo):
    """An empty workspace in a git repository, with no commit yet."""
    return bare_repo.write({"cortex.yml": "format: 1\n"})
