"""Makes a released workspace of a given size, from real files or from generated ones."""

import json
import random
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cortex import Workspace
from cortex.layout import shipped

_NAME = re.compile(r"""^(name: *["']?[^"'\n]*?)(["']?) *$""", re.MULTILINE)


def released_workspace(root: Path, folders: Sequence[Path], atoms: int) -> int:
    """Copies the folders under other names until there are about this many atoms; says how many."""
    root.mkdir(parents=True)
    sources = list(folders) or [generated(root.with_name(f"{root.name}-source"))]
    sizes = [len(Workspace.open(folder).list()) for folder in sources]
    total = copy = 0
    while total + sizes[copy % len(sizes)] / 2 < atoms or not total:
        _copy(sources[copy % len(sources)], root / f"team-{copy}", f"-c{copy}")
        total += sizes[copy % len(sizes)]
        copy += 1
    git(root, "init", "--quiet", "--initial-branch=main")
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


def _copy(source: Path, target: Path, suffix: str) -> None:
    """Every atom gets a name of its own, as it would have in one real catalogue."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".git", ".cortex"))
    paths = [target / atom.path for atom in Workspace.open(source).list()]
    for path in sorted(paths, key=lambda path: -len(path.parts)):
        text = path.read_text(encoding="utf-8", errors="replace")
        if path.suffix == ".json":
            manifest = json.loads(text)
            if isinstance(skills := manifest.get("skills"), list):
                is_skill = [(path.parents[1] / each / "SKILL.md").exists() for each in skills]
                manifest["skills"] = [s + suffix * k for s, k in zip(skills, is_skill, strict=True)]
            text = json.dumps({**manifest, "name": manifest["name"] + suffix}, indent=2)
            path.write_text(text, encoding="utf-8")
        elif text.startswith("---") and _NAME.search(text.split("\n---")[0]):
            path.write_text(_NAME.sub(rf"\1{suffix}\2", text, count=1), encoding="utf-8")
        else:
            path.rename(path.with_name(path.name.replace(".", f"{suffix}.", 1)))
    for skill in sorted((p.parent for p in paths if p.name == "SKILL.md"), reverse=True):
        skill.rename(skill.with_name(skill.name + suffix))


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
