"""Git LFS's pointers, which git stores in place of a large file's content."""

import re

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\r?\nsize [0-9]+\r?\n?"
)


def pointed_digest(data: bytes) -> str | None:
    """The SHA-256 of the content, if these bytes are only a pointer to it."""
    found = _POINTER.fullmatch(data) if len(data) < 1024 else None
    return found[1].decode() if found else None
