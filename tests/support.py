"""Real repositories and small files for the tests to work on."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from cortex import Workspace

PROJECT = Path(__file__).parent.parent


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 4, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@dataclass
class Repo:
    root: Path
    clock: Clock

    @classmethod
    def create(cls, root, *init_options):
        root.mkdir(parents=True)
        repo = cls(root, Clock())
        repo.git("init", "-q", *init_options)
        return repo

    @property
    def workspace(self):
        return Workspace.open(self.root, clock=self.clock)

    def write(self, files):
        """Write each path's text or bytes; None deletes the file."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        assert old in self.read(path)
        return self.write({path: self.read(path).replace(old, new)})

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)
        return self

    def files(self):
        """Every file's bytes, but for git's and the caches'."""
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        kept = (path for path in paths if path.parts[0] not in (".git", ".cortex"))
        return {path.as_posix(): (self.root / path).read_bytes() for path in kept}

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def release(self, *ids, **options):
        """Bump and commit. Gives each new version by id."""
        changes = self.workspace.bump(*ids, **options).changes
        self.commit("Release")
        return {change.id: change.to for change in changes}

    def problems(self):
        """Each finding's code, path and line."""
        return [(p.code, p.path, p.line) for p in self.workspace.validate().problems]

    def run(self, *arguments, status=0, stdin=None, env=None):
        """Run the real command in a process of its own. `status=None` takes any."""
        done = subprocess.run(
            [sys.executable, "-m", "cortex", *arguments],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--format", "json", status=status).stdout)


def program(name):
    """The path of an outside program. Without it the test is skipped, or fails in CI."""
    path = shutil.which(name) or shutil.which(name, path=os.path.dirname(sys.executable))
    if path is None:
        lacking(name)
    return path


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def document(header, body="Do the work."):
    return f"---\n{header.strip()}\n---\n\n{body}\n"


def agent(name="reviewer", more="", body="Read the change."):
    return document(f"name: {name}\ndescription: Reviews code.\n{more}", body)


def skill(name="deploy", more="", body="Ship it."):
    return document(f"name: {name}\ndescription: Deploys the service.\n{more}", body)


def bloc(id, kind="skill", more="", body="Do the work."):
    """A bloc of Cortex's own, as a mapping from its path to its text."""
    header = f"id: {id}\ntype: bloc\nlabel: {id}\nblocType: {kind}\ndescription: A bloc.\n{more}"
    return {f"catalogue/blocs/{id}.md": document(header, body)}


def profile(id, more="", body="Be thorough."):
    identity = "" if "derivedFrom" in more else "role: Reviewer\nmission: Find faults.\n"
    header = f"id: {id}\ntype: profile\nlabel: {id}\n{identity}{more}"
    return {f"catalogue/profiles/{id}.md": document(header, body)}
