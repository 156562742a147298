"""Makes a released workspace of a given size, from real files or from generated ones."""

import random
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cortex import Workspace
from cortex.layout import shipped

_COMMENTS = {
    ".md": "<!-- {} -->",
    ".mdc": "<!-- {} -->",
    ".py": "# {}",
    ".sh": "# {}",
    ".js": "// {}",
}


def copied_workspace(root: Path, folders: Sequence[Path], atoms: int) -> int:
    """Copies the folders, whole, until there are about this many atoms; says how many."""
    root.mkdir(parents=True)
    sources = list(folders) or [generated(root.with_name(f"{root.name}-source"))]
    sizes = [len(Workspace.open(folder).list()) for folder in sources]
    total = copy = 0
    while total + sizes[copy % len(sizes)] / 2 < atoms or not total:
        _copy(sources[copy % len(sources)], root / f"team-{copy}", f"Copy {copy}")
        total += sizes[copy % len(sizes)]
        copy += 1
    git(root, "init", "--quiet", "--initial-branch=main")
    return total


def released_workspace(root: Path, folders: Sequence[Path], atoms: int) -> int:
    """The same, released and committed."""
    total = copied_workspace(root, folders, atoms)
    workspace = Workspace.open(root)
    workspace.init()
    workspace.bump()
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Adopt")
    # Git would do this by itself after so large a commit, in the middle of the timings.
    git(root, "gc", "--quiet")
    return total


def git(root: Path, *arguments: str) -> None:
    settings = ("user.name=Benchmark", "user.email=benchmark@example.com", "gc.auto=0")
    options = [part for setting in settings for part in ("-c", setting)]
    subprocess.run(["git", *options, *arguments], cwd=root, check=True)


def _copy(source: Path, target: Path, mark: str) -> None:
    """Each copy's documents and scripts differ by a last line, or git would read them only once."""
    ignored = shutil.ignore_patterns(".git", ".cortex")
    shutil.copytree(source, target, symlinks=True, ignore=ignored)
    for path in (path for path in target.rglob("*") if path.suffix in _COMMENTS):
        if path.is_file() and not path.is_symlink():
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n{_COMMENTS[path.suffix].format(mark)}\n")


def generated(folder: Path) -> Path:
    """Agents and skills of a usual size, written with the starter catalogue's sentences."""
    files = sorted(shipped("catalogue/blocs").glob("*.md"))
    bodies = [file.read_text(encoding="utf-8").split("\n---\n", 1)[1] for file in files]
    chance = random.Random(0)
    for number in range(250):
        name = f"task-{number}"
        tools = "tools: Read, Grep\n" if number % 2 else ""
        path = folder / (f"agents/{name}.md" if tools else f"skills/{name}/SKILL.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        header = f"name: {name}\ndescription: Use when task {number} comes up.\n{tools}"
        path.write_text(f"---\n{header}---\n{''.join(chance.sample(bodies, 12))}", encoding="utf-8")
    return folder
