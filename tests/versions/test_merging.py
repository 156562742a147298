"""Pull requests that are open at once, with the bump on main after each merge."""

import pytest

from tests.support import agent, bloc, profile

AGENT = "agents/reviewer.md"
BODY = "Read the change.\n\nCheck the names.\n\nCheck the tests.\n\nWrite a report."


def merge(repo, branch):
    repo.git("merge", "-q", "--no-ff", "--no-edit", branch)


def squash(repo, branch):
    repo.git("merge", "-q", "--squash", branch)
    repo.git("commit", "-qm", branch)


def rebase(repo, branch):
    repo.git("rebase", "-q", "main", branch)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", branch)


@pytest.fixture(params=[merge, squash, rebase])
def land(request, repo):
    repo.write({AGENT: agent(more="version: 1.0.0", body=BODY)})
    repo.write(bloc("x") | bloc("y") | profile("p", "equipeDe: [x, y]")).release()

    def land(branch):
        request.param(repo, branch)
        versions = repo.release()
        assert (repo.problems(), repo.workspace.diff().changes) == ([], ())
        return versions

    return land


def propose(repo, branch, path, old, new, level=None):
    """A branch of two commits, so that a squash and a rebase differ."""
    repo.git("switch", "-qc", branch, "main")
    repo.edit(path, old, f"{old} Never mind.").commit().edit(path, f"{old} Never mind.", new)
    if level:
        repo.workspace.change("reviewer", level=level, message=f"From {branch}.")
    repo.commit().git("switch", "-q", "main")


def test_two_edits_of_one_atom_get_successive_versions(repo, land):
    propose(repo, "first", AGENT, "Read the change.", "Read the change. Start with its title.")
    propose(repo, "second", AGENT, "Write a report.", "Write a report. Put the summary on top.")
    assert (land("first"), land("second")) == ({"reviewer": "1.1.0"}, {"reviewer": "1.2.0"})
    assert all(part in repo.read(AGENT) for part in ("version: 1.2.0", "its title", "on top"))
    assert "on top" not in repo.workspace.show("reviewer@1.1.0").markdown


def test_branches_on_different_atoms_never_conflict_though_one_profile_uses_both(repo, land):
    for name in "xy":
        propose(repo, name, f"catalogue/blocs/{name}.md", "the work.", "the work. Check it.")
    assert land("x") == {"x": "1.1.0", "p": "1.1.0"}
    assert land("y") == {"y": "1.1.0", "p": "1.2.0"}
    assert repo.workspace.show("p@1.2.0").uses == {"x": "1.1.0", "y": "1.1.0"}


def test_the_change_files_of_two_branches_never_conflict(repo, land):
    propose(repo, "first", AGENT, "Read the change.", "Read the change!", "major")
    propose(repo, "second", AGENT, "Write a report.", "Write a report!", "minor")
    assert (land("first"), land("second")) == ({"reviewer": "2.0.0"}, {"reviewer": "2.1.0"})
    assert not (repo.root / "catalogue/changes").exists()
