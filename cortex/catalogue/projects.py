"""A project's document. A project is a folder of its own instances, missions and notes."""

import re
from dataclasses import dataclass
from enum import StrEnum

from cortex.catalogue.terms import is_id
from cortex.documents.document import read_document
from cortex.documents.schemas import check_schema
from cortex.documents.spelling import closest
from cortex.documents.vocabulary import conform, known_keys
from cortex.problems import Finding, Unreadable, error, warning
from cortex.storage.tree import Tree

PROJECTS = "projects"
DEFAULT_PROJECT = "default"
_DOCUMENT = re.compile(rf"{PROJECTS}/([^/]+)/project\.md")


class ProjectStatus(StrEnum):
    ACTIVE = "ACTIVE"
    PAUSED = "PAUSED"
    ARCHIVED = "ARCHIVED"


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    label: str
    status: ProjectStatus
    path: str
    description: str = ""
    governance: tuple[str, ...] = ()


def project_path(identifier: str) -> str:
    return f"{PROJECTS}/{identifier}/project.md"


def read_project(identifier: str, data: bytes) -> tuple[Project | None, list[Finding]]:
    """The project is None if any finding is an error."""
    path = project_path(identifier)
    if not is_id(identifier):
        hint = "Name the folder in lower-case letters and digits, joined by single hyphens."
        return None, [error("invalid-value", f'"{identifier}" is not a valid id', path, 1, hint)]
    try:
        conformed = conform(read_document(data).header, "project")
    except Unreadable as fault:
        return None, [fault.finding(path)]
    values, known = conformed.values, known_keys("project")
    if errors := check_schema("project", values, path, conformed.line):
        return None, errors
    findings = [
        warning(
            "misspelt-key",
            f'"{key}" is ignored',
            path,
            conformed.line(key),
            f'Did you mean "{meant}"?',
        )
        for key in values
        if key not in known and (meant := closest(key, known))
    ]
    project = Project(
        id=identifier,
        label=values.get("label") or identifier,
        status=ProjectStatus(values.get("status", ProjectStatus.ACTIVE)),
        path=path,
        description=values.get("description", ""),
        governance=tuple(values.get("governance", ())),
    )
    return project, findings


def read_projects(tree: Tree) -> tuple[dict[str, Project], list[Finding]]:
    projects, findings = {}, []
    for document in filter(None, map(_DOCUMENT.fullmatch, tree.under(PROJECTS))):
        try:
            project, found = read_project(document[1], tree.read(document[0]))
        except Unreadable as fault:
            project, found = None, [fault.finding(document[0])]
        findings += found
        if project:
            projects[project.id] = project
    return projects, findings
