"""Times whole commands on a large workspace, each as a ratio to a peer in the same run.

python -m benchmarks.speed [FOLDER...]

Each FOLDER is a collection of instruction files; with none, files are generated. The peers agnix
and skillsaw are used if they are on the PATH. They check other things than Cortex does.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from benchmarks.corpus import git, released_workspace
from cortex import Workspace

_CORTEX = str(Path(sys.executable).with_name("cortex"))
_STACK = "import click, git, yaml, jsonschema"


def _seconds(
    root: Path, command: Sequence[str], runs: int, before: Callable[[], object] = lambda: None
) -> float:
    """The best run, since a machine's other work only ever adds time."""
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        done = subprocess.run(command, cwd=root, capture_output=True)
        times.append(time.perf_counter() - start)
        if command[0] == _CORTEX and (done.returncode > 1 or not done.stdout):
            raise click.ClickException(done.stderr.decode())
    return min(times)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--atoms", default=5000, show_default=True)
@click.option("--runs", default=3, show_default=True)
def main(folders: tuple[Path, ...], atoms: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        click.echo(f"{released_workspace(root, folders, atoms):,} atoms, all released\n")
        edited = root / Workspace.open(root).list(type="profile")[0].path

        def edit() -> None:
            edited.write_bytes(edited.read_bytes() + b"\nOne more sentence.\n")
            git(root, "add", str(edited))

        def forget() -> None:
            shutil.rmtree(root / ".cortex", ignore_errors=True)

        peers = {
            code: _seconds(root, [sys.executable, "-c", code], 10)
            for code in (_STACK, "import click")
        }
        for name, count in (("agnix", runs), ("skillsaw", 1)):
            if program := shutil.which(name):
                peers[name] = _seconds(root, [program], count)
        jobs: list[tuple[str, str, Callable[[], object], tuple[str, ...]]] = [
            ("validate", ", with no cache", forget, ("agnix", "skillsaw")),
            ("validate", ", after one edit", edit, ("agnix",)),
            ("validate --staged --since HEAD", ", after one edit", edit, (_STACK,)),
            ("diff", ", after one edit", edit, (_STACK,)),
            ("--help", "", lambda: None, ("import click",)),
        ]
        click.echo("| Job | Time | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|")
        for arguments, when, before, rivals in jobs:
            ours = _seconds(root, [_CORTEX, *arguments.split()], runs if when else 10, before)
            for rival in rivals:
                theirs = peers.get(rival)
                against = f"{theirs:.2f} s | {ours / theirs:.2f}" if theirs else "not installed | "
                click.echo(f"| `{arguments}`{when} | {ours:.2f} s | `{rival}` | {against} |")


if __name__ == "__main__":
    main()
