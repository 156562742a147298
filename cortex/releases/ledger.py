"""Where records are kept, and what their summaries say: where every id stands, and the faults."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from cortex.layout import DEVICES, portable
from cortex.problems import Finding, error, plain
from cortex.releases.levels import order
from cortex.storage.cache_file import fingerprint
from cortex.storage.tree import Tree

RELEASES = "catalogue/releases"
MOVES = "catalogue/moves"
YANKS = "catalogue/yanks"
CHANGES = "catalogue/changes"
APPROVALS = "catalogue/approvals"
RECORD_FOLDERS = (RELEASES, MOVES, YANKS)
_DEVICE_FOLDER = re.compile(rf"/(?:{'|'.join(sorted(DEVICES))})[/.]")
_RECORD_PATH = re.compile(rf"({'|'.join(RECORD_FOLDERS)})/([^/]+)/[^/]+\.json")

Reference = tuple[str, str, str | None]
"""An id, a version and a hash."""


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


def record_files(tree: Tree, only: Collection[str] | None = None) -> dict[str, str]:
    """Each record's file, by the path that it would be written at. `only` are the ids wanted.

    The two differ for an id such as `aux`, whose records may be in a folder of that very name.
    """
    if only is None:
        paths = record_paths(tree)
    else:
        folders = {
            f"{kind}/{name}" for kind in RECORD_FOLDERS for i in only for name in (i, portable(i))
        }
        paths = [p for folder in sorted(folders) for p in tree.under(folder) if record_owner(p)]
    if not _DEVICE_FOLDER.search("\0".join(paths)):
        return dict(zip(paths, paths, strict=True))
    return {usual_path(path): path for path in paths}


def usual_path(file: str) -> str:
    kind, owner, name = file.rsplit("/", 2)
    return f"{kind}/{portable(owner)}/{name}"


def missing_record(path: str, evidence: str) -> Finding:
    hint = f"Restore it from the last commit that has it: git log -- {path}"
    return error("record-missing", f"this record is missing, though {evidence}", path, 1, hint)


class Summary(NamedTuple):
    """A record, less what no other record can depend on."""

    folder: str
    """Which kind of record it is, by the folder of that kind."""
    id: str
    version: str
    hash: str | None = None
    follows: tuple[Reference, ...] = ()
    """The releases of its own id that it comes after, or withdraws."""
    uses: tuple[Reference, ...] = ()
    path: str = ""
    number: int = 0
    """A move's."""
    dialect: str = ""
    name: str = ""
    type: str = ""
    is_valid_yaml: bool = True
    is_tombstone: bool = False
    linked: str | None = None

    @property
    def references(self) -> tuple[Reference, ...]:
        """The releases that must stay as they are for as long as this record does."""
        return self.follows + self.uses


class Standing(NamedTuple):
    """An id's highest release. Its first fields are those of `Known`."""

    id: str
    path: str
    """Where its file was last seen."""
    dialect: str
    name: str
    hash: str | None
    version: str
    type: str
    is_valid_yaml: bool
    is_tombstone: bool
    uses: dict[str, str]
    """The version of each id that it uses."""
    versions: list[str]
    """All of the id's, from the lowest to the highest."""
    heads: list[str]
    """Those that no other follows. There is more than one after a fork."""
    linked: str | None
    """A mark of its linked files, if its record has them."""

    def has_linked(self, mark: str | None) -> bool:
        return mark is None or self.linked in (None, mark)


def draw_ledger(summaries: Mapping[str, Summary], unreadable: Collection[str]) -> dict[str, Any]:
    """Plain data: the standings, a mark of the living ones, the last moves, and the findings."""
    releases: dict[str, list[Summary]] = defaultdict(list)
    moves: dict[tuple[str, str], tuple[int, str]] = {}
    findings: list[Finding] = []
    broken = set()
    for path, each in summaries.items():
        if each.folder == RELEASES:
            releases[each.id].append(each)
        elif each.folder == MOVES:
            move = (each.number, each.path)
            moves[each.id, each.version] = max(move, moves.get((each.id, each.version), move))
        for finding in _check_references(path, each, summaries) if each.references else ():
            broken.add((each.folder, each.id))
            if finding.path not in unreadable:
                findings.append(finding)
    standings = [_standing(each, moves) for each in releases.values()]
    for standing in standings:
        if len(standing.heads) > 1 and (RELEASES, standing.id) not in broken:
            versions, last_head = " and ".join(standing.heads), standing.heads[-1]
            message = f"{standing.id} was released as {versions} on separate branches"
            hint = 'Run "cortex bump": it makes a release that follows them all.'
            path = release_path(standing.id, last_head)
            findings.append(error("release-fork", message, path, 1, hint))
    return {
        "standings": list(map(tuple, standings)),
        "mark": fingerprint([each[:5] for each in standings if not each.is_tombstone]),
        "moves": moves,
        "findings": plain(findings),
    }


def _standing(releases: list[Summary], moves: Mapping[Any, tuple[int, str]]) -> Standing:
    if len(releases) > 1:
        releases.sort(key=lambda each: order(each.version))
    last, versions = releases[-1], [each.version for each in releases]
    followed = {version for each in releases for _, version, *_ in each.follows}
    _, path = moves.get((last.id, last.version), (0, last.path))
    return Standing(
        last.id,
        path,
        last.dialect,
        last.name,
        last.hash,
        last.version,
        last.type,
        last.is_valid_yaml,
        last.is_tombstone,
        {used: version for used, version, _ in last.uses},
        versions,
        [version for version in versions if version not in followed],
        last.linked,
    )


def _check_references(
    own: str, record: Summary, summaries: Mapping[str, Summary]
) -> Iterator[Finding]:
    referrer = f"{record.id} {record.version}" if record.folder == RELEASES else "its yank"
    for identifier, version, pinned in record.references:
        path = release_path(identifier, version)
        if path not in summaries:
            yield missing_record(path, f"{referrer} refers to it")
        elif summaries[path].hash != pinned:
            message = f"this is not the {identifier} {version} that {referrer} refers to"
            hint = f"If a merge put it here, delete {own} and bump again."
            yield error("record-altered", message, path, 1, hint)
