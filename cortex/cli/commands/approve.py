"""Record that this branch's gains of power are meant."""

import click

from cortex.cli.options import complete_id, dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import print_json, show, show_lines


@click.command("approve")
@click.argument("names", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
@click.option("-m", "--message", required=True, metavar="TEXT", help="Why these powers are needed.")
@click.option(
    "--base", metavar="REF", help="The branch to compare with [default: the default one]."
)
@dry_run_option
@format_option()
def command(
    names: tuple[str, ...], message: str, base: str | None, dry_run: bool, form: str
) -> None:
    """Approve what this branch gains over its base, so that "diff --fail-on privilege" passes.

    It covers the gains and unread changes of each ID or path, or all of them, and no further gain.
    Commit the record that it writes.

    \b
    Example:
      cortex approve code-reviewer -m "It has to run the tests."
    """
    result = open_workspace().approve(*names, message=message, base=base, dry_run=dry_run)
    if form == "json":
        return print_json(result)
    from cortex.cli.render.powers import section

    show_lines(section("To approve" if dry_run else "Approved", "green", result.powers))
    if dry_run:
        return show_lines(plan_lines(result.plan))
    return show(f"Wrote {result.path}. Commit it with the change.")
