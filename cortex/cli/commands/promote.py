"""Bring an atom from another catalogue into this one."""

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.render.divergence import side_argument
from cortex.cli.render.findings import finding_lines, plan_lines
from cortex.cli.terminal import print_json, show, show_lines, table

_ACTIONS = {"kept": "kept ours", "same": "the same already"}


@click.command("promote")
@click.argument("identifier", metavar="ID")
@click.option("--from", "source", required=True, metavar="SIDE", help='As for "cortex diverge".')
@click.option("--theirs", is_flag=True, help="Replace our ID, and what it needs if that conflicts.")
@dry_run_option
@format_option()
def command(identifier: str, source: str, theirs: bool, dry_run: bool, form: str) -> None:
    """Copy ID and what it needs into the working tree, merging where both sides changed it.

    A file with no sourceDocId gets one that says where it came from. Nothing is committed.

    \b
    Example:
      cortex promote review-a-diff --from upstream/main
    """
    result = open_workspace().promote(
        identifier, side_argument(source), theirs=theirs, dry_run=dry_run
    )
    if form == "json":
        return print_json(result)
    show_lines(table([(a.id, _ACTIONS.get(a.action, a.action), a.path) for a in result.atoms]))
    show_lines(finding_lines(result.problems), err=True)
    if dry_run:
        return show_lines(plan_lines(result.plan))
    return show('See "cortex diff", then commit.' if result.plan else "Nothing to bring.")
