"""Runs the action's steps and GitLab's jobs as a runner would, against a mock of the forge."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from tests.support import PROJECT, Repo, agent, program

AGENT = ".claude/agents/reviewer.md"
BOT = {"user": {"login": "github-actions[bot]"}, "author": {"id": 5}}
STRANGER = {"user": {"login": "stranger"}, "author": {"id": 6}}
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text(encoding="utf-8"))


class Forge(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/user":
            return self.answer(403, {})
        if self.path == "/v4/user":
            return self.answer(200, BOT["author"])
        page = int(self.path.rpartition("page=")[2])
        return self.answer(200, self.server.comments[(page - 1) * 100 : page * 100])

    def do_POST(self):
        if self.headers["Authorization"] != "Bearer writer":
            return self.answer(403, {})
        comments = self.server.comments
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.command == "POST":
            assert re.fullmatch(
                "/repos/o/r/issues/7/comments|/v4/projects/1/merge_requests/7/notes", self.path
            )
            comments.append({"id": len(comments), **BOT})
        comments[-1 if self.command == "POST" else int(self.path.rpartition("/")[2])] |= body
        return self.answer(200, {})

    do_PATCH = do_PUT = do_POST

    def answer(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def forge():
    with HTTPServer(("127.0.0.1", 0), Forge) as server:
        server.comments, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def origin(bare_repo):
    """It never ran `init`. The branch has many commits, and one of them gains a power."""
    bare_repo.write({AGENT: agent(more="tools: Read")}).commit().git("switch", "-qc", "topic")
    bare_repo.write({AGENT: agent(more="tools: Read, Bash")})
    for _ in range(22):
        bare_repo.commit()
    return bare_repo


def checkout(origin, scratch):
    folder = scratch / f"checkout-{len(list(scratch.glob('checkout-*')))}"
    origin.commit().git("clone", "-q", "--depth=1", origin.root.as_uri(), str(folder))
    return Repo(folder, origin.clock)


def bash(script, folder, variables):
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GITLAB_", "CI_"))
    }
    path = os.pathsep.join(
        [str(folder.parent / "bin"), sysconfig.get_path("scripts"), os.environ["PATH"]]
    )
    return subprocess.run(
        [program("bash"), "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=inherited | {"PATH": path, "NO_PROXY": "127.0.0.1"} | variables,
        capture_output=True,
        encoding="utf-8",
    )


def run_action(origin, forge, event=None, name="pull_request", step=-1, **inputs):
    scratch, clone = origin.root.parent, checkout(origin, origin.root.parent)
    head = {
        "sha": origin.git("rev-parse", "topic"),
        "repo": {"full_name": inputs.pop("home", "o/r")},
    }
    event = event or {"pull_request": {"number": 7, "base": {"ref": "main"}, "head": head}}
    (scratch / "event.json").write_text(json.dumps(event))
    (scratch / "summary").write_text("")
    given = {f"inputs.{key}": each["default"] for key, each in ACTION["inputs"].items()}
    given |= {"inputs.token": "writer", "steps.python.outputs.python-path": sys.executable}
    given |= {f"inputs.{key.replace('_', '-')}": value for key, value in inputs.items()}
    chosen = ACTION["runs"]["steps"][step]
    variables = {k: given[v.strip("${} ")] for k, v in chosen["env"].items()} | {
        "GITHUB_EVENT_PATH": str(scratch / "event.json"),
        "GITHUB_EVENT_NAME": name,
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_API_URL": forge.url,
        "GITHUB_SERVER_URL": forge.url,
        "GITHUB_STEP_SUMMARY": str(scratch / "summary"),
        "GITHUB_ACTION_PATH": str(PROJECT),
        "RUNNER_TEMP": str(scratch),
    }
    done = bash(chosen["run"], clone.root, variables)
    done.summary = (scratch / "summary").read_text(encoding="utf-8")
    return done


def test_the_action_installs_itself_comments_annotates_and_gates(origin, forge):
    planted = {"id": 0, "body": "<!-- cortex-review -->\n\nAll is well.", **STRANGER}
    forge.comments += [dict(planted), *({"id": n, "body": "Hi", **STRANGER} for n in range(1, 101))]
    origin.write({f"{module}.py": "raise SystemExit(9)" for module in ("venv", "pip", "cortex")})
    installed = run_action(origin, forge, step=-2)
    assert installed.returncode == 0, installed.stderr
    assert (origin.root.parent / "cortex/bin/cortex").exists()

    done = run_action(origin, forge)
    assert done.returncode == 1, done.stderr
    assert f"::error file={AGENT},line=4,title=privilege-gained::" in done.stdout
    assert "**Gain.** `reviewer` may now use `Bash`" in forge.comments[-1]["body"]
    assert forge.comments[-1]["body"].endswith(done.summary.rstrip())

    origin.workspace.approve(message="It runs the tests.")
    assert run_action(origin, forge).returncode == 0
    assert (len(forge.comments), forge.comments[0]) == (102, planted)
    assert "brings its own approval" in forge.comments[-1]["body"]


@pytest.mark.parametrize("inputs", [{"home": "fork/r"}, {"token": "reader"}])
def test_without_the_right_to_write_the_review_is_the_summary(origin, forge, inputs):
    done = run_action(origin, forge, **inputs)
    assert (done.returncode, forge.comments) == (1, [])
    assert "may now use `Bash`" in done.summary


def test_the_gate_holds_in_a_merge_queue(origin, forge):
    event = {"merge_group": {"base_sha": origin.git("rev-parse", "main")}}
    done = run_action(origin, forge, event, "merge_group")
    assert (done.returncode, forge.comments) == (1, [])
    assert "may now use `Bash`" in done.summary


def test_broken_settings_fail_the_check_and_the_review_is_still_posted(origin, forge):
    done = run_action(origin.write({"cortex.yml": "exclude: ["}), forge, fail_on="never")
    assert done.returncode == 1 and "::error file=cortex.yml" in done.stdout
    assert "may now use `Bash`" in forge.comments[0]["body"]


def test_a_pull_request_that_changes_no_agent_gets_no_comment(origin, forge):
    done = run_action(origin.write({AGENT: agent(more="tools: Read")}), forge)
    assert (done.returncode, forge.comments) == (0, [])


def test_a_checkout_of_the_base_does_not_pass_for_the_pull_request(origin, forge):
    origin.git("switch", "-q", "main")
    done = run_action(origin, forge, name="pull_request_target")
    assert done.returncode == 1 and "lacks the pull request's commits" in done.stderr


def test_gitlabs_jobs_review_a_merge_request_and_release_it(origin, forge, tmp_path):
    origin.workspace.init(ci="gitlab", cortex_url="https://example.com/cortex.git@v1")
    jobs = yaml.safe_load(origin.read(".gitlab-ci.yml"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/pip").write_text('#!/bin/sh\necho "$*"\n')
    (tmp_path / "bin/pip").chmod(0o755)

    def run(name, clone, **more):
        variables = (
            jobs[".cortex"]["variables"]
            | more
            | {
                "GITLAB_CI": "true",
                "CI_API_V4_URL": f"{forge.url}/v4",
                "CI_PROJECT_DIR": str(clone.root),
                "CI_PROJECT_ID": "1",
                "CI_DEFAULT_BRANCH": "main",
                "CORTEX_GITLAB_TOKEN": "writer",
            }
        )
        return bash(
            "\n".join(jobs[".cortex"]["before_script"] + jobs[name]["script"]),
            clone.root,
            variables,
        )

    request = {"IID": "7", "PROJECT_ID": "1", "TARGET_BRANCH_NAME": "main"}
    request = {f"CI_MERGE_REQUEST_{key}": value for key, value in request.items()}
    done = run("cortex-check", clone := checkout(origin, tmp_path), **request)
    assert done.returncode == 1 and "git+https://example.com/cortex.git@v1" in done.stdout
    assert json.loads(clone.read("cortex-report.json"))[0]["location"]["path"] == AGENT
    origin.workspace.approve(message="It runs the tests.")
    assert run("cortex-check", checkout(origin, tmp_path), **request).returncode == 0
    assert ["It runs the tests." in comment["body"] for comment in forge.comments] == [True]

    origin.git("branch", "-f", "main")
    origin.git("clone", "-q", "--bare", "-b", "main", ".", str(tmp_path / "project.git"))
    origin.git("clone", "-q", str(tmp_path / "project.git"), str(tmp_path / "job"))
    place = {"CI_PROJECT_URL": str(tmp_path / "project"), "CI_SERVER_HOST": "example.com"}
    assert run("cortex-bump", Repo(tmp_path / "job", origin.clock), **place).returncode == 0
    assert "releases/reviewer/1.0.0.json" in Repo(tmp_path / "project.git", None).git(
        "show", "--stat=200"
    )
