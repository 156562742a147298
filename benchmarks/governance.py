"""What judging one tool call costs a fresh process: `python -m benchmarks.governance`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cortex import Workspace

RUNS = 9
ATOMS, NOTES = 5_000, 10_000
BASELINE = "import click, yaml"
JUDGE = """
from pathlib import Path
from cortex.workspace.enforcement import enforce_at
call = {"tool": {"name": "Bash", "input": {"command": "git push origin main"}}}
assert enforce_at(Path.cwd(), "tool.call", [call])
"""


def workspace(root: Path, atoms: int, notes: int) -> Path:
    """The starter catalogue and so many more files, committed."""
    root.mkdir()
    git(root, "init", "-q")
    Workspace.open(root).init(starter=True)
    Workspace.open(root).projects.create("shop")
    for folder, count, header in (
        ("catalogue/atoms", atoms, "type: atom\nlabel: An atom"),
        ("projects/shop/notes", notes, "kind: memory"),
    ):
        (root / folder).mkdir(exist_ok=True)
        for number in range(count):
            text = f"---\nid: n{number}\n{header}\n---\n\nText {number}.\n"
            (root / folder / f"n{number}.md").write_text(text, encoding="utf-8")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Fill the workspace")
    return root


def git(root: Path, *arguments: str) -> None:
    settings = ("-c", "user.name=Benchmark", "-c", "user.email=b@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *arguments], cwd=root, check=True)


def cpu_seconds(code: str, folder: Path, repeats: int = 3) -> float:
    before = os.times()
    for _ in range(repeats):
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    return (sum(os.times()[2:4]) - sum(before[2:4])) / repeats


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = workspace(Path(folder, "small"), 0, 0)
        large = workspace(Path(folder, "large"), ATOMS, NOTES)
        first = [cpu_seconds(JUDGE, root, 1) for root in (small, large)]
        cases = ((BASELINE, small), (JUDGE, small), (JUDGE, large))
        rounds = [[cpu_seconds(*case) for case in cases] for _ in range(RUNS)]
    baseline, *later = map(statistics.median, zip(*rounds, strict=True))
    print(f'CPU time, as a multiple of python -c "{BASELINE}" ({baseline * 1000:.0f} ms)')
    names = ("starter", f"{ATOMS:,} atoms, {NOTES:,} notes")
    for name, cold, warm in zip(names, first, later, strict=True):
        print(f"  {name}: {warm / baseline:.2f}; with no cache, {cold / baseline:.1f}")


if __name__ == "__main__":
    main()
