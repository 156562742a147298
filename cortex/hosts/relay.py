"""Runs a hook that was written for Claude Code on another host, and translates both ways."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from cortex.hosts.calls import EVENT_NAMES, text_at
from cortex.model.hook import Event, Stage

ROOT = "CORTEX_ROOT"
"""The variable by which a relayed command knows the project's folder."""
_BLOCKS = 2


def relay(event: Event, root: Path, command: str, matcher: str) -> tuple[str | None, str | None]:
    """A denial, and context. A hook that would have asked the user denies, since none can ask."""
    contexts = []
    for tool, given in event.calls:
        if event.stage is None or (event.stage is not Stage.START and not _matches(matcher, tool)):
            continue
        fields = {
            "hook_event_name": EVENT_NAMES[event.stage],
            "session_id": event.session,
            "cwd": event.folder,
        }
        call = {"tool_name": tool, "tool_input": given, "tool_response": event.response}
        done = subprocess.run(
            command,
            shell=True,
            cwd=root,
            env={**os.environ, ROOT: str(root), "CLAUDE_PROJECT_DIR": str(root)},
            input=json.dumps(fields | (call if tool else {"source": "startup"})),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        objection, context = _heard(done, event.stage)
        if objection and event.stage is Stage.BEFORE_CALL:
            return objection, None
        contexts += [objection, context]
    return None, "\n\n".join(filter(None, contexts)) or None


def _matches(matcher: str, tool: str) -> bool:
    names = ("Agent", "Task") if tool == "Agent" else (tool,)
    if re.fullmatch(r"[\w|, -]+", matcher):
        return not set(re.split(r"[|, ]+", matcher)).isdisjoint(names)
    return matcher in ("", "*") or any(re.search(matcher, name) for name in names)


def _heard(done: "subprocess.CompletedProcess[str]", stage: Stage) -> tuple[str, str]:
    if done.returncode == _BLOCKS:
        return done.stderr.strip() or "A hook has denied this.", ""
    try:
        said: Any = json.loads(done.stdout)
    except ValueError:
        return "", done.stdout.strip() if stage is Stage.START and not done.returncode else ""
    said = said if isinstance(said, dict) else {}
    inner = said.get("hookSpecificOutput")
    decision = text_at(inner, "permissionDecision") or text_at(said, "decision")
    if decision in ("deny", "ask", "block") or said.get("continue") is False:
        reason = text_at(inner, "permissionDecisionReason") or text_at(said, "reason", "stopReason")
        return reason or "A hook has denied this.", ""
    return "", text_at(inner, "additionalContext")
