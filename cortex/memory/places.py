"""Where notes and their events are kept, and the paths that a note is about."""

import hashlib
import os
import posixpath
import re
from pathlib import PureWindowsPath

from cortex.documents.spelling import unaccented
from cortex.documents.text import composed
from cortex.secrets import find_secrets

NOTE_PATH = re.compile(r"projects/([^/]+)/notes/((?:[^./][^/]*/)*[^./][^/]*)\.md")
# No mission can have this name, so the two never share a folder.
EVENT_PATH = re.compile(r"projects/([^/]+)/events/_notes/(?!\.)([^/]+)\.json")

_PORTABLE = re.compile(r"(?!(?:con|prn|aux|nul|com[0-9]|lpt[0-9]|readme)$)[a-z0-9][a-z0-9_-]{0,99}")
_WORDS_IN_A_NAME = 6


def notes_folder(project: str) -> str:
    return f"projects/{project}/notes"


def events_folder(project: str) -> str:
    return f"projects/{project}/events/_notes"


def note_path(project: str, identifier: str) -> str:
    """Named after the id. Where some system could not hold that name, a digest keeps it apart."""
    name = identifier
    if not _PORTABLE.fullmatch(name):
        digest = hashlib.sha256(name.encode("utf-8", "surrogatepass")).hexdigest()[:12]
        name = f"{_stem(name)}.{digest}"
    return f"{notes_folder(project)}/{name}.md"


def new_id(text: str) -> str:
    """Readable in a pull request, and unique without a look at any other note or branch."""
    unique = os.urandom(5).hex()
    readable = f"{_stem(text)}-{unique}"
    # Joined by hyphens, "glpat tokens expire soon" has the shape of a credential.
    return f"note-{unique}" if find_secrets(readable) else readable


def linked_path(text: str) -> str | None:
    """One form for a file or a folder, however it is typed. None if it leaves the workspace."""
    path = posixpath.normpath(composed(text).replace("\\", "/"))
    if PureWindowsPath(path).anchor or path == ".." or path.startswith("../"):
        return None
    return path


def with_folders(path: str) -> list[str]:
    """A linked path, and every folder above it."""
    parts = path.split("/")
    return [*("/".join(parts[:n]) for n in range(len(parts), 0, -1)), "."]


def _stem(text: str) -> str:
    words = re.findall(r"[a-z0-9]+", unaccented(text[:200]).lower().replace("'", ""))
    return "-".join(words[:_WORDS_IN_A_NAME])[:48].rstrip("-") or "note"
