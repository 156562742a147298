"""A delivery against the checkout: its files exist, are in scope, and are the ones that were seen.

Only a door can ask this. A replay has the records, and not the disk of their day.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cortex.catalogue.projects import PROJECTS
from cortex.documents.spelling import listed
from cortex.memory.note import linked_path, with_folders
from cortex.missions.documents import Report, ReportKind, Subject, Terms
from cortex.missions.events import Binding, BoundFile, BoundProfile
from cortex.missions.lifecycle import Status
from cortex.missions.progress import Standing
from cortex.missions.proof import REWORK, Obstacle
from cortex.problems import Refusal
from cortex.storage.contents import committed_hashes, content_hash
from cortex.storage.repository import Repository

_MOST_UNCOMMITTED = 500


def own_files(git: Repository, report: Report | None, *keys: str) -> list[str]:
    """The paths that a delivery lists. One in another repository has none here."""
    if report is None or _is_elsewhere(git, report):
        return []
    return list(dict.fromkeys(_relative(git.folder, path) for path in report.paths(*keys)))


def check_delivery(git: Repository, report: Report, levels: Sequence[Subject]) -> None:
    """`levels` are the task, its ODM and its contract."""
    root, paths = git.folder, own_files(git, report)
    deleted = own_files(git, report, "filesDeleted")
    faults = {path: _fault(root, path, path in deleted) for path in paths}
    if wrong := [f"{path} {fault}" for path, fault in faults.items() if fault]:
        hint = (
            'List files from the top of the workspace, and a removed one under "filesDeleted". '
            'If they are in another repository, name it under "repository".'
        )
        raise Refusal("invalid-delivery", 422, f"the report cannot be filed: {_some(wrong)}", hint)
    if outside := [cause for path in paths for cause in _out_of_scope(root, path, levels)]:
        hint = "Undo that change, or have the scope amended."
        raise Refusal("out-of-scope", 422, f"the report cannot be filed: {_some(outside)}", hint)


def _some(causes: Sequence[str], most: int = 5) -> str:
    more = [f"and {len(causes) - most:,} more"] if len(causes) > most else []
    return "; ".join([*causes[:most], *more])


def bind(git: Repository, paths: Iterable[str], profile: BoundProfile | None = None) -> Binding:
    files = (BoundFile(path, content_hash(git.folder, path)) for path in dict.fromkeys(paths))
    return Binding(git.find_commit("HEAD"), tuple(files), profile)


def uncommitted(git: Repository) -> list[str]:
    """With the commit, they say what a check ran on, before any report has listed the files."""
    if git.find_commit("HEAD") is None:
        edited = git.paths("ls-files", "-z") if git.exists else []
    else:
        edited = git.paths("diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD", "--")
    new = git.paths("ls-files", "-z", "--others", "--exclude-standard") if git.exists else []
    return [p for p in (*edited, *new) if not p.startswith(f"{PROJECTS}/")][:_MOST_UNCOMMITTED]


def file_obstacles(
    git: Repository, task: str, standing: Standing, terms: Terms, to: Status
) -> Iterator[Obstacle]:
    delivery = standing.report(ReportKind.TASK, terms)
    present = own_files(git, delivery, "filesCreated", "filesModified")
    if gone := [path for path in present if not os.path.lexists(git.folder / path)]:
        again = "file the report again." if to is Status.DELIVERED else "send it to REWORK."
        yield f"the delivery lists {listed(gone)}, which is not here", f"Restore it, or {again}"
    elif to is Status.SIGNED:
        if changed := changed_since_review(git, standing, terms):
            hint = f"The QA agent reviews it again with: cortex mission report {task}"
            yield f"{listed(changed)} changed after QA's report", f"{hint}. {REWORK}"
        if changed := changed_since_check(git, standing, terms):
            yield (
                f"{listed(changed)} changed after the checks ran",
                f"Run: cortex mission check {task}",
            )


def changed_since_review(git: Repository, standing: Standing, terms: Terms) -> list[str]:
    review = standing.filing(ReportKind.QA, terms)
    paths = own_files(git, standing.report(ReportKind.TASK, terms))
    return _changed(git, review[0].binding, paths) if review else []


def changed_since_check(git: Repository, standing: Standing, terms: Terms) -> list[str]:
    paths = own_files(git, standing.report(ReportKind.TASK, terms))
    return _changed(git, run.binding, paths) if (run := standing.check(terms)) else []


def _changed(git: Repository, binding: Binding | None, paths: list[str]) -> list[str]:
    """A file that the binding does not name had its commit's content."""
    if binding is None:
        return []
    then: Mapping[str, str | None] = {file.path: file.hash for file in binding.files}
    if (rest := [path for path in paths if path not in then]) and binding.commit and git.exists:
        hashes = committed_hashes(git, [(binding.commit, path) for path in rest])
        then = {**then, **dict(zip(rest, hashes, strict=True))}
    return [path for path in paths if then.get(path) != content_hash(git.folder, path)]


def _is_elsewhere(git: Repository, report: Report) -> bool:
    if (named := report.paper.values.get("repository")) is None:
        return False
    origin = git.ask("config", "remote.origin.url") if git.exists else None
    is_here = os.path.realpath(git.folder / named.replace("\0", "")) == os.path.realpath(git.folder)
    return not is_here and named not in (git.folder.name, origin)


def _relative(root: Path, path: str) -> str:
    if Path(path).is_relative_to(root):
        path = Path(path).relative_to(root).as_posix()
    return linked_path(path) or path


def _fault(root: Path, path: str, is_deleted: bool) -> str | None:
    if linked_path(path) is None:
        return "is outside the workspace"
    if not os.path.lexists(root / path):
        return None if is_deleted else "does not exist"
    if is_deleted:
        return "has not been deleted"
    if os.path.isdir(root / path):
        return "is a folder"
    return None if content_hash(root, path) else "is not a readable file of the workspace"


def _out_of_scope(root: Path, path: str, levels: Sequence[Subject]) -> Iterator[str]:
    """A scope is words as often as paths. Only one that is all paths can say what it leaves out."""
    real = Path(os.path.realpath(root / path.replace("\0", "")))
    names = [path, real.relative_to(root).as_posix()] if real.is_relative_to(root) else [path]
    for level in levels:
        inside, outside = level.scope("scopeIn"), level.scope("scopeOut")
        where = f'the {level.kind} "{level.id}"'
        for entry in (e for e in outside if any(_covers(e, name) for name in names)):
            yield f"{path} is under {entry}, in the scopeOut of {where}"
        is_of_paths = inside and all(_is_path(root, entry) for entry in inside)
        if is_of_paths and not any(_covers(entry, path) for entry in inside):
            yield f"{path} is under nothing in the scopeIn of {where}"


def _is_path(root: Path, entry: str) -> bool:
    looks_it = " " not in entry and (entry.endswith("/") or "*" in entry)
    return looks_it or (os.path.lexists(root / entry) and linked_path(entry) is not None)


def _covers(entry: str, path: str) -> bool:
    pattern = linked_path(entry.lstrip("/")) or entry
    # A "*" takes any number of folders, so "**/" adds only the case of none.
    patterns = (pattern, pattern.replace("**/", ""))
    return any(p == pattern or any(fnmatchcase(p, e) for e in patterns) for p in with_folders(path))
