"""Limits on what the agent hook reads and says."""

import json

from benchmarks.limits.samples import notes, rule
from benchmarks.limits.trial import Limit, Trial, filled

DENIAL, CONTEXT = "permissionDecisionReason", "additionalContext"


def answer(trial: Trial, event: str, tool: str = "Bash", **fields: object) -> dict[str, str]:
    """Empty if the hook is silent. If it fails, the host lets the call through."""
    given = {"hook_event_name": event, "session_id": "one", "tool_name": tool, **fields}
    ended = trial.run("hook claude", given=json.dumps(given))
    if ended.status != 0:
        raise ChildProcessError(f"the hook ended with status {ended.status}")
    said: dict[str, str] = json.loads(ended.output)["hookSpecificOutput"] if ended.output else {}
    return said


def _shown_for_a_read(trial: Trial) -> str:
    return answer(trial, "PreToolUse", "Read", tool_input={"file_path": "a.py"})[CONTEXT]


def _file_notes(trial: Trial) -> bool:
    trial.write(notes(trial.size, "files: [a.py]\n"))
    return _shown_for_a_read(trial).count("Lesson") == trial.kept


def _excerpt(trial: Trial) -> bool:
    opening = len("Lesson 0.")
    trial.write(notes(1, "files: [a.py]\n", "ж" * (trial.size - opening)))
    return _shown_for_a_read(trial).count("ж") == trial.kept - opening


def _search_lines(trial: Trial) -> bool:
    """Only the last line names a file with a note."""
    trial.write(notes(1, "files: [a.py]\n"))
    lines = "".join(f"src/{n}.py:1:match\n" for n in range(trial.size - 1)) + "a.py:1:match"
    said = answer(trial, "PostToolUse", "Grep", tool_response=lines)
    return not said if trial.is_over else "Lesson" in said[CONTEXT]


def _path(trial: Trial) -> bool:
    trial.write(notes(1, "files: [a/]\n"))
    path = filled("", trial.size - 1, "a/") + "b"
    said = answer(trial, "PreToolUse", "Read", tool_input={"file_path": path})
    return not said if trial.is_over else "Lesson" in said[CONTEXT]


def _denial(trial: Trial) -> bool:
    trial.write(rule("true", "."))
    frame = len(answer(trial, "PreToolUse")[DENIAL]) - 1
    trial.write(rule("true", filled("", trial.size - frame - 1, "No. ") + "."))
    return len(answer(trial, "PreToolUse")[DENIAL]) == trial.kept


def _event(trial: Trial) -> bool:
    trial.write({})
    given = filled('{"hook_event_name": "PreToolUse"}', trial.size, " " * 1024)
    return ("16 MiB" in trial.run("hook claude", given=given).output) == trial.is_over


LIMITS = {
    "hook's event": Limit(16 * 2**20, _event),
    "hook's notes": Limit(3, _file_notes, far=1000),
    "hook's excerpt": Limit(1500, _excerpt, far=600),
    "search lines": Limit(500, _search_lines, far=200),
    "hook's path": Limit(1000, _path, far=1000),
    "hook's answer": Limit(10_000, _denial, far=100),
}
