"""Spares a running process from reading the whole catalogue again when no file has changed."""

import os
import time
from pathlib import Path

from cortex.versions.state import State
from cortex.workspace.context import Context

# Some file systems keep times to two seconds, so a second edit that soon may not show in them.
_SETTLED_NS = 2_000_000_000
_last: dict[Path, tuple[list[object], State]] = {}


def recent_state(context: Context) -> State:
    """The working tree as it is now. The result may be shared between threads: only read it."""
    state, started = context.state(), time.time_ns()
    signature: list[object] = []
    for path, entry in state.tree.entries.items():
        try:
            status = os.lstat(os.path.join(context.root, path))
        except OSError:
            return state
        if max(status.st_mtime_ns, status.st_ctime_ns) > started - _SETTLED_NS:
            return state
        signature.append((path, entry, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    known = _last.get(context.root)
    if known and known[0] == signature:
        return known[1]
    _last.clear()
    _last[context.root] = signature, state
    return state
