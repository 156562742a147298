"""Which atoms a bump may release, and which records it may replace."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cortex.catalogue.terms import Status
from cortex.problems import Finding
from cortex.versions.change_files import read_change_files
from cortex.versions.history import History
from cortex.versions.places import YANKS, record_owner, release_path
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class LeftOut:
    id: str
    path: str
    code: str
    """The code of its error, `draft`, or `uses-left-out`."""
    message: str


def left_out(state: State, base: Collection[str] | None) -> dict[str, LeftOut]:
    catalogue = state.catalogue
    found: dict[str, LeftOut] = {}

    def leave(identifier: str, path: str, finding: Finding) -> None:
        where = f"line {finding.line}" if finding.path == path else finding.path
        found.setdefault(
            identifier, LeftOut(identifier, path, finding.code, f"{where}: {finding.message}")
        )

    for finding in state.history.findings_against(base):
        if finding.code != "release-fork" and (owner := record_owner(finding.path)):
            leave(
                owner,
                catalogue.outlines[owner].path if owner in catalogue.outlines else finding.path,
                finding,
            )
    for file in read_change_files(state.tree):
        # It may ask for a higher level than the release would get without it.
        if file.faults:
            atom = catalogue.outlines.get(file.id)
            leave(file.id, atom.path if atom else file.path, file.faults[0])
    for identifier, path in catalogue.unread.items():
        message = "a side file cannot be read"
        for finding in catalogue.errors_by_path.get(path, ()):
            leave(identifier, path, finding)
        found.setdefault(identifier, LeftOut(identifier, path, "unreadable-file", message))
    faulty = catalogue.errors_by_path.keys()
    for atom in catalogue.outlines.values():
        if atom.path in faulty or not faulty.isdisjoint(atom.side_paths):
            for finding in catalogue.errors(atom.id):
                leave(atom.id, atom.path, finding)
        if atom.status == Status.DRAFT:
            found.setdefault(atom.id, LeftOut(atom.id, atom.path, "draft", "it is a draft"))
        if found and atom.uses and (blocker := next(filter(found.get, atom.uses), None)):
            message = f"it uses {blocker}, which is left out"
            found.setdefault(atom.id, LeftOut(atom.id, atom.path, "uses-left-out", message))
    return found


def selection(state: State, named: Iterable[str], pending: Collection[str]) -> set[str]:
    """The named ids and what they use, with the users whose pending records would be orphaned."""
    catalogue, chosen = state.catalogue, set(named)
    for identifier in chosen - state.history.releases.keys() - catalogue.unread.keys():
        catalogue.get(identifier)
    pending_ids = {record_owner(path) for path in pending}
    while True:
        wider = catalogue.dependencies(chosen)
        shaken = wider & pending_ids & state.unreleased | set(named) & pending_ids
        wider |= {user for i in shaken for user in catalogue.dependents(i) if user in pending_ids}
        if wider == chosen:
            return chosen
        chosen = wider


def replaceable(
    history: History, pending: Collection[str], identifiers: Collection[str]
) -> set[str]:
    """The pending records of these ids, less those that a record which stays refers to."""
    ours = (path for path in pending if record_owner(path) in identifiers)
    paths = {path for path in ours if not path.startswith(YANKS)}
    staying = [path for path in history.records if path not in paths] if paths else []
    while paths and staying:
        for identifier, version, _ in history.summary(staying.pop()).references:
            if (needed := release_path(identifier, version)) in paths:
                paths.remove(needed)
                staying.append(needed)
    return paths
