"""Gives the peak memory of the commands that read every atom, on copies of real collections.

\b
    python -m benchmarks.memory FOLDER... [--atoms N] [--site]

It exits 1 if a command takes over 1 GiB, with its workers. At 50,000 atoms it takes most of an hour
and 5 GB of disk. It needs Linux's /proc.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.corpus import copied_workspace, git
from benchmarks.scaling import MOST_MIB, measure
from benchmarks.scaling_jobs import Job, commit_all, forget_cache


def _edit(root: Path) -> None:
    skill = next(root.glob("team-0/**/SKILL.md"))
    skill.write_bytes(skill.read_bytes() + b"\nOne more sentence.\n")
    git(root, "add", "--all")


_JOBS = [
    Job("init", before=commit_all),
    Job("status", "nothing released", commit_all),
    Job("diff --format json", "the same"),
    Job("bump", "the same"),
    Job("diff HEAD~1...HEAD", "of the commit that adds every release", commit_all),
    Job("validate", "no cache", forget_cache),
    Job("validate --staged --since HEAD", "one edit", _edit),
    Job("validate", "the same"),
    Job("diff", "the same"),
    Job("bump", "the same"),
    Job("diff HEAD~1...HEAD", "of that commit", commit_all),
    Job("list --format json"),
    Job("log"),
    Job("powers"),
    Job("similar --copies-only"),
]
_SITE = Job("site build --out ../site")


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--atoms", default=50_000, type=click.IntRange(min=1))
@click.option("--site", is_flag=True, help="Build the site too, which takes as long again.")
def main(folders: tuple[Path, ...], atoms: int, site: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        # A child's peak starts at its parent's size, so this process has to stay small.
        with ProcessPoolExecutor(1) as pool:
            count = pool.submit(copied_workspace, root, folders, atoms).result()
        click.echo(f"| Command, at {count:,} atoms | Seconds | MiB |\n|---|--:|--:|")
        peak = 0.0
        for job in [*_JOBS, _SITE] if site else _JOBS:
            cost = measure(root, job)
            peak = max(peak, cost.mib)
            click.echo(f"| {job.name} | {cost.wall:.0f} | {cost.mib:.0f} |")
    sys.exit(0 if peak < MOST_MIB else f"The limit is {MOST_MIB:,} MiB.")


if __name__ == "__main__":
    main()
