"""Times every command at one size and at ten times that: of atoms, releases, notes or events.

\b
    python -m benchmarks.scaling [AXIS...] [--story NAME]
    python -m benchmarks.scaling atoms --size 5000

It exits 1 if a command takes over 12 times as long, or over 1 GiB. "Growth" is the same ratio
once the command's time in a tiny workspace is taken off, so start-up cannot hide a quadratic step.
Memory is the peak of the command and its children together. It needs Linux's /proc.
"""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.corpus import git
from benchmarks.scaling_jobs import STORIES, Job, standard_input
from benchmarks.scaling_workspace import Sizes, build

_SIZES = {"atoms": 300, "releases": 1000, "notes": 1000, "events": 1000}
_MOST_TIMES, MOST_MIB = 12, 1024
# Under this many seconds, a difference between two runs is mostly noise.
_NOISE = 0.05
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.com"))
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float


def measure(root: Path, job: Job) -> Cost:
    job.before(root)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "cortex", *shlex.split(job.line.replace("{port}", str(port)))]
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=root,
        env=os.environ | _IDENTITY,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
    ) as process:
        watch = _Watch(process.pid)
        said, is_served = _converse(process, job, port)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall, kib = time.perf_counter() - started, max(watch.peak(), usage.ru_maxrss)
    if not is_served if job.until else process.returncode != job.status:
        raise click.ClickException(f"cortex {job.line} failed in {root}:\n{said}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, kib / 1024)


def _converse(process: "subprocess.Popen[bytes]", job: Job, port: int) -> tuple[str, bool]:
    """The end of the output, and whether a server did its job."""
    assert process.stdin and process.stdout
    process.stdin.write(standard_input(job))
    process.stdin.flush()
    said, is_served = b"", False
    while job.until and not is_served and (said := process.stdout.readline()):
        is_served = job.until.encode() in said
    if is_served and job.fetch:
        with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", job.fetch)
            is_served = connection.getresponse().status == 200
    process.stdin.close()
    if job.until and not job.given:
        os.kill(process.pid, signal.SIGINT)
    while chunk := process.stdout.read(1 << 16):
        said = (said + chunk)[-2000:]
    return said.decode(errors="replace"), is_served


class _Watch:
    """The system keeps the peak of each process, but not of a family, so that one is sampled."""

    def __init__(self, process: int) -> None:
        self._kib, self._ended = 0, threading.Event()
        self._thread = threading.Thread(target=self._sample, args=(process,), daemon=True)
        self._thread.start()

    def peak(self) -> int:
        self._ended.set()
        self._thread.join()
        return self._kib

    def _sample(self, process: int) -> None:
        family = [process]
        while not self._ended.wait(0.1):
            with contextlib.suppress(OSError, IndexError):
                # In the instant before a child turns into git, it shows its parent's pages again.
                earlier, family = family, _family(process)
                if len(lasting := [each for each in family if each in earlier]) > 1:
                    self._kib = max(self._kib, sum(map(_own_share, lasting)))


def _family(process: int) -> list[int]:
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return [process, *(each for child in children for each in _family(child))]


def _own_share(process: int) -> int:
    """In KiB. A page that a forked worker shares with its parent counts half for each."""
    return int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])


def _built(folder: Path, sizes: Sizes, keywords: bool) -> Path:
    # A child's peak starts at its parent's size, so this process has to stay small.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(build, root := folder / "workspace", sizes, keywords).result()
    git(root, "branch", "built")
    return root


def _restore(root: Path) -> None:
    """Undo a story. The caches stay, as they would in use."""
    git(root, "reset", "--quiet", "--hard", "built")
    git(root, "clean", "--quiet", "-d", "--force", "--exclude=.cortex")
    git(root, "update-ref", "-d", "refs/tags/first")
    for beside in set(root.parent.iterdir()) - {root}:
        shutil.rmtree(beside) if beside.is_dir() else beside.unlink()


def _compare(job: Job, roots: list[Path], cpu: bool) -> bool:
    costs = [measure(root, job) for root in roots]
    tiny, small, large = (cost.cpu if cpu else cost.wall for cost in costs)
    growth = f"{(large - tiny) / (small - tiny):.1f}" if small - tiny > _NOISE else ""
    is_met = large <= _MOST_TIMES * small and costs[-1].mib < MOST_MIB
    figures = f"{small:.2f} | {large:.2f} | {large / small:.1f} | {growth} | {costs[-1].mib:.0f}"
    click.echo(f"| {job.name} | {figures} |{'' if is_met else ' MISSED'}")
    return is_met


@click.command(help=__doc__)
@click.argument("axes", nargs=-1, type=click.Choice(list(_SIZES)))
@click.option("--size", type=click.IntRange(min=20), help=f"The smaller size: {_SIZES}.")
@click.option("--story", "stories", multiple=True, type=click.Choice(list(STORIES)))
@click.option("--cpu", is_flag=True, help="Compare CPU time, for a machine that has other work.")
@click.option("--keywords", is_flag=True, help="Search without the model.")
def main(
    axes: tuple[str, ...], size: int | None, stories: tuple[str, ...], cpu: bool, keywords: bool
) -> None:
    # A job in the background ignores Ctrl-C, and the servers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    is_met = True
    for axis in axes or _SIZES:
        count = size or _SIZES[axis]
        with tempfile.TemporaryDirectory() as scratch:
            sizes = Sizes(), Sizes(**{axis: count}), Sizes(**{axis: 10 * count})
            roots = [_built(Path(scratch, str(n)), each, keywords) for n, each in enumerate(sizes)]
            titles = f"{count:,} {axis}, s | {10 * count:,}, s | Ratio | Growth | MiB"
            click.echo(f"\n| Command | {titles} |\n|---|--:|--:|--:|--:|--:|")
            for story in stories or STORIES:
                for job in STORIES[story]:
                    is_met &= _compare(job, roots, cpu)
                for root in roots:
                    _restore(root)
    sys.exit(0 if is_met else f"The limits are {_MOST_TIMES} times, and {MOST_MIB:,} MiB.")


if __name__ == "__main__":
    main()
