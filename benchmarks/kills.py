"""Kills the commands that write, at random moments, and checks what the next command leaves.

python -m benchmarks.kills [--kills 200] [--size 20] [--signal KILL|INT] [--no-journal] [JOB...]

Each trial copies a prepared workspace, has a note acknowledged, starts the real command and signals
it. One signal in four comes at any moment of the command's life. Most of that is start-up, so one
in four waits until the journal is opened, and two until the first file changes. Then another
command runs, picked at random, and the files must be all as before or all as after. `--no-journal`
deletes the journal after each kill, to show that this check can fail. The status is 1 if any trial
does.

A process is killed, and no power is cut. Cortex waits for the disk before it reports a write, but
that has not been tried with a real power cut.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import git
from cortex import Workspace

_JOURNAL = ".cortex/journal"
_SECONDS_A_STEP = 0.00004
_NEXT = (
    "validate",
    "validate --staged",
    "list",
    "status --offline",
    "drift --offline",
    "memory list",
    "mission list",
    "project list",
    "session list",
    "session start builder",
)
# Times and random names differ from run to run, and so do the checksums over them.
_VARYING = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.]+Z|\d{8}T\d+Z?|[0-9a-f]{8,}")

Files = list[tuple[bytes, bytes]]


@dataclass(frozen=True)
class Job:
    command: str
    prepare: Callable[[Path, int], None]


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def _commit(root: Path) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Change")


def _workspace(root: Path) -> Workspace:
    _write(root / "cortex.yml", "format: 1\nsearch: {model: none}\n")
    git(root, "init", "--quiet", "--initial-branch=main")
    return Workspace.open(root)


def _skills(root: Path, size: int, edition: int) -> None:
    """A pack of skills. Each edition rewrites them, adds a side file and deletes another."""
    names = [f"skill-{number}" for number in range(size)]
    for name in names:
        header = f"name: {name}\ndescription: Does one job.\nversion: 1.0.0"
        _write(root / f"skills/{name}/SKILL.md", f"---\n{header}\n---\n\nTake {edition} steps.\n")
        _write(root / f"skills/{name}/edition-{edition}.txt", f"About {name}.\n")
        (root / f"skills/{name}/edition-{edition - 1}.txt").unlink(missing_ok=True)
    header = f"id: pack\ntype: atom\nlabel: Pack\ncomposes: [{', '.join(names)}]"
    _write(root / "catalogue/atoms/pack.md", f"---\n{header}\n---\n")


def _publish(team: Path, size: int, edition: int) -> None:
    _skills(team, size, edition)
    Workspace.open(team).bump()
    _commit(team)


def _for_bump(root: Path, size: int) -> None:
    workspace = _workspace(root)
    _publish(root, size, 1)
    _skills(root, size, 2)
    _write(root / "catalogue/changes/note.md", "---\nid: skill-0\nlevel: major\n---\n\nAll new.\n")
    assert workspace.bump(dry_run=True).changes


def _for_install(root: Path, size: int) -> None:
    _workspace(root)
    _workspace(root.with_name("team"))
    _publish(root.with_name("team"), size, 1)


def _for_update(root: Path, size: int) -> None:
    _for_install(root, size)
    Workspace.open(root).install("pack", target="claude", source="../team")
    _publish(root.with_name("team"), size, 2)


def _for_import(root: Path, size: int) -> None:
    _workspace(root)
    notes = ({"id": f"note-{n}", "content": f"Fact number {n}."} for n in range(3 * size))
    _write(root.with_name("notes.jsonl"), "".join(json.dumps(note) + "\n" for note in notes))


def _for_move(root: Path, size: int) -> None:
    """Signing on a reserve writes the most: the move, the task's feedback and a note."""
    missions = _workspace(root).missions
    task = {"id": "task", "summary": "Index the names.", "assignee": "dev", "qaAgent": "tester"}
    signatory = [{"actor": "lead", "role": "leader_signataire"}]
    order = {"id": "order", "summary": "Index.", "castingOdm": signatory, "tasks": [task]}
    casting = [{"actor": "lead", "role": "leader"}, {"actor": "owner", "role": "human_pm"}]
    missions.create(
        {"id": "work", "cadrage": {"summary": "Speed."}, "castingMct": casting, "odmPlan": [order]}
    )

    def move(subject: str, actor: str, statuses: str) -> None:
        for status in statuses.split():
            missions.move(subject, status, actor=actor)

    move("work", "lead", "SUBMITTED")
    move("work", "owner", "VALIDATED")
    move("work", "lead", "IN_PROGRESS")
    move("order", "lead", "VALIDATED READY_TO_DISPATCH IN_PROGRESS")
    move("task", "lead", "PENDING READY")
    move("task", "dev", "IN_PROGRESS")
    (root / "index.sql").write_text("CREATE INDEX names ON people (name);\n", encoding="utf-8")
    missions.report("task", {"kind": "task", "filesCreated": ["index.sql"]}, actor="dev")
    move("task", "dev", "DELIVERED")
    move("task", "tester", "QA_IN_PROGRESS")
    evidence = [{"kind": "test", "summary": "It is quick.", "passed": True}]
    review = {"kind": "qa", "verdict": "RESERVE", "summary": "Large.", "evidence": evidence}
    missions.report("task", review, actor="tester")
    move("task", "tester", "VERDICT_READY")


