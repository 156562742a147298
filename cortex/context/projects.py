"""Projects: their lifecycle, and which one an operation is about."""

import builtins

from cortex.catalogue.projects import (
    DEFAULT_PROJECT,
    PROJECTS,
    Project,
    ProjectStatus,
    project_path,
    read_project,
)
from cortex.context.context import Context
from cortex.documents.document import read_document
from cortex.documents.spelling import did_you_mean, fold, listed
from cortex.documents.writing import splice, write_document
from cortex.limits import DOCUMENT
from cortex.model.terms import is_id
from cortex.problems import Refusal, Unreadable, refusal_for
from cortex.storage import disk, journal
from cortex.storage.plan import Plan, Write


class Projects:
    def __init__(self, context: Context) -> None:
        self._context = context

    def create(
        self, id: str, *, label: str = "", description: str = "", dry_run: bool = False
    ) -> Project:
        if not is_id(id):
            hint = "An id is lower-case letters and digits, joined by single hyphens or dots."
            raise Refusal("invalid-value", 422, f'"{id}" is not a valid id', hint)
        with self._context.transaction(dry_run) as apply:
            if id in project_ids(self._context):
                raise Refusal(
                    "duplicate-id", 409, f'the project "{id}" exists', "Choose another id."
                )
            write = _new_document(id, label, description)
            self._context.check_new_files((write,))
            apply((write,))
        return _parsed(id, write.data)

    def list(self) -> builtins.list[Project]:
        return [_read(self._context, each) for each in project_ids(self._context)]

    def show(self, id: str | None = None) -> Project:
        return _read(self._context, project_to_read(self._context, id))

    def pause(self, id: str | None = None, *, dry_run: bool = False) -> Project:
        return self._set_status(id, ProjectStatus.PAUSED, dry_run)

    def resume(self, id: str | None = None, *, dry_run: bool = False) -> Project:
        return self._set_status(id, ProjectStatus.ACTIVE, dry_run)

    def archive(self, id: str | None = None, *, dry_run: bool = False) -> Project:
        return self._set_status(id, ProjectStatus.ARCHIVED, dry_run)

    def _set_status(self, id: str | None, status: ProjectStatus, dry_run: bool) -> Project:
        with self._context.transaction(dry_run) as apply:
            project = self.show(id)
            if project.status is status:
                return project
            data = _document(self._context, project.id)
            key = next((key for key in read_document(data).fields if fold(key) == "status"), None)
            if key is None:
                message = f'{project.path} has no "status" to change'
                raise Refusal(
                    "cannot-splice", 422, message, f'Add "status: {status}" to its header.'
                )
            try:
                data = splice(data, (key,), status)
            except Unreadable as fault:
                raise fault.refusal(project.path) from None
            apply((Write(project.path, data),))
        return _parsed(project.id, data)


def project_ids(context: Context) -> list[str]:
    """Read from the disk and not from the tree, whose listing grows with every note."""
    journal.recover(context.root)
    found = (context.root / PROJECTS).glob("*/project.md")
    return sorted(path.parent.name for path in found if is_id(path.parent.name))


def project_to_read(context: Context, named: str | None) -> str:
    """The named project, or the only one. With none yet it is `default`, which is empty."""
    known = project_ids(context)
    if named is None and len(known) > 1:
        if len(live := projects_to_read(context, None)) == 1:
            return live[0]
        message = f"there are several projects: {listed(known)}"
        raise Refusal("project-required", 422, message, "Name one with --project.")
    if named is None:
        return known[0] if known else DEFAULT_PROJECT
    if named not in known and named != DEFAULT_PROJECT:
        raise _unknown(named, known)
    return named


def project_to_write(context: Context, named: str | None) -> tuple[str, Plan]:
    """An active project's id, and the step that creates `default` if this is its first write.

    Call it inside a transaction, and apply the steps with the write itself.
    """
    identifier = project_to_read(context, named)
    if not (context.root / project_path(identifier)).exists():
        return identifier, (_new_document(identifier, "", ""),)
    status = _read(context, identifier).status
    if status is not ProjectStatus.ACTIVE:
        message = f'the project "{identifier}" is {status}, and takes no writes'
        raise Refusal("project-inactive", 409, message, f"Run: cortex project resume {identifier}")
    return identifier, ()


def projects_to_read(context: Context, named: str | None) -> list[str]:
    """For what concerns the whole checkout: the named project, or all that are not archived."""
    known = project_ids(context)
    if named is not None or len(known) < 2:
        return [project_to_read(context, named)]
    return [each for each in known if _read(context, each).status is not ProjectStatus.ARCHIVED]


def projects_to_write(context: Context, named: str | None) -> list[str]:
    """The named project, or all that are active."""
    known = project_ids(context)
    if named is not None or len(known) < 2:
        return [project_to_write(context, named)[0]]
    return [each for each in known if _read(context, each).status is ProjectStatus.ACTIVE]


def _new_document(identifier: str, label: str, description: str) -> Write:
    fields = {"label": label or identifier, "status": "ACTIVE", "description": description}
    text = write_document({key: value for key, value in fields.items() if value})
    return Write(project_path(identifier), text.encode(errors="replace"))


def _read(context: Context, identifier: str) -> Project:
    return _parsed(identifier, _document(context, identifier))


def _document(context: Context, identifier: str) -> bytes:
    try:
        return DOCUMENT.read_start(disk.inside(context.root, project_path(identifier)))
    except FileNotFoundError:
        raise _unknown(identifier, project_ids(context)) from None


def _parsed(identifier: str, data: bytes) -> Project:
    project, findings = read_project(identifier, data)
    if project is None:
        raise refusal_for(findings[0])
    return project


def _unknown(name: str, known: list[str]) -> Refusal:
    hint = did_you_mean(name, known, 'Make it with "cortex project create".')
    return Refusal("unknown-project", 404, f'there is no project "{name}"', hint)
