"""A project's document. A project is a folder of its own instances, missions and notes."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from cortex.documents.document import read_document
from cortex.documents.schemas import check_schema
from cortex.documents.spelling import closest
from cortex.documents.text import decode
from cortex.documents.vocabulary import conform, known_keys
from cortex.hosts.registry import is_host_path
from cortex.model.terms import SKILL_FILE, is_id, is_reserved
from cortex.problems import Finding, Unreadable, error, warning
from cortex.storage.tree import Tree

PROJECTS = "projects"
DEFAULT_PROJECT = "default"
EXPORT_RECORD = ".cortex-export.json"
"""Marks a folder that `export` wrote."""
_DOCUMENT = re.compile(rf"{PROJECTS}/([^/]+)/project\.md")
_INSTANCE = re.compile(rf"{PROJECTS}/([^/]+)/instances/[^/]+\.json")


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


def instance_paths(tree: Tree, project: str | None = None) -> list[str]:
    folder = PROJECTS if project is None else f"{PROJECTS}/{project}/instances"
    return [path for path in tree.under(folder) if _INSTANCE.fullmatch(path)]


def is_in_folder(path: str, into: str | None, installed: Iterable[str]) -> bool:
    """Whether it is in one of the skills that are among the files `installed` into a folder."""
    if not into or not path.startswith(f"{into}/") or is_reserved(path):
        return False
    name, slash, _ = path.removeprefix(f"{into}/").partition("/")
    return bool(slash) and not name.startswith(".") and f"{into}/{name}/{SKILL_FILE}" in installed


def installed_paths(tree: Tree) -> frozenset[str]:
    """The files that instances wrote whole, all that is in their skills' folders, and exports.

    A faulty record is reported elsewhere. Here it counts for as much as can be read of it.
    """
    records = instance_paths(tree)
    tree.prefetch(records)
    paths: set[str] = set()
    for record in records:
        try:
            content = json.loads(decode(tree.read(record)).text)
            whole = [str(file["path"]) for file in content["files"] if not file.get("block")]
            into = content.get("into")
            paths.update(p for p in whole if is_host_path(p) or is_in_folder(p, into, whole))
        except (Unreadable, ValueError, RecursionError, LookupError, TypeError, AttributeError):
            continue
    # One host's folder is often a symlink to another's.
    paths = {tree.follow(path) or path for path in paths}
    marks = [path for path in paths if path.endswith(f"/{SKILL_FILE}")]
    marks += tree.named(EXPORT_RECORD)
    return frozenset(paths.union(*(tree.under(mark.rpartition("/")[0]) for mark in marks)))
