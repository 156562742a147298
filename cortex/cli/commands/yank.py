"""Withdraw a release, so that no project updates to it."""

import click

from cortex.cli.options import complete_id, dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import print_json, show, show_lines
from cortex.documents.spelling import listed


@click.command("yank")
@click.argument("reference", metavar="ID@VERSION", shell_complete=complete_id)
@click.option(
    "-m", "--message", "--reason", "reason", metavar="TEXT", default="", help="Why, for its users."
)
@dry_run_option
@format_option()
def command(reference: str, reason: str, dry_run: bool, form: str) -> None:
    """Record that a release is withdrawn: drift warns of it, and update skips it.

    The release stays, so a project that pinned it can still restore it. Your files do not change.

    \b
    Example:
      cortex yank code-reviewer@2.0.0 -m "It gained Bash by mistake."
    """
    result = open_workspace().yank(reference, reason=reason, dry_run=dry_run)
    if form == "json":
        return print_json(result)
    name = f"{result.id}@{result.version}"
    if not result.plan:
        show(f"{name} was yanked already.")
    elif dry_run:
        show_lines(plan_lines(result.plan))
    else:
        show(f"Yanked {name}. Commit {result.path}.")
    if result.used_by:
        show(f"These releases use it: {listed(result.used_by, 10)}.")
    if result.latest:
        return show(f"The highest release that stands is {result.latest}.")
    return show(f"No other release of {result.id} stands.")
