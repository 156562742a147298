"""The content hash. Its form is a promise, pinned by golden tests: it can never change.

That is why the tables here are its own, and are not shared with the dialects, whose tables grow.

## The content hash

The hash is `sha256:` and the hex digest of this JSON object, in UTF-8, with keys sorted by code
point, no spaces, and no escapes but those that JSON requires. The file's place is no part of it.

```json
{"body":"Read it.","fields":{"name":"r","tools":["Read"]},"files":{"a.sh":["9f86…","100755"]}}
```

- All text has Unix line ends, and is in Unicode normal form C.
- `body` has no blank lines at either end, and no final line end.
- `fields` is the header as written, before other spellings, defaults or inheritance are applied.
  Every scalar is its text, less the white space round it; an empty or null value is `""`.
- The top-level keys below are matched without regard to case, `-` and `_`.
- `version` and `versionSemver` are left out. So is `metadata.version`, and a `metadata` that is
  then empty.
- `tools`, `allowedTools` and `disallowedTools` become sorted lists without repeats. Entries are
  split at commas and line ends outside brackets; a string with none is split at its spaces.
- `globs` becomes a list, split at the same commas, in its own order.
- `files` gives each side file's digest and git mode, by its path from the atom's folder. A text
  file is digested as UTF-8. A binary one (it has a NUL, is a PDF, or fits no encoding that Cortex
  reads) is digested as bytes, a symlink as its target, and a file in Git LFS by its content.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from cortex.documents.lists import canonical_value, comma_list, tool_list
from cortex.documents.records import canonical_json, digest
from cortex.documents.text import as_text, composed, unix_lines
from cortex.storage.tree import Mode

_VERSION_KEYS = frozenset({"version", "versionsemver"})
_TOOL_KEYS = frozenset({"tools", "allowedtools", "disallowedtools"})
_GLOB_KEYS = frozenset({"globs"})
_PART = 4 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class SideFile:
    path: str
    """Relative to the atom's folder. With a `/` before it, to the workspace."""
    sha256: str
    mode: Mode
    powers: tuple[str, ...] | None = field(default=None, compare=False)
    """What a release says that this script can do. It is no part of the hash."""
    code: str | None = field(default=None, compare=False)
    """If it says what a host runs unasked: a digest that comments and spacing do not change."""


class SideDigest:
    """A text file is digested as normalised UTF-8, and any other as its bytes."""

    def __init__(self, data: bytes, mode: Mode) -> None:
        self._data = data
        self._is_text = mode is not Mode.SYMLINK
        self._hash = hashlib.sha256()

    def texts(self) -> Iterator[str]:
        """The file's text, in parts that end at a line's end: a long one would fill the memory."""
        data, start = self._data, 0
        is_one_part = b"\0" in data or data.startswith(b"%PDF-")
        while start < len(data):
            end = len(data) if is_one_part else data.find(b"\n", start + _PART) + 1 or len(data)
            # The line end before it keeps a part from passing for the start of a file.
            if (text := as_text(data[max(0, start - 1) : end])) is None:
                self._is_text = False
                return
            self._hash.update((text := text[1:] if start else text).encode())
            yield text
            start = end

    def result(self) -> str:
        """Call it after `texts`."""
        return (self._hash if self._is_text else hashlib.sha256(self._data)).hexdigest()


def side_file(path: str, data: bytes, mode: Mode) -> SideFile:
    digest = SideDigest(data, mode)
    deque(digest.texts(), maxlen=0)
    return SideFile(path, digest.result(), mode)


def has_digest(data: bytes, sha256: str, mode: Mode = Mode.FILE) -> bool:
    """Whether a record's digest is that of this content, however its encoding was guessed then."""
    if sha256 in (side_file("", data, mode).sha256, hashlib.sha256(data).hexdigest()):
        return True
    western = composed(unix_lines(data.decode("cp1252", "replace")))
    return sha256 == hashlib.sha256(western.encode()).hexdigest()


def content_hash(fields: Mapping[str, Any], body: str, side_files: Iterable[SideFile]) -> str:
    files = {composed(file.path): [file.sha256, file.mode.value] for file in side_files}
    form = {"fields": canonical_fields(fields), "body": composed(body), "files": files}
    return digest(canonical_json(form))


def canonical_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    canonical: dict[str, Any] = {}
    for key, value in fields.items():
        name = _plain(key)
        if name in _VERSION_KEYS and not isinstance(value, list | dict):
            continue
        if key == "metadata" and isinstance(value, dict | None):
            rest = dict(value or {})
            if not isinstance(rest.get("version"), list | dict):
                rest.pop("version", None)
            if rest:
                canonical[key] = canonical_value(rest)
        elif name in _TOOL_KEYS and (tools := tool_list(value)) is not None:
            canonical[key] = sorted(set(tools))
        elif name in _GLOB_KEYS and (globs := comma_list(value)) is not None:
            canonical[key] = globs
        else:
            canonical[key] = canonical_value(value)
    return canonical


def version_paths(fields: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Where the header declares a version: the places that the hash leaves out."""
    found: dict[tuple[str, ...], Any] = {
        (key,): value for key, value in fields.items() if _plain(key) in _VERSION_KEYS
    }
    if isinstance(metadata := fields.get("metadata"), dict):
        found["metadata", "version"] = metadata.get("version")
    return [path for path, value in found.items() if not isinstance(value, list | dict | None)]


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")
