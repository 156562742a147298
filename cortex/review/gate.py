"""Whether a check passes."""

from cortex.releases.levels import Level
from cortex.versions.change import Diff


def failure(diff: Diff, fail_on: str | None) -> str | None:
    """Why the check fails. `fail_on` is a level, or `privilege`."""
    if fail_on == "privilege":
        for entry in diff.powers.unapproved:
            return "an agent gains a power" if entry.kind else "a change was not understood"
        return None
    return f"a change reaches {fail_on}" if fail_on and diff.reaches(Level(fail_on)) else None
