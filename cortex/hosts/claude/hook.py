"""What Claude Code gives a hook, and what it takes for an answer."""

import os
from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import STAGES, nested_reply, read_event, text_at
from cortex.model.hook import Event, HookProtocol


def _read(fields: Mapping[str, Any]) -> Event:
    stage, tool = STAGES.get(text_at(fields, "hook_event_name")), text_at(fields, "tool_name")
    return read_event(fields, stage, tool, os.getenv("CLAUDE_PROJECT_DIR", ""))


HOOK = HookProtocol("PreToolUse", _read, nested_reply)
