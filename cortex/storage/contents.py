"""A name for a file's content, on the disk or in a commit, that line ends do not alter."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.problems import Refusal
from cortex.storage import disk

if TYPE_CHECKING:
    from cortex.storage.repository import Repository

_CHUNK = 1 << 20
# With more paths than this, git is quicker to list a whole folder.
_MOST_PATHS = 50


def content_hash(root: Path, path: str) -> str | None:
    """None unless it is a readable file inside the root."""
    try:
        if not (file := disk.inside(root, path)).is_file():
            return None
        with file.open("rb") as stream:
            return _hash(iter(lambda: stream.read(_CHUNK), b""))
    except (OSError, ValueError, Refusal):
        return None


def committed_hashes(git: "Repository", files: Sequence[tuple[str, str]]) -> list[str | None]:
    """For each commit and path. None where the commit, or this clone, lacks the file."""
    asked = {file: f"{file[0]}:./{file[1]}" for file in files if "\n" not in "".join(file)}
    stdin = os.fsencode("".join(f"{name}\n" for name in asked.values()))
    rows = git.attempt("cat-file", "--batch-check", stdin=stdin)[1].split(b"\n") if asked else []
    parts = zip(asked, (row.split(b" ") for row in rows), strict=False)
    blobs = {file: row[0].decode() for file, row in parts if row[1:-1] == [b"blob"]}
    ids = list(dict.fromkeys(blobs.values()))
    contents = zip(ids, git.each_blob(ids), strict=True)
    hashes = {blob: _hash([data]) for blob, data in contents if isinstance(data, bytes)}
    return [hashes.get(blobs.get(file, "")) for file in files]


def first_commits(git: "Repository", paths: Sequence[str]) -> dict[str, str]:
    """The commit that added each file, for those that HEAD's history has."""
    wanted = set(paths)
    named = wanted if len(wanted) <= _MOST_PATHS else {path.partition("/")[0] for path in wanted}
    commits = git.attempt("rev-list", "HEAD", "--", *named)[1]
    options = ("--stdin", "--root", "-r", "-z", "--relative", "--name-only", "--diff-filter=A")
    output = git.attempt("diff-tree", *options, "--", *named, stdin=commits)[1]
    known, commit = set(commits.decode().split()), ""
    found: dict[str, str] = {}
    for word in os.fsdecode(output).split("\0"):
        if word in known:
            commit = word
        elif word in wanted:
            found.setdefault(word, commit)
    return found


def _hash(chunks: Iterable[bytes]) -> str:
    digest, held = hashlib.sha256(), b""
    for chunk in chunks:
        data = held + chunk
        held = b"\r" if data.endswith(b"\r") else b""
        digest.update(data.removesuffix(held).replace(b"\r\n", b"\n"))
    digest.update(held)
    return f"sha256:{digest.hexdigest()}"
