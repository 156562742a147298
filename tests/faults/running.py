"""Runs many commands, each in a process of its own, and pays for the imports once.

`python -m tests.faults.running` reads one job a line, forks to run it, and answers in a line.
"""

import contextlib
import ctypes
import hashlib
import importlib
import json
import os
import pkgutil
import resource
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import cortex
from cortex.cli import main

_LIBRARIES = (
    "git",
    "jsonschema",
    "filelock",
    "pathspec",
    "pydantic_core",
    "markdown_it",
    "sqlite3",
)
_CAPABILITIES_VERSION = 0x20080522


class Ended(NamedTuple):
    status: int
    out: str
    err: str
    wrote: bool
    """Whether any file changed, but for git's and the caches."""


class Runner:
    def __init__(self):
        pipe, project = subprocess.PIPE, Path(__file__).parents[2]
        command = [sys.executable, "-m", __name__]
        self.process = subprocess.Popen(command, cwd=project, stdin=pipe, stdout=pipe, text=True)

    def run(self, root, arguments, **fault):
        """`fault` has the keywords of `_suffer`."""
        before = _contents(root)
        print(json.dumps([str(root), arguments, fault]), file=self.process.stdin, flush=True)
        return Ended(*json.loads(self.process.stdout.readline()), _contents(root) != before)

    def close(self):
        self.process.communicate()


def _contents(root):
    found = hashlib.sha256()
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(set(folders) - {".git", ".cortex"})
        for name in sorted(files):
            with open(os.path.join(folder, name), "rb") as file:
                found.update(os.fsencode(file.name) + file.read())
    return found.digest()


def _suffer(env=None, file_size=None, memory=None, seconds=60, output=None, unprivileged=False):
    os.environ.update(env or {})
    limits = {resource.RLIMIT_FSIZE: file_size, resource.RLIMIT_CPU: seconds}
    for kind, most in (limits | {resource.RLIMIT_DATA: memory}).items():
        if most is not None:
            resource.setrlimit(kind, (most, most))
    if output:
        os.dup2(os.open(output, os.O_WRONLY), 1)
    if unprivileged and os.getuid() == 0:
        # Without its capabilities, root is held to a file's permissions as any owner is.
        header, nothing = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, nothing) == 0


def _serve():
    for module in pkgutil.walk_packages(cortex.__path__, "cortex."):
        if not module.name.startswith(("cortex.server", "cortex.__main__")):
            with contextlib.suppress(ImportError):
                importlib.import_module(module.name)
    for library in _LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(library)
    for line in sys.stdin:
        root, arguments, fault = json.loads(line)
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(out_end, 1)
            os.dup2(err_end, 2)
            os.chdir(root)
            signal.alarm(300)
            _suffer(**fault)
            sys.stdin, sys.stdout, sys.stderr = map(open, range(3), "rww")
            sys.argv = ["cortex", *arguments]
            try:
                main()
            except SystemExit as end:
                os._exit(end.code or 0)
        os.close(out_end)
        os.close(err_end)
        with open(out, errors="replace") as results, open(err, errors="replace") as notices:
            texts = results.read(), notices.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(json.dumps([status, *texts]), flush=True)


if __name__ == "__main__":
    _serve()
