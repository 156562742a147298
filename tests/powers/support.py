"""Reviews of files that are on no disk."""

import json

from cortex.review.powers import with_powers
from cortex.storage.changes import changed_paths
from cortex.storage.tree import Entry, MemoryTree, Mode
from cortex.versions.comparison import compare_states, paired_states


def guard(matcher="Bash", command="./guard.sh", **more):
    handler = {"type": "command", "command": command, **more}
    return {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]}}


def texts(files):
    return {
        p: t if isinstance(t, str) else json.dumps(t, indent=1)
        for p, t in files.items()
        if t is not None
    }


class Files(MemoryTree):
    """With the ids that git would give, by which two trees are compared."""

    def __init__(self, files):
        super().__init__({path: text.encode() for path, text in texts(files).items()})
        self._entries = {
            p: Entry(Mode.FILE, len(d), d.hex() or "0") for p, d in self._files.items()
        }


def reviewed(old, new):
    states = paired_states(Files(old), Files(old | new), None)
    return with_powers(
        compare_states(*states), *states, changed_paths(*(state.tree for state in states))
    )
