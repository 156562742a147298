"""Raise the level of an atom's next release, or explain it."""

import click

from cortex.cli.options import complete_id, dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import print_json, show, show_lines


@click.command("change")
@click.argument("identifier", metavar="ID", shell_complete=complete_id)
@click.option(
    "--level",
    type=click.Choice(["patch", "minor", "major"], case_sensitive=False),
    help="The lowest level that the release may have. It never lowers what the rules find.",
)
@click.option("-m", "--message", metavar="TEXT", default="", help="What its users should know.")
@dry_run_option
@format_option()
def command(identifier: str, level: str | None, message: str, dry_run: bool, form: str) -> None:
    """Write a change file for ID. Commit it with your edit.

    The review comment shows it, and the next bump moves it into the release record.

    \b
    Example:
      cortex change code-reviewer --level major -m "Its report is now JSON."
    """
    if not level and not message.strip():
        raise click.UsageError("Give --level, -m or both.")
    result = open_workspace().change(identifier, level=level, message=message, dry_run=dry_run)
    if form == "json":
        print_json(result)
    elif dry_run:
        show_lines(plan_lines(result.plan))
    else:
        show(f"Wrote {result.path}. Commit it: the next bump consumes it.")
