"""Where the catalogue's records and change files are kept."""

import re

from cortex.layout import portable
from cortex.problems import Finding, error
from cortex.storage.tree import Tree

RELEASES = "catalogue/releases"
MOVES = "catalogue/moves"
YANKS = "catalogue/yanks"
CHANGES = "catalogue/changes"
RECORD_FOLDERS = (RELEASES, MOVES, YANKS)
_RECORD_PATH = re.compile(rf"({'|'.join(RECORD_FOLDERS)})/([^/]+)/[^/]+\.json")


def release_path(identifier: str, version: str) -> str:
    return f"{RELEASES}/{portable(identifier)}/{version}.json"


def yank_path(identifier: str, version: str) -> str:
    return f"{YANKS}/{portable(identifier)}/{version}.json"


def record_owner(path: str) -> str | None:
    """The id that a record's path names, or None if the path is no record's."""
    match = _RECORD_PATH.fullmatch(path)
    return match[2].replace("_", "") if match else None


def record_paths(tree: Tree) -> list[str]:
    paths = (path for folder in RECORD_FOLDERS for path in tree.under(folder))
    return list(filter(_RECORD_PATH.fullmatch, paths))


def record_files(tree: Tree) -> dict[str, str]:
    """Each record's file, by the path that it would be written at.

    The two differ for an id such as `aux`, whose records may be in a folder of that very name.
    """
    return {usual_path(path): path for path in record_paths(tree)}


def usual_path(file: str) -> str:
    kind, owner, name = file.rsplit("/", 2)
    return f"{kind}/{portable(owner)}/{name}"


def missing_record(path: str, evidence: str) -> Finding:
    hint = f"Restore it from the last commit that has it: git log -- {path}"
    return error("record-missing", f"this record is missing, though {evidence}", path, 1, hint)
