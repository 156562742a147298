"""Times whole commands on a large workspace, each as a ratio to a peer in the same run.

python -m benchmarks.speed [FOLDER...]

Each FOLDER is a whole checkout, with its scripts, images and application code; with none, files are
generated. The peer agnix is used if it is on the PATH. It checks other things than Cortex does.
"""

import compileall
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

import cortex
from benchmarks.corpus import git, released_workspace
from cortex import Workspace

_CORTEX = str(Path(sys.executable).with_name("cortex"))
_STACK = "import click, git, yaml, jsonschema"


class _Job(NamedTuple):
    arguments: str
    when: str
    before: Callable[[], object]
    peer: str
    peer_command: Sequence[str] | None
    target: float


def _race(root: Path, job: _Job, runs: int) -> tuple[float, float]:
    """The median of each. They take turns, to share any drift."""
    ours, theirs = [], []
    for _ in range(runs):
        job.before()
        ours.append(_seconds(root, [_CORTEX, *job.arguments.split()]))
        theirs.append(_seconds(root, job.peer_command) if job.peer_command else 0.0)
    return median(ours), median(theirs)


def _seconds(root: Path, command: Sequence[str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, capture_output=True)
    elapsed = time.perf_counter() - start
    # Both checkers also exit with 1 when they give up, and then they report nothing.
    if done.returncode > 1 or not (done.stdout or command[0] == sys.executable):
        raise click.ClickException(done.stderr.decode())
    return elapsed


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--atoms", default=4500, show_default=True)
@click.option("--runs", default=7, show_default=True)
def main(folders: tuple[Path, ...], atoms: int, runs: int) -> None:
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(cortex.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        click.echo(f"{released_workspace(root, folders, atoms):,} atoms, all released\n")
        edited = root / Workspace.open(root).list(type="profile")[0].path

        def edit() -> None:
            edited.write_bytes(edited.read_bytes() + b"\nOne more sentence.\n")
            git(root, "add", str(edited))

        def forget() -> None:
            shutil.rmtree(root / ".cortex", ignore_errors=True)

        git(root, "switch", "--quiet", "--create", "edit")
        edit()
        git(root, "commit", "--quiet", "--message=Edit")
        # Left to itself, agnix gives up after 10,000 files.
        agnix = [found, "--max-files=0", "."] if (found := shutil.which("agnix")) else None
        stack, bare = ([sys.executable, "-c", code] for code in (_STACK, "import click"))
        jobs = [
            _Job(
                "diff main...HEAD --format markdown",
                ", with no cache",
                forget,
                "agnix .",
                agnix,
                0.5,
            ),
            _Job("validate", ", with no cache", forget, "agnix .", agnix, 0.8),
            _Job("validate", ", after one edit", edit, "agnix .", agnix, 0.2),
            _Job("validate --staged --since HEAD", ", after one edit", edit, _STACK, stack, 2),
            _Job("--help", "", lambda: None, "import click", bare, 1.5),
        ]
        click.echo("| Job | Time | Peer | Its time | Ratio | At most |\n|---|--:|---|--:|--:|--:|")
        for job in jobs:
            ours, theirs = _race(root, job, runs)
            peer = f"{theirs:.2f} s | {ours / theirs:.2f}" if theirs else "not installed | "
            row = f"`{job.arguments}`{job.when} | {ours:.2f} s | `{job.peer}` | {peer}"
            click.echo(f"| {row} | {job.target} |")


if __name__ == "__main__":
    main()
