"""Say where a released atom's file is, or move it."""

import click

from cortex.cli.options import (
    complete_id,
    dry_run_option,
    format_option,
    from_start,
    open_workspace,
)
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import print_json, show, show_lines


@click.command("mv")
@click.argument("identifier", metavar="ID", shell_complete=complete_id)
@click.argument("path", type=click.Path())
@dry_run_option
@format_option()
def command(identifier: str, path: str, dry_run: bool, form: str) -> None:
    """Record that the released atom ID is the file at PATH. If there is none, move it there.

    Cortex follows most moves by itself. This settles those that it cannot, such as a file that was
    moved, renamed and edited at once.

    \b
    Example:
      cortex mv reviewer agents/quality/critic.md
    """
    result = open_workspace().mv(identifier, from_start(path), dry_run=dry_run)
    if form == "json":
        print_json(result)
    elif dry_run:
        show_lines(plan_lines(result.plan))
    else:
        show(f"{result.id} is at {result.to}")
