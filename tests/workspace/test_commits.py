"""The hook, run by real git, under each of git's quirks."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from cortex import Refusal
from tests.support import PROJECT, Repo, agent, bloc, profile

PATH = ".claude/agents/reviewer.md"
GOOD, BETTER, BAD = agent(), agent(body="Read it twice."), agent(more="skills: [ghost]")


def refusal(repo, *arguments):
    """What the hook said in refusing a commit, or "" if the commit was made."""
    done = subprocess.run(
        ["git", "commit", "-qm", "Change", *arguments],
        cwd=repo.root,
        capture_output=True,
        encoding="utf-8",
    )
    said = done.stdout + done.stderr
    assert "atom" in said, said
    return said if done.returncode else ""


def stage(repo, files):
    repo.write(files).git("add", "-A")
    return repo


def assert_guards(repo, path=PATH):
    assert f"{path}:4: error broken-reference" in refusal(stage(repo, {path: BAD}))
    assert not refusal(stage(repo, {path: BETTER}))


@pytest.fixture
def hooked(repo):
    repo.write({PATH: GOOD}).commit().workspace.install_hook()
    return repo


def test_deleting_an_equipped_bloc_is_refused_naming_the_profile(hooked):
    assert not refusal(stage(hooked, bloc("style") | profile("editor", "equipeDe: [style]")))
    hooked.git("rm", "-q", "catalogue/blocs/style.md")
    assert 'editor uses "style"' in refusal(hooked)


def test_what_is_staged_counts_and_what_is_on_disk_does_not(hooked):
    assert refusal(stage(hooked, {PATH: BAD}).write({PATH: BETTER}))
    files = stage(hooked, {PATH: BETTER}).write({PATH: BAD}).files()
    assert not refusal(hooked)
    assert hooked.files() == files and not (hooked.root / ".cortex").exists()


def test_commit_all(hooked):
    assert refusal(stage(hooked, {PATH: BETTER}).write({PATH: BAD}), "-a")
    assert not refusal(stage(hooked, {PATH: BAD}).write({PATH: BETTER}), "-a")


def test_commit_of_one_path(hooked):
    stage(hooked, bloc("style") | profile("editor", "equipeDe: [style]"))
    assert refusal(hooked, "catalogue/profiles/editor.md")
    assert not refusal(stage(hooked, {PATH: BAD}), "catalogue")


def test_a_file_that_is_only_intended_for_the_index_is_not_there(hooked):
    stage(hooked, profile("editor", "equipeDe: [style]")).write(bloc("style")).git("add", "-N", ".")
    assert 'uses "style"' in refusal(hooked)


def test_a_first_commit(repo):
    repo.workspace.install_hook()
    assert_guards(repo)


def test_old_faults_do_not_stop_a_commit(repo):
    repo.write({PATH: BAD}).commit().workspace.install_hook()
    assert not refusal(stage(repo, {PATH: BAD + "More.\n"}))


@pytest.mark.parametrize("folder", ["", "l'équipe/mes agents"])
def test_a_linked_worktree_is_as_the_main_checkout(bare_repo, tmp_path, folder):
    main = Repo(bare_repo.root / folder, bare_repo.clock)
    main.write({"cortex.yml": "format: 1\n", PATH: GOOD}).commit().workspace.install_hook()
    bare_repo.git("worktree", "add", "-qb", "topic", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked" / folder, main.clock)
    assert_guards(linked)
    assert refusal(linked.write({PATH: BAD}), "-a")
    assert_guards(main)


def test_a_hook_of_ones_own_may_change_to_the_subfolder(bare_repo):
    inner = Repo(bare_repo.root / "ai", bare_repo.clock).write({"cortex.yml": "format: 1\n"})
    script = f"#!/bin/sh\ncd ai && '{sys.executable}' -m cortex validate --staged\n"
    bare_repo.write({".git/hooks/pre-commit": script})
    (bare_repo.root / ".git/hooks/pre-commit").chmod(0o755)
    assert_guards(inner)


def test_from_the_top_the_one_workspace_below_is_checked(bare_repo):
    stage(bare_repo, {"ai/cortex.yml": "format: 1\n", f"ai/{PATH}": BAD})
    assert [p.path for p in bare_repo.workspace.validate(staged=True).problems] == [PATH]
    with pytest.raises(Refusal, match="several workspaces"):
        stage(bare_repo, {"web/cortex.yml": "format: 1\n"}).workspace.validate(staged=True)


def test_autocrlf(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write({PATH: GOOD, "skills/a/SKILL.md": agent("a"), "skills/a/x.md": "x\n"}).release()
    repo.write(dict.fromkeys(repo.files())).git("checkout", ".")
    assert "\r\n" in repo.read("catalogue/releases/a/1.0.0.json")
    assert repo.workspace.validate(since="HEAD").problems == ()
    repo.workspace.install_hook()
    assert_guards(repo)


def test_accented_paths(hooked):
    assert_guards(hooked.write({PATH: None}), ".claude/agents/équipe/révision 1.md")


def test_index_version_4(hooked):
    hooked.git("update-index", "--index-version", "4")
    assert_guards(hooked)
    assert (hooked.root / ".git/index").read_bytes()[7] == 4


def test_a_sha_256_repository(tmp_path):
    repo = Repo.create(tmp_path / "repo", "--object-format=sha256")
    repo.write({"cortex.yml": "format: 1\n", PATH: GOOD}).release()
    repo.workspace.install_hook()
    assert_guards(repo)


def test_the_hook_goes_where_hooks_path_says(bare_repo):
    bare_repo.git("config", "core.hooksPath", ".githooks")
    inner = Repo(bare_repo.root / "ai", bare_repo.clock).write({"cortex.yml": "format: 1\n"})
    assert inner.json("hooks", "install") == {
        "path": "../.githooks/pre-commit",
        "action": "installed",
    }
    assert_guards(inner)


def test_installing_is_planned_repeated_and_undone(repo):
    workspace, hook = repo.workspace, repo.root / ".git/hooks/pre-commit"
    assert workspace.install_hook(dry_run=True).action == "installed" and not hook.exists()
    assert [workspace.install_hook().action for _ in range(2)] == ["installed", "unchanged"]
    repo.edit(".git/hooks/pre-commit", "python=", "python=/moved")
    assert workspace.install_hook().action == "updated" and os.access(hook, os.X_OK)
    assert workspace.uninstall_hook().action == "removed" and not hook.exists()


@pytest.mark.parametrize("is_edited_copy", [False, True])
def test_another_hook_is_never_touched(hooked, is_edited_copy):
    path = ".git/hooks/pre-commit"
    theirs = (hooked.read(path) if is_edited_copy else "#!/bin/sh\n") + "make lint\n"
    hooked.write({path: theirs})
    for operation in (hooked.workspace.install_hook, hooked.workspace.uninstall_hook):
        with pytest.raises(Refusal) as refused:
            operation()
        assert (refused.value.code, hooked.read(path)) == ("hook-exists", theirs)


def test_the_hook_runs_through_pre_commit_from_a_git_url(repo, tmp_path, monkeypatch):
    source = Repo.create(tmp_path / "source")
    for name in ("cortex", "schemas", "catalogue", "site/theme"):
        shutil.copytree(PROJECT / name, source.root / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, source.root)
    origin = {"repo": source.commit().root.as_uri(), "rev": source.git("rev-parse", "HEAD")}
    config = yaml.dump({"repos": [origin | {"hooks": [{"id": "cortex-validate"}]}]})
    repo.write({".pre-commit-config.yaml": config, **bloc("style")})
    repo.write(profile("editor", "equipeDe: [style]") | {PATH: BAD}).commit()
    # pre-commit builds and installs Cortex; its dependencies are borrowed, which needs no network.
    for name, value in {
        "PRE_COMMIT_HOME": str(tmp_path / "home"),
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "VIRTUALENV_NO_SEED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",
        **dict.fromkeys(("PIP_NO_DEPS", "PIP_NO_INDEX", "PIP_IGNORE_INSTALLED"), "1"),
    }.items():
        monkeypatch.setenv(name, value)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.root, check=True)

    repo.git("rm", "-q", "catalogue/blocs/style.md")
    assert 'editor uses "style"' in refusal(repo)
    repo.git("rm", "-q", "catalogue/profiles/editor.md")
    repo.git("commit", "-qm", "The old fault in the reviewer does not count")


def test_this_repository_uses_the_hook_that_it_ships():
    (shipped,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    config = yaml.safe_load((PROJECT / ".pre-commit-config.yaml").read_text())
    (own,) = (h for each in config["repos"] for h in each["hooks"] if h["id"] == shipped["id"])
    assert own["entry"].endswith(shipped["entry"])
    assert all(own[key] == shipped[key] for key in ("args", "always_run", "pass_filenames"))
