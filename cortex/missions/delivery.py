"""A delivery against the checkout: its files exist, are in scope, and are the ones that were seen.

Only a door can ask this. A replay has the records, and not the disk of their day.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from cortex.catalogue.projects import PROJECTS
from cortex.documents.forms import read_form
from cortex.documents.spelling import listed
from cortex.memory.note import linked_path
from cortex.missions.documents import Report, ReportKind, Subject, Terms
from cortex.missions.elsewhere import is_elsewhere
from cortex.missions.events import Binding, BoundFile, BoundProfile
from cortex.missions.lifecycle import Status
from cortex.missions.progress import Standing
from cortex.missions.proof import REWORK, Obstacle
from cortex.missions.scope import Scope
from cortex.model.terms import is_reserved
from cortex.problems import Refusal
from cortex.storage.contents import committed_hashes, content_hash
from cortex.storage.repository import Repository

_MOST_UNTRACKED = 500
_LARGEST_REPORT = 100_000


def own_files(git: Repository, report: Report | None, *keys: str) -> list[str]:
    """The paths that a delivery lists. One in another repository has none here."""
    if report is None or is_elsewhere(git, report.paper.binding_values.get("repository", "")):
        return []
    return list(dict.fromkeys(_relative(git.folder, path) for path in report.paths(*keys)))


def check_delivery(
    git: Repository, report: Report, levels: Sequence[Subject], standing: Standing
) -> None:
    """`levels` are the task, its ODM and its contract."""
    root, paths = git.folder, own_files(git, report)
    deleted = own_files(git, report, "filesDeleted")
    bindings = (event.binding for event, _ in standing.reports if event.binding)
    seen = {file.path for binding in bindings for file in binding.files if file.hash}

    @cache
    def is_known(path: str) -> bool:
        return path in seen or os.path.lexists(root / path) or _was_tracked(git, path)

    faults = {path: _fault(root, path, path in deleted) for path in paths}
    for path in (path for path in deleted if not faults[path] and not is_known(path)):
        if git.exists and git.ask("rev-parse", "--is-shallow-repository") != "true":
            faults[path] = "was never here to delete"
    if wrong := [f"{path} {fault}" for path, fault in faults.items() if fault]:
        hint = (
            'List files from the top of the workspace, and a removed one under "filesDeleted". '
            'If they are in another repository, name it under "repository".'
        )
        raise Refusal("invalid-delivery", 422, f"the report cannot be filed: {_some(wrong)}", hint)
    scope = Scope(root, levels, lambda path: path in paths or is_known(path))
    if outside := [cause for path in paths for cause in scope.breaches(path)]:
        hint = "Undo that change, or have the scope amended."
        raise Refusal("out-of-scope", 422, f"the report cannot be filed: {_some(outside)}", hint)


def _some(causes: Sequence[str], most: int = 5) -> str:
    more = [f"and {len(causes) - most:,} more"] if len(causes) > most else []
    return "; ".join([*causes[:most], *more])


def bind(git: Repository, paths: Iterable[str], profile: BoundProfile | None = None) -> Binding:
    files = (BoundFile(path, content_hash(git.folder, path)) for path in dict.fromkeys(paths))
    return Binding(git.find_commit("HEAD"), tuple(files), profile)


def edited(git: Repository, since: str | None) -> list[str]:
    """The tracked files that differ from a commit. All of them, if this clone lacks it."""
    if since and (commit := git.find_commit(since)):
        options = ("--name-only", "--relative", "--no-renames", "-z")
        return _work(git, git.paths("diff", *options, commit, "--"))
    return _work(git, git.paths("ls-files", "-z")) if git.exists else []


def untracked(git: Repository) -> list[str]:
    new = git.paths("ls-files", "-z", "--others", "--exclude-standard") if git.exists else []
    return _work(git, new)[:_MOST_UNTRACKED]


def _work(git: Repository, paths: Iterable[str]) -> list[str]:
    """Without the mission's own paperwork: records, and the files that reports are filed from."""
    own = (path for path in paths if not (path.startswith(f"{PROJECTS}/") and is_reserved(path)))
    return [path for path in own if not _is_report(git.folder / path)]


def _is_report(file: Path) -> bool:
    try:
        is_candidate = file.suffix in (".yml", ".yaml", ".json", ".md") and file.is_file()
        is_candidate = is_candidate and file.stat().st_size < _LARGEST_REPORT
        return is_candidate and b"kind" in file.read_bytes() and bool(read_form(file, "report"))
    except (OSError, Refusal):
        return False


def _was_tracked(git: Repository, path: str) -> bool:
    if not git.exists or "\0" in path:
        return False
    return bool(git.ask("ls-files", "--", path) or git.ask("rev-list", "-1", "HEAD", "--", path))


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
                f"Run: cortex mission check {task}. If a check writes it, have git ignore it.",
            )


def changed_since_review(git: Repository, standing: Standing, terms: Terms) -> list[str]:
    review = standing.filing(ReportKind.QA, terms)
    paths = own_files(git, standing.report(ReportKind.TASK, terms))
    return _changed(git, review[0].binding, paths) if review else []


def changed_since_check(git: Repository, standing: Standing, terms: Terms) -> list[str]:
    """A command may read any file, whether or not the delivery lists it."""
    if (run := standing.check(terms)) is None or run.binding is None:
        return []
    delivered = own_files(git, standing.report(ReportKind.TASK, terms))
    others = [*edited(git, run.binding.commit), *untracked(git)]
    bound = (file.path for file in run.binding.files)
    return _changed(git, run.binding, list(dict.fromkeys([*delivered, *bound, *others])))


def changed_before_review(standing: Standing, terms: Terms) -> list[str]:
    """The files that QA saw otherwise than they were delivered."""
    filings = (standing.filing(kind, terms) for kind in (ReportKind.TASK, ReportKind.QA))
    given, seen = (each[0].binding if each else None for each in filings)
    return [file.path for file in given.files if file not in seen.files] if given and seen else []


def _changed(git: Repository, binding: Binding | None, paths: list[str]) -> list[str]:
    """A file that the binding does not name had its commit's content."""
    if binding is None:
        return []
    then: Mapping[str, str | None] = {file.path: file.hash for file in binding.files}
    if (rest := [path for path in paths if path not in then]) and binding.commit and git.exists:
        hashes = committed_hashes(git, [(binding.commit, path) for path in rest])
        then = {**then, **dict(zip(rest, hashes, strict=True))}
    return [path for path in paths if then.get(path) != content_hash(git.folder, path)]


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
