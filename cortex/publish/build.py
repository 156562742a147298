"""Builds the site of a workspace that has no `mkdocs.yml`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from cortex.audit.saved import read_reports
from cortex.documents.spelling import counted
from cortex.problems import Finding, warning
from cortex.publish.divergence_pages import compare, comparisons
from cortex.publish.export import exported
from cortex.publish.note_pages import published_notes
from cortex.publish.output import Kept, check_folder, write_folder
from cortex.publish.pages import Pages
from cortex.publish.panels import likenesses
from cortex.publish.site import Site, find_origin
from cortex.storage import disk
from cortex.versions.bump import LeftOut
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Built:
    index: str
    """The file to open, or to give to Zensical."""
    atoms: int
    left_out: tuple[LeftOut, ...]
    problems: tuple[Finding, ...]
    """Why atoms, notes or the sides of a comparison were left out, and files were kept."""


def read_site(
    workspace: Workspace,
    name: str = "",
    repository: str | None = None,
    mount: str = "",
    manual: str = "",
    *,
    look_outside: bool = False,
    audits: Sequence[Path] = (),
) -> Site:
    """`name` and `repository` are for a cortex.yml that gives none.

    `look_outside` lets `divergence.refs` lead to URLs and other folders. No server may set it.
    """
    access = DoorAccess(workspace)
    state = access.state()
    name = state.settings.values.get("name") or name or workspace.root.name
    compared = partial(compare, workspace, state.tree, look_outside=look_outside)
    origin = find_origin(state, repository)
    audit = read_reports(audits, state.history) if audits else None
    return Site(state, workspace.root, name, access.now(), compared, origin, mount, manual, audit)


def omissions(site: Site) -> tuple[Finding, ...]:
    """Why a side is not compared, or a note is not shown."""
    sides = (each.problem for each in site.once(comparisons) if each.problem)
    return (*sides, *site.once(published_notes).problems)


def build_site(
    workspace: Workspace,
    out: Path | None = None,
    dry_run: bool = False,
    *,
    look_outside: bool = False,
    audits: Sequence[Path] = (),
) -> Built:
    site = read_site(workspace, look_outside=look_outside, audits=audits)
    out = out or disk.inside(workspace.root, "build/site")
    return _write(workspace, site, _standing_alone, out, "index.html", dry_run)


def export_site(
    workspace: Workspace,
    out: Path,
    dry_run: bool = False,
    *,
    look_outside: bool = False,
    audits: Sequence[Path] = (),
) -> Built:
    site = read_site(workspace, look_outside=look_outside, audits=audits)
    return _write(workspace, site, exported, out, "mkdocs.yml", dry_run)


def _standing_alone(pages: Pages) -> Iterable[tuple[str, bytes]]:
    return chain(pages, [("404.html", pages.not_found())])


def _write(
    workspace: Workspace,
    site: Site,
    files: Callable[[Pages], Iterable[tuple[str, bytes]]],
    out: Path,
    index: str,
    dry_run: bool,
) -> Built:
    check_folder(out, workspace.root)
    # Before any process is forked to render, so that each side is read once.
    omitted = omissions(site)
    if not dry_run:
        # This takes the most memory, so it comes before all else that the pages share.
        site.once(likenesses)
    pages = Pages(site)
    kept = Kept() if dry_run else write_folder(out, files(pages))
    omitted += tuple(_kept_files(kept, Path(os.path.relpath(out, workspace.root))))
    start = Path(os.path.abspath(out / index))
    if start.is_relative_to(workspace.root):
        start = start.relative_to(workspace.root)
    errors = tuple(finding for finding in site.state.catalogue.findings if finding.is_error)
    left_out = tuple(site.left_out.values())
    return Built(start.as_posix(), len(site.atoms), left_out, (*errors, *omitted))


def _kept_files(kept: Kept, out: Path) -> Iterator[Finding]:
    for path in kept.edited:
        message = "this is not as Cortex left it, so it is kept in place of the new version"
        yield warning("path-taken", message, (out / path).as_posix(), 1, "Delete it to get that.")
    for path in kept.unknown[:1]:
        pages = counted(len(kept.unknown), "page")
        message = f"the folder still has {pages} of an earlier build, which may show a credential"
        hint = (
            f"Cortex cannot tell whether you edited any. Delete {out.as_posix()}, and build again."
        )
        yield warning("path-taken", message, (out / path).as_posix(), 1, hint)
