import json
import os
import subprocess
import sysconfig
from importlib import metadata
from types import SimpleNamespace

import pytest
import yaml

from cortex import Refusal
from tests.support import Repo, agent, program

AGENT = "agents/reviewer.md"
URL = "https://example.com/team/cortex.git@v1"


@pytest.fixture(params=["", "tools/our agents"])
def workspace(request, bare_repo):
    repo = Repo(bare_repo.root / request.param, bare_repo.clock)
    repo.write({AGENT: agent(more="tools: Read")}).workspace.init(ci="github", cortex_url=URL)
    return repo


def workflows(repo):
    files = (repo.root / ".github/workflows").iterdir()
    return {f.stem.split("-")[1]: yaml.safe_load(f.read_text(encoding="utf-8")) for f in files}


def run_step(checkout, workflow, name, status=0, **variables):
    """Run a step's script as a runner would. Programs in `bin/`, beside the checkout, go first."""
    (step,) = (s for j in workflow["jobs"].values() for s in j["steps"] if s.get("name") == name)
    scratch = checkout.root.parent
    path = [str(scratch / "bin"), sysconfig.get_path("scripts"), os.environ["PATH"]]
    runner = {"RUNNER_TEMP": str(scratch), "GITHUB_STEP_SUMMARY": str(scratch / "summary")}
    runner |= {"GITHUB_BASE_REF": "main", "PATH": os.pathsep.join(path)}
    done = subprocess.run(
        [program("bash"), "-ec", step["run"]],
        cwd=checkout.root / step.get("working-directory", "."),
        env={**os.environ, **workflow["env"], **step.get("env", {}), **runner, **variables},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_workflows_pass_actionlint(bare_repo, workspace):
    Repo(bare_repo.root / "other", bare_repo.clock).write({"cortex.yml": ""}).workspace.init(
        ci="github"
    )
    assert len(list((bare_repo.root / ".github/workflows").iterdir())) == 8
    done = subprocess.run([program("actionlint")], cwd=bare_repo.root, capture_output=True)
    assert (done.returncode, done.stdout.decode()) == (0, "")


def test_each_job_has_the_least_privilege(bare_repo, workspace):
    found = workflows(bare_repo)
    assert [each["permissions"] for each in found.values()] == [{}] * 4
    jobs = {name: job for each in found.values() for name, job in each["jobs"].items()}
    assert {name: job["permissions"] for name, job in jobs.items()} == {
        "check": {"contents": "read", "pull-requests": "write"},
        "bump": {"contents": "write"},
        "update": {"contents": "write", "pull-requests": "write"},
        "build": {"contents": "read"},
        "deploy": {"pages": "write", "id-token": "write"},
    }
    assert "merge_group" in found["check"][True]
    assert not any("${{" in step.get("run", "") for job in jobs.values() for step in job["steps"])
    # YAML reads the key `on` as true.
    assert found["site"][True]["workflow_run"]["workflows"] == [found["bump"]["name"]]


def test_the_script_releases_what_was_merged(bare_repo, workspace, tmp_path):
    workspace.release()
    found = workflows(bare_repo)
    bare_repo.git("clone", "-q", "--bare", ".", str(tmp_path / "origin.git"))
    bare_repo.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    bare_repo.git("fetch", "-q")
    bare_repo.git("switch", "-q", "--detach")
    workspace.edit(AGENT, "Read\n", "Read, Bash\n").commit()
    bare_repo.git("push", "-q", "origin", "HEAD:main")
    # The first push is turned away, as it is when another merge lands first.
    script(tmp_path / "origin.git/hooks/pre-receive", "test -e tried || ! touch tried")
    for _ in range(2):
        run_step(bare_repo, found["bump"], "Bump, commit and push")
    pushed = bare_repo.git("show", "--format=", "--name-only", "origin/main")
    assert pushed.endswith("catalogue/releases/reviewer/2.0.0.json") and "\n" not in pushed


def test_updates_are_proposed_with_their_review(bare_repo, workspace, tmp_path):
    source = Repo.create(tmp_path / "source")
    source.write(
        {"agents/a.md": agent("a", "tools: Read"), "agents/b.md": agent("b", "tools: Read")}
    )
    source.commit()
    found, log = workflows(bare_repo)["update"], tmp_path / "gh.log"
    script(tmp_path / "bin/gh", f'[ "$2" = list ] || cat "$RUNNER_TEMP/review.md" >> {log}')
    bare_repo.commit().git("clone", "-q", "--bare", ".", str(tmp_path / "origin.git"))
    bare_repo.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    step, bot = (
        "Update, and open pull requests",
        "41898282+github-actions[bot]@users.noreply.github.com",
    )
    run_step(bare_repo, found, step)
    workspace.run("install", "a", "b", "--from", source.root.as_uri(), "--target", "claude")
    bare_repo.commit().git("switch", "-q", "--detach")
    run_step(bare_repo, found, step)
    assert not log.exists()

    source.edit("agents/a.md", "Read the change.", "Read the change. Be brief.")
    source.edit("agents/b.md", "tools: Read", "tools: Read, Bash").commit()
    run_step(bare_repo, found, step, GIT_AUTHOR_EMAIL=bot)
    _, safe, major = log.read_text(encoding="utf-8").split("## Cortex review")
    assert ("Be brief" in safe, "`Bash`" in safe, "may now use `Bash`" in major) == (
        True,
        False,
        True,
    )

    bare_repo.git("config", "user.email", "owner@example.com")
    topic = f"{found['env']['TOPIC']}-major"
    bare_repo.write({"approval.txt": "By hand."}).commit().git(
        "push", "-q", "origin", f"HEAD:{topic}"
    )
    bare_repo.git("switch", "-q", "--detach", "main")
    assert f"{topic} has someone else's" in run_step(bare_repo, found, step, GIT_AUTHOR_EMAIL=bot)
    assert "approval.txt" in bare_repo.git("show", "--name-only", f"origin/{topic}")


def test_the_check_names_the_action_or_else_fetches_it(bare_repo, tmp_path):
    planned = bare_repo.workspace.init(
        ci="github", cortex_url="https://github.com/o/c.git@v1", dry_run=True
    )
    (check,) = (yaml.safe_load(step.data) for step in planned.plan if "check" in step.path)
    assert [step["uses"] for step in check["jobs"]["check"]["steps"]] == ["o/c@v1"]
    source = Repo.create(tmp_path / "source").write({"tool/action.yml": "name: Cortex"}).commit()
    source.git("tag", "v1")
    bare_repo.workspace.init(ci="github", cortex_url=f"{source.root.as_uri()}@v1#subdirectory=tool")
    check = workflows(bare_repo)["check"]
    run_step(bare_repo, check, "Fetch Cortex's action")
    assert (
        bare_repo.read(f"{check['jobs']['check']['steps'][-1]['uses']}/action.yml")
        == "name: Cortex"
    )


@pytest.mark.parametrize(
    ("files", "path", "owner"),
    [
        ({}, ".github/CODEOWNERS", "@team"),
        ({"CODEOWNERS": "* @org/all\r\n/docs/ @org/writers"}, "CODEOWNERS", "@org/all"),
    ],
)
def test_the_gates_files_get_a_code_owner_once(bare_repo, files, path, owner):
    bare_repo.write(files).git("remote", "add", "origin", "git@example.com:team/app.git")
    bare_repo.workspace.init(ci="github")
    text = bare_repo.read(path)
    assert text.startswith(files.get(path, ""))
    for pattern in ("/catalogue/approvals/", "/cortex.yml", "/catalogue/governance/", f"/{path}"):
        assert f"{pattern} {owner}" in text.splitlines()
    assert bare_repo.workspace.init(ci="github").plan == ()


def test_gitlabs_jobs_leave_a_users_own_file_alone(bare_repo):
    adoption = bare_repo.write({".gitlab-ci.yml": "test: {}"}).workspace.init(
        ci="gitlab", owner="@ops"
    )
    assert bare_repo.read(".gitlab-ci.yml") == "test: {}"
    assert "cortex-check" in yaml.safe_load(bare_repo.read(".gitlab/cortex-ci.yml"))
    assert "local: .gitlab/cortex-ci.yml" in adoption.notices[0]
    assert "/cortex.yml @ops" in bare_repo.read(".gitlab/CODEOWNERS")


def test_cortex_is_installed_from_git_or_not_at_all(bare_repo, tmp_path):
    bare_repo.workspace.init(ci="github", cortex_url=URL)
    bump = workflows(bare_repo)["bump"]
    script(tmp_path / "bin/pip", 'echo "$*"')
    assert run_step(bare_repo, bump, "Install Cortex") == f"install git+{URL}\n"
    assert run_step(bare_repo, bump, "Install Cortex", CORTEX_GIT_URL=URL) == f"install git+{URL}\n"
    assert "::error::Set" in run_step(bare_repo, bump, "Install Cortex", 1, CORTEX_GIT_URL="")


@pytest.mark.parametrize(
    ("origin", "written"),
    [
        ("https://me:pw@example.com/c.git", "git+https://example.com/c.git@abc"),
        ("ssh://git@example.com/c.git", "git+ssh://git@example.com/c.git@abc"),
        ("file:///home/me/c", "${{ vars.CORTEX_GIT_URL }}"),
        (None, "${{ vars.CORTEX_GIT_URL }}"),
    ],
)
def test_the_url_is_the_one_that_cortex_came_from(bare_repo, monkeypatch, origin, written):
    text = origin and json.dumps({"url": origin, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(
        metadata, "distribution", lambda _: SimpleNamespace(read_text=lambda _: text)
    )
    bare_repo.workspace.init(ci="github")
    assert {each["env"]["CORTEX_GIT_URL"] for each in workflows(bare_repo).values()} == {written}


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("git+https://token@example.com/c.git@v1", "git+https://example.com/c.git@v1"),
        ("git@example.com:team/c.git", "git+ssh://git@example.com/team/c.git"),
    ],
)
def test_a_given_url_loses_its_credentials(bare_repo, given, url):
    assert bare_repo.workspace.init(ci="github", cortex_url=given, dry_run=True).cortex_url == url
    assert bare_repo.files() == {}


@pytest.mark.parametrize("url", ["cortex-catalogue", "", "https://example.com/${{ secrets.X }}"])
def test_anything_but_a_git_url_is_refused(bare_repo, url):
    with pytest.raises(Refusal, match="not a git URL"):
        bare_repo.workspace.init(ci="github", cortex_url=url)
    assert bare_repo.files() == {}


def test_no_file_is_overwritten_and_the_default_branch_is_found(tmp_path):
    repo = Repo.create(tmp_path / "repo", "--initial-branch=trunk")
    repo.write({".github/workflows/cortex-site.yml": "name: Ours"}).commit()
    repo.git("switch", "-qc", "adopt")
    assert repo.json("init", "--ci", "github")["kept"] == [".github/workflows/cortex-site.yml"]
    assert workflows(repo)["site"] == {"name": "Ours"}
    assert workflows(repo)["bump"][True]["push"] == {"branches": ["trunk"]}
