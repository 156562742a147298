"""Times the install of one skill from a git URL with an empty cache, beside npm's `skills`.

python -m benchmarks.install [--whole] [REPOSITORY...]

Each REPOSITORY is a clone of a collection; with none, one is generated. With --whole, it counts
the skills that arrive whole with `--all`, and names the rest.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

import cortex
from benchmarks.corpus import git
from cortex import Workspace

_CORTEX = str(Path(sys.executable).with_name("cortex"))
_TARGET = 2


def _generated(root: Path) -> Path:
    for number in range(200):
        (folder := root / f"skills/skill-{number}").mkdir(parents=True)
        header = f"---\nname: skill-{number}\ndescription: Does job {number}.\n---\n"
        (folder / "SKILL.md").write_text(header + f"\nTake step {number} with care.\n" * 100)
        (folder / "notes.md").write_text(f"Note {number}.\n" * 500)
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Add skills")):
        git(root, *arguments)
    return root


def _served(repository: Path, scratch: Path) -> str:
    """A copy that filters as a forge does."""
    git(scratch, "clone", "-q", "--bare", str(repository.resolve()), "served.git")
    git(scratch / "served.git", "config", "uploadpack.allowFilter", "true")
    return (scratch / "served.git").as_uri()


def _skills(repository: Path) -> list[Path]:
    files = (each for each in repository.rglob("SKILL.md") if not each.is_symlink())
    return sorted(file.parent for file in files)


def _seconds(command: Sequence[str], name: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, "project")).mkdir()
        git(project, "init", "-q")
        fresh = {"CORTEX_CACHE": f"{scratch}/cache", "XDG_STATE_HOME": f"{scratch}/state"}
        quiet = {"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=project, env=os.environ | fresh | quiet, capture_output=True
        )
        elapsed = time.perf_counter() - start
        if not (project / ".claude/skills" / name / "SKILL.md").exists():
            raise click.ClickException(
                f"{command[0]} failed: {(done.stdout + done.stderr).decode()}"
            )
    return elapsed


def _race(repository: Path, url: str, runs: int) -> tuple[str, bool]:
    names = [folder.name for folder in _skills(repository)]
    unique = [name for name in names if names.count(name) == 1]
    name, peer = unique[len(unique) // 2], shutil.which("skills")
    commands = [[_CORTEX, "install", name, "--from", url, "--target", "claude"]]
    commands += (
        [[peer, "add", url, "--skill", name, "--agent", "claude-code", "-y"]] if peer else []
    )
    # They take turns, and the best of each counts, since other work only adds time.
    rounds = [[_seconds(command, name) for command in commands] for _ in range(runs)]
    ours, *theirs = map(min, zip(*rounds, strict=True))
    against = f"{theirs[0]:.2f} s | {ours / theirs[0]:.2f}" if theirs else "not installed | "
    return (
        f"| {repository.name} | {ours:.2f} s | {against} |",
        not theirs or ours <= _TARGET * theirs[0],
    )


def _whole(repository: Path, url: str, project: Path) -> Iterator[str | None]:
    """For each skill, what keeps it from being whole. Only its paths may have been rewritten."""
    project.mkdir()
    git(project, "init", "-q")
    workspace = Workspace.open(project)
    ids = {each.path: each.id for each in workspace.install(source=url).offered}
    result = workspace.install(source=url, all=True, target="claude", allow_commands=True)
    causes = {each.id: f"{each.code}: {each.message}" for each in result.left_out}
    places = {atom.id: (project / atom.path).parent for atom in workspace.list()}
    for folder in (skills := _skills(repository)):
        path = (folder / "SKILL.md").relative_to(repository).as_posix()
        if (place := places.get(ids.get(path, ""))) is None:
            yield f"{path}: {causes.get(ids.get(path, ''), 'not on offer')}"
            continue
        inner = [each for each in skills if folder in each.parents]
        files = (
            f for f in folder.rglob("*") if f.is_file() and not any(i in f.parents for i in inner)
        )
        pairs = ((file, place / file.relative_to(folder)) for file in files)
        lacking = [file.name for file, copy in pairs if not _is_copy(file, copy)]
        yield f"{path}: {', '.join(lacking)} differs" if lacking else None


def _is_copy(file: Path, copy: Path) -> bool:
    if not copy.is_file() or os.access(file, os.X_OK) != os.access(copy, os.X_OK):
        return False
    ours, theirs = (
        each.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() for each in (file, copy)
    )
    changed = (line for line, other in zip(ours, theirs, strict=False) if line != other)
    return len(ours) == len(theirs) and all(b"../" in x or b"PLUGIN_ROOT" in x for x in changed)


@click.command(help=__doc__)
@click.argument("repositories", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--whole", is_flag=True)
@click.option("--runs", default=5, show_default=True)
def main(repositories: tuple[Path, ...], whole: bool, runs: int) -> None:
    compileall.compile_dir(Path(cortex.__file__).parent, quiet=1)
    if not whole:
        click.echo("| Source | Cortex | `skills add` | Ratio |\n|---|--:|--:|--:|")
    passed = []
    for named in repositories or [None]:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            os.environ["CORTEX_CACHE"] = str(scratch / "cache")
            repository = named or _generated(scratch / "generated")
            url = _served(repository, scratch)
            if whole:
                faults = list(_whole(repository, url, scratch / "project"))
                click.echo(f"{repository.name}: {faults.count(None)} of {len(faults)} are whole")
                click.echo("".join(f"  {fault}\n" for fault in faults if fault), nl=False)
            else:
                row, is_quick = _race(repository, url, runs)
                click.echo(row)
                passed.append(is_quick)
    if not all(passed):
        raise click.ClickException(f"an install took over {_TARGET} times as long as its peer")


if __name__ == "__main__":
    main()
