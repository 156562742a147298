"""What the agent hook adds to a tool call: `python -m benchmarks.hook`."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.governance import ATOMS, BASELINE, NOTES, git, workspace
from cortex import Workspace

RUNS = 11
HOOK = ("-m", "cortex", "hook", "claude")
FILE = {"file_path": "src/0/0.py"}
CALLS = {
    "shell command": ("PreToolUse", "Bash", {"command": "git status"}, ""),
    "read, with notes": ("PreToolUse", "Read", FILE, "Lesson"),
    "edit, at the gate": ("PreToolUse", "Edit", FILE, "deny"),
    "code search": ("PostToolUse", "Grep", {"pattern": "pool"}, "Lesson"),
}


def connected(root: Path, atoms: int, notes: int) -> Path:
    workspace(root, atoms, 0)
    for number in range(notes):
        text = f"---\nfiles: [src/{number % 50}/{number % 3000}.py]\n---\n\nLesson {number}.\n"
        (root / f"projects/shop/notes/n{number}.md").write_text(text, encoding="utf-8")
    Workspace.open(root).setup("claude", gate=True)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Connect an agent")
    return root


def cpu_seconds(arguments: tuple[str, ...], root: Path, event: str = "", shows: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([sys.executable, *arguments], cwd=root, input=event, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert shows in output, output
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def hook(root: Path, name: str, tool: str = "", given: object = None, shows: str = "") -> float:
    """Each call is a new conversation, so that its notes are shown."""
    event = {"session_id": os.urandom(8).hex(), "cwd": str(root), "hook_event_name": name}
    call = {"tool_name": tool, "tool_input": given, "tool_response": [FILE["file_path"]]}
    return cpu_seconds(HOOK, root, json.dumps(event | call), shows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = connected(Path(folder, "small"), 0, 1)
        large = connected(Path(folder, "large"), ATOMS, NOTES)
        print(f"CPU time with {ATOMS:,} atoms and {NOTES:,} notes")
        print(f"  start, with no cache: {hook(large, 'SessionStart'):.1f} s")
        print(f"  start: {hook(large, 'SessionStart'):.1f} s")
        is_met = True
        for label, call in CALLS.items():
            rounds = [
                (cpu_seconds(("-c", BASELINE), small), hook(small, *call), hook(large, *call))
                for _ in range(RUNS)
            ]
            baseline, starter, big = map(statistics.median, zip(*rounds, strict=True))
            is_met &= big <= 1.5 * starter and big <= 3 * baseline
            ratios = f'{big / starter:.2f} of the starter, {big / baseline:.2f} of "{BASELINE}"'
            print(f"  {label}: {big * 1000:.0f} ms; {ratios}")
        Workspace.open(large).memory.store("A new note")
        print(f"  first read after a new note: {hook(large, *CALLS['read, with notes']):.1f} s")
    sys.exit(0 if is_met else "The limits are 1.5 and 3.")


if __name__ == "__main__":
    main()
