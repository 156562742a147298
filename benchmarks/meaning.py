"""Times the comparisons by meaning at one size and at ten times that, in CPU time.

python -m benchmarks.meaning [SIZE]

The vectors are cached beforehand. They are drawn around a hundred subjects and not computed, since
the model would take hours and its time is linear.
"""

import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.corpus import git
from benchmarks.scaling import measure
from benchmarks.scaling_jobs import Job
from benchmarks.scaling_workspace import PROJECT, Prose, _atoms, _commit, _notes, _write
from cortex import Workspace
from cortex.storage.plan import Write

JOBS = {"similar": "ours", "pollinate ../theirs": "ours", "memory reflect": "notes"}


def prepare(folder: Path, size: int) -> None:
    import numpy as np

    from cortex.search.model import Model, Vectors
    from cortex.search.nearest import Nearest

    prose, subjects = Prose(), np.random.default_rng(0).normal(size=(100, 384))
    for name in ("ours", "theirs", "notes"):
        _write(root := folder / name, [Write("cortex.yml", b"format: 1\n")])
        git(root, "init", "--quiet", "--initial-branch=main")
        if name == "notes":
            Workspace.open(root).projects.create(PROJECT)
            _write(root, _notes(prose, size, datetime.now(UTC)))
        else:
            _write(root, _atoms(prose, size))
        _commit(root)

    def encode(_: Model, text: str) -> Vectors:
        draw = np.random.default_rng(zlib.crc32(text.encode()))
        vector = 0.7 * draw.choice(subjects) + draw.normal(size=384)
        return np.array([vector / np.linalg.norm(vector)], np.float32)

    # Only the vectors are wanted as yet, so nothing is indexed.
    with patch.object(Model, "encode", encode), patch.object(Nearest, "add", lambda *_: None):
        Workspace.open(folder / "ours").similar()
        Workspace.open(folder / "ours").pollinate(str(folder / "theirs"))
        Workspace.open(folder / "notes").memory.reflect()


@click.command(help=__doc__)
@click.argument("size", default=5_000)
def main(size: int) -> None:
    costs = []
    for count in (size, 10 * size):
        with tempfile.TemporaryDirectory() as scratch:
            # A child's peak starts at its parent's size, so this process has to stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(prepare, Path(scratch), count).result()
            costs.append([measure(Path(scratch, root), Job(line)) for line, root in JOBS.items()])
    click.echo(f"| Command | {size:,}, s | {10 * size:,}, s | Ratio | MiB |\n|---|--:|--:|--:|--:|")
    for line, small, large in zip(JOBS, *costs, strict=True):
        figures = f"{small.cpu:.1f} | {large.cpu:.1f} | {large.cpu / small.cpu:.1f}"
        click.echo(f"| `{line}` | {figures} | {large.mib:.0f} |")


if __name__ == "__main__":
    main()
