"""Builds the site of a workspace that has no `mkdocs.yml`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cortex.problems import Finding
from cortex.publish.export import exported
from cortex.publish.origin import find_origin
from cortex.publish.output import check_folder, write_folder
from cortex.publish.pages import Pages
from cortex.publish.site import Site
from cortex.storage import disk
from cortex.versions.eligibility import LeftOut
from cortex.workspace.workspace import Workspace, context_of


@dataclass(frozen=True, slots=True)
class Built:
    index: str
    """The file to open, or to give to Zensical."""
    atoms: int
    left_out: tuple[LeftOut, ...]
    problems: tuple[Finding, ...]
    """The errors for which atoms were left out."""


def read_site(
    workspace: Workspace,
    name: str = "",
    repository: str | None = None,
    mount: str = "",
    manual: str = "",
) -> Site:
    """`name` and `repository` are for a cortex.yml that gives none."""
    context = context_of(workspace)
    state = context.state()
    name = state.settings.values.get("name") or name or context.root.name
    return Site(state, name, context.clock(), find_origin(state, repository), mount, manual)


def build_site(workspace: Workspace, out: Path | None = None, dry_run: bool = False) -> Built:
    pages = Pages(read_site(workspace))
    out = out or disk.inside(workspace.root, "build/site")
    return _write(workspace, pages.site, pages, out, "index.html", dry_run)


def export_site(workspace: Workspace, out: Path, dry_run: bool = False) -> Built:
    pages = Pages(read_site(workspace))
    return _write(workspace, pages.site, exported(pages), out, "mkdocs.yml", dry_run)


def _write(
    workspace: Workspace,
    site: Site,
    files: Iterable[tuple[str, bytes]],
    out: Path,
    index: str,
    dry_run: bool,
) -> Built:
    check_folder(out, workspace.root)
    if not dry_run:
        write_folder(out, files)
    start = Path(os.path.abspath(out / index))
    if start.is_relative_to(workspace.root):
        start = start.relative_to(workspace.root)
    errors = tuple(finding for finding in site.state.catalogue.findings if finding.is_error)
    return Built(start.as_posix(), len(site.atoms), tuple(site.left_out.values()), errors)
