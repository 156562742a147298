"""Where the catalogue's records and change files are kept."""

import re

from cortex.problems import Finding, error
from cortex.storage.tree import Tree

RELEASES = "catalogue/releases"
MOVES = "catalogue/moves"
YANKS = "catalogue/yanks"
CHANGES = "catalogue/changes"
RECORD_FOLDERS = (RELEASES, MOVES, YANKS)
_RECORD_PATH = re.compile(rf"({'|'.join(RECORD_FOLDERS)})/([^/]+)/[^/]+\.json")


def release_path(identifier: str, version: str) -> str:
    return f"{RELEASES}/{identifier}/{version}.json"


def yank_path(identifier: str, version: str) -> str:
    return f"{YANKS}/{identifier}/{version}.json"


def record_owner(path: str) -> str | None:
    """The id that a record's path names, or None if the path is no record's."""
    match = _RECORD_PATH.fullmatch(path)
    return match[2] if match else None


def record_paths(tree: Tree) -> list[str]:
    paths = (path for folder in RECORD_FOLDERS for path in tree.under(folder))
    return list(filter(_RECORD_PATH.fullmatch, paths))


def missing_record(path: str, evidence: str) -> Finding:
    hint = f"Restore it from the last commit that has it: git log -- {path}"
    return error("record-missing", f"this record is missing, though {evidence}", path, 1, hint)
