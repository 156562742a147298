"""Times the comparisons by meaning at one size and at ten times that, in CPU time.

python -m benchmarks.meaning [SIZE]

Each command starts with no cache. The vectors are drawn around a hundred subjects and not computed,
since the model would take hours, and its linear time would hide the comparison's. The smaller size
is run again and again beside the larger, so that the two share any drift in the machine's speed.
"""

import contextlib
import os
import runpy
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import click

from benchmarks.corpus import git
from benchmarks.scaling import _Watch
from benchmarks.scaling_workspace import PROJECT, Prose, _atoms, _commit, _notes, _write
from cortex import Workspace
from cortex.search.embedder import Embedder
from cortex.storage.plan import Write

JOBS = {"similar": "ours", "pollinate ../theirs": "ours", "memory reflect": "notes"}


def build(folder: Path, size: int) -> None:
    prose = Prose()
    for name in ("ours", "theirs", "notes"):
        _write(root := folder / name, [Write("cortex.yml", b"format: 1\n")])
        git(root, "init", "--quiet", "--initial-branch=main")
        if name == "notes":
            Workspace.open(root).projects.create(PROJECT)
            _write(root, _notes(prose, size, datetime.now(UTC)))
        else:
            _write(root, _atoms(prose, size))
        _commit(root)


def cost(root: Path, line: str) -> tuple[float, float]:
    """Seconds and MiB, with those of its workers. It takes a process of its own."""
    import resource

    import numpy as np

    subjects = np.random.default_rng(0).normal(size=(100, 384))

    def vector(text: str) -> Any:
        draw = np.random.default_rng(zlib.crc32(text.encode()))
        drawn = 0.7 * subjects[draw.integers(100)] + draw.normal(size=384)
        return np.array([drawn / np.linalg.norm(drawn)], np.float16)

    def embedded(_: Embedder, texts: Sequence[str], keep: Callable[[Any], Any]) -> list[Any]:
        return [keep(vector(text)) for text in texts]

    shutil.rmtree(root / ".cortex", ignore_errors=True)
    sys.argv, watch = ["cortex", "-C", str(root), *line.split()], _Watch(os.getpid())
    with (
        patch.object(Embedder, "_embedded", embedded),
        open(os.devnull, "w") as nowhere,
        contextlib.redirect_stdout(nowhere),
    ):
        try:
            runpy.run_module("cortex", run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise
    kib = max(watch.peak(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return sum(os.times()[:4]), kib / 1024


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def _race(small: Path, large: Path, line: str) -> tuple[float, float, float]:
    """The seconds of each, and the MiB of the larger."""
    with ProcessPoolExecutor(1) as pool:
        running, meanwhile = pool.submit(cost, large, line), list[float]()
        while not (meanwhile and running.done()):
            meanwhile.append(_apart(cost, small, line)[0])
    return mean(meanwhile), *running.result()


@click.command(help=__doc__)
@click.argument("size", default=5_000)
def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("small", "large")]
        for folder, count in zip(folders, (size, 10 * size), strict=True):
            _apart(build, folder, count)
        titles = f"{size:,}, s | {10 * size:,}, s | Ratio | MiB"
        click.echo(f"| Command | {titles} |\n|---|--:|--:|--:|--:|")
        for line, root in JOBS.items():
            small, large, mib = _race(folders[0] / root, folders[1] / root, line)
            click.echo(
                f"| `{line}` | {small:.1f} | {large:.1f} | {large / small:.1f} | {mib:.0f} |"
            )


if __name__ == "__main__":
    main()
