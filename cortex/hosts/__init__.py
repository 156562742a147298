"""All that is known of each host, in a folder of its own.

A folder's `host.py` has its `HOST`. If Cortex answers the host's hook, `hook.py` has its `HOOK`.
This file imports neither, since a hook must start quickly.
"""

import os
from importlib import import_module

from cortex.model.hook import HookProtocol

# The first is the default.
NAMES = ("claude", "copilot", "cursor", "codex", "gemini", "opencode", "agents", "windsurf")
WITH_HOOKS = tuple(name for name in NAMES if os.path.exists(f"{__path__[0]}/{name}/hook.py"))


def hook_of(name: str) -> HookProtocol:
    hook: HookProtocol = import_module(f"{__name__}.{name}.hook").HOOK
    return hook
