"""Publish the catalogue as a static site."""

import sys
from typing import TYPE_CHECKING

import click

from cortex.cli.options import dry_run_option, format_option, from_start, open_workspace
from cortex.cli.render.findings import finding_lines
from cortex.cli.terminal import notice, print_json, show, show_lines, working
from cortex.documents.spelling import counted
from cortex.problems import Refusal

if TYPE_CHECKING:
    from cortex.publish.build import Built

_audit_option = click.option(
    "--audit",
    "audits",
    multiple=True,
    type=click.Path(),
    metavar="FILE",
    help='Show where each atom runs, from the JSON of "cortex audit". It can be repeated.',
)


@click.group("site")
def command() -> None:
    """Publish the catalogue as a static site.

    \b
    Example:
      cortex site build
    """


@command.command()
@click.option("--out", type=click.Path(), metavar="DIR", help="The default is build/site.")
@_audit_option
@dry_run_option
@format_option()
def build(out: str | None, audits: tuple[str, ...], dry_run: bool, form: str) -> None:
    """Build the site. It needs no mkdocs.yml, and deletes only its own files.

    \b
    Example:
      cortex site build --out public
    """
    from cortex.publish.build import build_site

    if sys.stderr.isatty():
        # Not a spinner: its thread would keep the build to one core.
        notice("Building the site…")
    folder, reports = from_start(out) if out else None, list(map(from_start, audits))
    built = build_site(open_workspace(), folder, dry_run, look_outside=True, audits=reports)
    _report(built, form, "Would build" if dry_run else "Built")


@command.command()
@click.argument("folder", type=click.Path(), metavar="DIR")
@_audit_option
@dry_run_option
@format_option()
def export(folder: str, audits: tuple[str, ...], dry_run: bool, form: str) -> None:
    """Write the site as plain Markdown, with a configuration that Zensical builds.

    \b
    Example:
      cortex site export ../handbook && cd ../handbook && zensical build
    """
    from cortex.publish.build import export_site

    reports = list(map(from_start, audits))
    with working("Exporting the site"):
        built = export_site(
            open_workspace(), from_start(folder), dry_run, look_outside=True, audits=reports
        )
    _report(built, form, "Would export" if dry_run else "Exported")


@command.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The port."
)
def serve(port: int) -> None:
    """Serve the site on 127.0.0.1, and rebuild it when a file changes.

    \b
    Example:
      cortex site serve --port 8080
    """
    from cortex.publish.preview import serve_site

    def report(result: "Built | Refusal") -> None:
        if isinstance(result, Refusal):
            show_lines([f"Not rebuilt: {result.message}", f"  {result.hint}"], err=True)
        else:
            _name_left_out(result)
            atoms = counted(result.atoms, "atom")
            notice(f"Serving {atoms} on http://127.0.0.1:{port}/ (Ctrl-C stops it)")

    serve_site(open_workspace(), port, report)


def _report(built: "Built", form: str, verb: str) -> None:
    if form == "json":
        print_json(built)
    else:
        _name_left_out(built)
        show(f"{verb} the site of {counted(built.atoms, 'atom')}: {built.index}")


def _name_left_out(built: "Built") -> None:
    show_lines(finding_lines(built.problems), err=True)
    show_lines((f"Left out {a.id} ({a.path}): {a.message}" for a in built.left_out), err=True)
