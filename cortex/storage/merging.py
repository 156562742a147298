"""Merges two edits of one text, as git would."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from cortex.problems import Refusal
from cortex.storage.repository import Repository

# `git merge-file` exits with the number of conflicts, up to this.
_MOST_CONFLICTS = 127


@dataclass(frozen=True, slots=True)
class Merge:
    text: str
    """With git's markers round each conflict."""
    conflicts: int


def merge_texts(
    base: str, ours: str, theirs: str, labels: tuple[str, str, str] = ("base", "ours", "theirs")
) -> Merge:
    """The texts have Unix line ends. `labels` name them in the markers, in the same order."""
    if base in (ours, theirs) or ours == theirs:
        return Merge(theirs if base == ours else ours, 0)
    with tempfile.TemporaryDirectory(prefix="cortex-") as folder:
        for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
            Path(folder, name).write_bytes(text.encode("utf-8", "surrogatepass"))
        named = [part for n in (1, 0, 2) for part in ("-L", labels[n])]
        status, output, errors = Repository(Path(folder)).attempt(
            "merge-file", "--stdout", *named, "ours", "base", "theirs"
        )
    if not 0 <= status <= _MOST_CONFLICTS:
        raise Refusal("git-failed", 409, f"git merge-file failed: {errors}")
    return Merge(output.decode("utf-8", "surrogatepass"), status)
