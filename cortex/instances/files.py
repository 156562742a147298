"""One file that an install writes, and the paths that it may have."""

import re
from dataclasses import dataclass

from cortex.catalogue.hashing import has_digest, side_file
from cortex.catalogue.projects import is_host_path
from cortex.catalogue.terms import is_id
from cortex.storage.disk import MAX_NAME_BYTES
from cortex.storage.tree import Mode

SHARED_FILE = "AGENTS.md"
"""The one file that is the user's, but for Cortex's marked blocks."""

# Windows reads a backslash as a separator, and a colon as a drive or a stream.
_FORBIDDEN = re.compile(r"[\x00-\x1f\\:\ud800-\udfff]")

Place = tuple[str, str | None]
"""A path, and the name of a marked block in it or None for the whole file."""


@dataclass(frozen=True, slots=True)
class InstalledFile:
    path: str
    block: str | None
    atom: str
    hash: str
    executable: bool = False
    side_file: str | None = None
    """Which of the atom's side files it copies."""
    text: str | None = None
    """None for a side file, and in a record for a copy of the release's own source."""

    @property
    def place(self) -> Place:
        return self.path, self.block

    def is_content(self, data: bytes) -> bool:
        return has_digest(data, self.hash.removeprefix("sha256:"))

    @property
    def is_allowed(self) -> bool:
        if self.block is not None:
            return self.path == SHARED_FILE and is_id(self.block)
        return is_host_path(self.path) and is_plain_path(self.path)


def file_hash(data: bytes) -> str:
    """As for a side file, so line ends and byte-order marks do not count."""
    return f"sha256:{side_file('', data, Mode.FILE).sha256}"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def is_plain_path(path: str) -> bool:
    """Whether the path only goes down, on every system, and never into git's own folder."""
    return not _FORBIDDEN.search(path) and all(
        part.lower().rstrip(". ") not in ("", ".git") and len(part.encode()) <= MAX_NAME_BYTES
        for part in path.split("/")
    )