JOBS = {
    "bump": Job("bump", _for_bump),
    "install": Job("install pack --target claude --from ../team", _for_install),
    "update": Job("update --major", _for_update),
    "import": Job("memory import ../notes.jsonl", _for_import),
    "move": Job("mission move task SIGNED --as lead", _for_move),
}


class Trials:
    """One job, prepared in an empty folder and run once undisturbed."""

    def __init__(self, job: Job, folder: Path, size: int) -> None:
        self._command, self._root, self._start = job.command, folder / "work", folder / "start"
        job.prepare(self._start, size)
        _commit(self._start)
        self._before = self._reset()
        started = time.monotonic()
        process = self._launch(self._command)
        self._await(process, self._is_writing)
        began = time.monotonic()
        while self._is_writing():
            time.sleep(0.0002)
        self._writing = time.monotonic() - began
        assert process.communicate() and process.returncode == 0, self._command
        self._life = time.monotonic() - started
        self._after = _files(self._root)
        self._steps = len(set(self._after) - set(self._before))
        assert self._steps > 1

    def run(self, chance: random.Random, sent: signal.Signals, keep: bool = True) -> Iterator[str]:
        """Where the signal landed, and then all that is wrong."""
        self._reset()
        process = self._launch(self._command)
        self._aim(process, chance)
        # Ctrl-C reaches git too. A kill reaches one process, and its children must cope.
        if process.poll() is None:
            (os.killpg if sent is signal.SIGINT else os.kill)(process.pid, sent)
        _, errors = process.communicate()
        left = _files(self._root)
        is_writing = self._is_writing()
        if left not in (self._before, self._after):
            yield "half made"
        else:
            yield "in the journal" if is_writing else "before" if left == self._before else "after"
        if sent is signal.SIGINT and (is_writing or _is_noisy(errors)):
            yield "FAILED: Ctrl-C was not clean"
        if not keep:
            shutil.rmtree(self._root / _JOURNAL, ignore_errors=True)
        following = self._launch(chance.choice(_NEXT))
        following.communicate()
        if following.returncode:
            yield "FAILED: the next command"
        if (settled := _files(self._root)) not in (self._before, self._after):
            yield "FAILED: torn"
        elif process.returncode == 0 and settled != self._after:
            yield "FAILED: lost"
        if self._is_writing() or any(self._root.glob(".cortex/**/*.tmp")):
            yield "FAILED: litter"

    def _aim(self, process: "subprocess.Popen[bytes]", chance: random.Random) -> None:
        match chance.randrange(4):
            case 0:
                time.sleep(chance.uniform(0, 1.1 * self._life))
            case 1:
                self._await(process, self._is_writing)
                time.sleep(chance.uniform(0, self._writing))
            case _:
                # The workspace's own files change in a small part of the time of writing.
                self._await(process, self._has_begun)
                end = time.monotonic() + chance.uniform(0, self._steps * _SECONDS_A_STEP)
                while time.monotonic() < end:
                    pass

    def _await(self, process: "subprocess.Popen[bytes]", ready: Callable[[], bool]) -> None:
        while not ready() and process.poll() is None:
            time.sleep(0.00005 if self._is_writing() else 0.0005)

    def _is_writing(self) -> bool:
        return (self._root / _JOURNAL).exists()

    def _has_begun(self) -> bool:
        """Whether the first staged file has a second name, in the workspace."""
        with contextlib.suppress(OSError):
            return (self._root / _JOURNAL / "0").stat().st_nlink > 1
        return False

    def _reset(self) -> Files:
        shutil.rmtree(self._root, ignore_errors=True)
        shutil.copytree(self._start, self._root, ignore=shutil.ignore_patterns(".cortex"))
        Workspace.open(self._root).memory.store("This was acknowledged.")
        return _files(self._root)

    def _launch(self, command: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-m", "cortex", "-C", str(self._root), *command.split()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            # A shell has its background jobs ignore Ctrl-C, and they pass that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


def _is_noisy(errors: bytes) -> bool:
    """Until Python has started and called Cortex's `main`, it prints what it likes."""
    return bool(re.search(rb"in main\n|bug in Cortex|^error |Aborted", errors, re.MULTILINE))


def _files(root: Path) -> Files:
    """Each file and folder, but for git's and the caches."""
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = set(folders) - {".git", ".cortex"}
        found += [(os.path.join(folder, name), b"") for name in folders]
        found += [(os.path.join(folder, name), Path(folder, name).read_bytes()) for name in files]
    return sorted((_VARYING.sub(b"", os.fsencode(p)), _VARYING.sub(b"", data)) for p, data in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--size", type=int, default=20, help="skills, or a third of the notes")
    parser.add_argument("--signal", choices=["KILL", "INT"], default="KILL")
    parser.add_argument("--no-journal", action="store_true")
    options = parser.parse_args()
    sent, failed = signal.Signals[f"SIG{options.signal}"], False
    for name in options.jobs or JOBS:
        chance, counts = random.Random(name), Counter[str]()
        with tempfile.TemporaryDirectory() as folder:
            trials = Trials(JOBS[name], Path(folder), options.size)
            for _ in range(options.kills):
                counts.update(trials.run(chance, sent, keep=not options.no_journal))
        print(f"{name:8}", ", ".join(f"{key} {n}" for key, n in sorted(counts.items())), flush=True)
        failed = failed or any(key.startswith("FAILED") for key in counts)
    sys.exit(failed)


if __name__ == "__main__":
    main()
