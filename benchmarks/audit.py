"""Times `cortex audit` of many local repositories, beside shallow clones of them.

python -m benchmarks.audit [FOLDER...] [--repositories N]

Each FOLDER is a collection of instruction files; with none, files are generated. Half of the atoms
are released. Each repository has 100 source files of 4 KiB and eight atoms: four copies, one of
them renamed; one edited copy; and three that are not in the catalogue.

The clones are `git clone --depth 1`, eight at a time like the audit's fetches. The audit prints
JSON, and starts with no cache. It reads a local repository in place, so it is also timed with git
made to treat each one as a remote. Memory is that of the largest process, times their number.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks.corpus import generated, git
from cortex import Workspace
from cortex.model.atom import Atom
from cortex.workspace.door_access import DoorAccess

_JOBS = 8
_REMOTE = "ssh://fleet.invalid/"


def _files(atom: Atom, folder: str, name: str = "", more: str = "") -> dict[str, bytes]:
    stem = atom.dialect.stem(atom.path)
    text = atom.source.document.text.replace(f"name: {stem}", f"name: {name or stem}", 1)
    own = atom.path[atom.path.rindex(stem) :].replace(stem, name or stem, 1)
    path = f"{folder}/{atom.dialect.form}s/{own}"
    sides = {
        f"{path.rpartition('/')[0]}/{file.path}": atom.source.read_side_file(file) or b""
        for file in atom.source.side_files
    }
    return {path: f"{text}{more}".encode(), **sides}


def _make_repository(folder: Path, files: Mapping[str, bytes]) -> None:
    subprocess.run(["git", "init", "-q", "--bare", "--template=", "-b", "main", folder], check=True)
    stream = [b"commit refs/heads/main\ncommitter Benchmark <b@example.com> 0 +0000\ndata 0\n"]
    stream += (
        b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data)
        for path, data in files.items()
    )
    command = ["git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"]
    subprocess.run(command, cwd=folder, input=b"".join(stream), check=True)
    with (folder / "config").open("a") as config:
        config.write("[uploadpack]\nallowFilter = true\n")


def _make_fleet(scratch: Path, folders: Sequence[Path], count: int) -> list[Path]:
    states = (DoorAccess(Workspace.open(folder)).state() for folder in folders)
    every = (atom for state in states for atom in state.catalogue.atoms.values())
    atoms = [atom for atom in every if atom.dialect.form and not atom.dialect.is_always_read]
    ours, others, chance = atoms[::2], atoms[1::2], random.Random(0)
    for number, atom in enumerate(ours):
        for path, data in _files(atom, f"catalogue-{number}").items():
            (file := scratch / "ours" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    git(scratch / "ours", "init", "--quiet")
    (workspace := Workspace.open(scratch / "ours")).init()
    workspace.bump()
    git(scratch / "ours", "add", "--all")
    git(scratch / "ours", "commit", "--quiet", "--message=Adopt")
    words = " ".join(atom.body for atom in atoms[:100]).encode()
    fleet = [scratch / "fleet" / f"service-{number}" for number in range(count)]
    for folder in fleet:
        starts = (chance.randrange(len(words) - 4096) for _ in range(100))
        files = {f"src/part{n % 10}/file{n}.py": words[s : s + 4096] for n, s in enumerate(starts)}
        renamed, edited, *copies = chance.sample(ours, 5)
        for atom in (*copies, *chance.sample(others, 3)):
            files |= _files(atom, ".claude")
        files |= _files(renamed, ".claude", name=folder.name)
        files |= _files(edited, ".claude", more=f"\nIn {folder.name}, ask the team first.\n")
        _make_repository(folder, files)
    return fleet


def _clone_all(fleet: Sequence[Path], into: Path) -> float:
    def clone(folder: Path) -> None:
        git(into, "clone", "--quiet", "--depth=1", folder.as_uri())

    into.mkdir()
    start = time.perf_counter()
    with ThreadPoolExecutor(_JOBS) as pool:
        list(pool.map(clone, fleet))
    return time.perf_counter() - start


def _audit(scratch: Path, sources: Sequence[str]) -> tuple[float, int]:
    """Its seconds, and the KiB of its largest process."""
    (listing := scratch / "fleet.txt").write_text("\n".join(sources))
    setting = f"url.{(scratch / 'fleet').as_uri()}/.insteadOf"
    remote = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": setting, "GIT_CONFIG_VALUE_0": _REMOTE}
    remote["GIT_ALLOW_PROTOCOL"] = "file"
    command = [sys.executable, "-m", "cortex", "audit", str(listing), "--format=json"]
    with (report := scratch / "report.json").open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=scratch / "ours", stdout=output, env=os.environ | remote
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status or report.read_text().count('"error": null') != len(sources):
        raise click.ClickException("the audit did not read every repository")
    return seconds, usage.ru_maxrss


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repositories", type=click.IntRange(1), default=500)
@click.option("--keep", type=click.Path(path_type=Path), help="Make the repositories here.")
def main(folders: tuple[Path, ...], repositories: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (keep or Path(temporary)).resolve()
        fleet = _make_fleet(scratch, folders or [generated(scratch / "generated")], repositories)
        clones = _clone_all(fleet, scratch / "clones")
        click.echo(f"{repositories} shallow clones: {clones:.1f} s\n")
        click.echo("| Read | First run | To the clones | Second run | To the first | Memory |")
        click.echo("|---|--:|--:|--:|--:|--:|")
        ways = {"in place": map(str, fleet), "as remotes": (_REMOTE + f.name for f in fleet)}
        for way, named in ways.items():
            shutil.rmtree(scratch / "ours" / ".cortex" / "cache", ignore_errors=True)
            sources = list(named)
            (first, memory), (second, _) = _audit(scratch, sources), _audit(scratch, sources)
            mebibytes = memory * min(os.cpu_count() or 1, _JOBS) // 1024
            click.echo(
                f"| {way} | {first:.1f} s | {first / clones:.2f} | {second:.1f} s "
                f"| {second / first:.2f} | {mebibytes} MiB |"
            )


if __name__ == "__main__":
    main()
