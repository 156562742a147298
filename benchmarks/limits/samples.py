"""The small files that trials start from."""

import json
import subprocess
from pathlib import Path

from benchmarks.corpus import git
from benchmarks.limits.trial import Files

SKILL = "skills/big/SKILL.md"
NOTES = "projects/default/notes"


def skill(header: str = "", body: str = "Work.\n", description: str = "Is large.") -> str:
    return f"---\nname: big\ndescription: {description}\n{header}---\n{body}"


def bloc(identifier: str = "big", description: str = "Is large.") -> Files:
    header = f"id: {identifier}\ntype: bloc\nlabel: Big\nblocType: skill\n"
    return {"catalogue/blocs/big.md": f"---\n{header}description: {description}\n---\n"}


def notes(count: int, header: str = "", more: str = "") -> Files:
    """Each has the word `Lesson` once."""
    text = "---\ncreatedAt: 2026-01-01T00:00:00Z\n{}---\nLesson {}.{}\n"
    return {f"{NOTES}/n{n}.md": text.format(header, n, more) for n in range(count)}


def rule(deny: str, message: str = "No.") -> Files:
    judging = json.dumps({"event": "tool.call", "deny": deny, "message": message})
    header = f"id: trial\ntype: governance\nlabel: Trial\nrule: {judging}\n"
    return {"catalogue/governance/trial.md": f"---\n{header}---\n"}


def commit_all(root: Path, empty_ones_before: int = 0) -> None:
    git(root, "init", "--quiet", "--initial-branch=main")
    empty = b"commit refs/heads/main\ncommitter Benchmark <benchmark@example.com> 0 +0000\ndata 0\n"
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=root, input=empty * empty_ones_before, check=True)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Start")
