"""The rules for which files an instruction applies to."""

import re
from collections.abc import Iterator

from cortex.catalogue.atom import Atom
from cortex.versions.reasons import Reason, Rule

FIELDS = frozenset({"globs"})

_WRITTEN_AS = {"copilot-instructions": "applyTo", "claude-rule": "paths", "skill": "paths"}
_MAX_ALTERNATIVES = 256


def glob_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = (atom.values.get("globs", []) for atom in (old, new))
    if before == after:
        return
    field = _WRITTEN_AS.get(new.dialect, "globs")
    everywhere = new.values.get("alwaysApply") or (not after and new.dialect in ("skill", "cortex"))
    wider = [glob for each in after for glob in _alternatives(each)]
    lost = [
        glob
        for glob in before
        if not all(any(_takes_in(w, narrow) for w in wider) for narrow in _alternatives(glob))
    ]
    added = [glob for glob in after if glob not in before]
    if lost and not everywhere:
        yield Rule.CAPABILITY_REMOVED.because(field, f"no longer applies to {', '.join(lost)}")
    if added or (lost and everywhere):
        yield Rule.ROUTING_CHANGED.because(
            field, f"now applies to {', '.join(added) or 'every file'}"
        )
    elif not lost:
        yield Rule.METADATA_CHANGED.because(field, "lists the same files in another way")


def _alternatives(glob: str) -> list[str]:
    """`*.{ts,js}` as `*.ts` and `*.js`."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) + len(waiting) < _MAX_ALTERNATIVES:
        current = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", current):
            start, end = current[: braces.start()], current[braces.end() :]
            waiting += [start + option.strip() + end for option in braces[1].split(",")]
        else:
            done.append(current)
    return done + waiting


def _takes_in(wide: str, narrow: str) -> bool:
    """Match one glob against another as if that were a path, where only `**` can match `**`."""
    subject = narrow.removeprefix("./").replace("**", "\0")
    reached = {0}
    for part in re.findall(r"\*\*/\*$|\*\*/|\*\*|.", wide.removeprefix("./"), re.DOTALL):
        reached = {end for start in reached for end in _ends(part, subject, start)}
    return len(subject) in reached


def _ends(part: str, subject: str, start: int) -> Iterator[int]:
    if part not in ("*", "**", "**/", "**/*"):
        if subject[start : start + 1] == part:
            yield start + 1
        return
    yield start
    for end in range(start + 1, len(subject) + 1):
        if part == "*" and subject[end - 1] in "/\0":
            return
        if part != "**/" or subject[end - 1] == "/":
            yield end
