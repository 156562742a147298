"""Show the changelog."""

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.render.changes import level_text
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table
from cortex.documents.spelling import listed


@click.command("log")
@click.argument("identifier", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option("--since", metavar="WHEN", help="A date such as 2027-01-31, or an age such as 30d.")
@click.option("--all", "everything", is_flag=True, help="Go back to the beginning.")
@format_option()
def command(identifier: str | None, since: str | None, everything: bool, form: str) -> None:
    """Show the releases of ID, or of every atom, newest first. It goes back 365 days.

    \b
    Example:
      cortex log code-reviewer --all
    """
    entries = open_workspace().log(identifier, since=since, all=everything)
    if form == "json":
        return print_json(entries)
    if not entries:
        return notice("Nothing in that time." + ("" if everything else ' Try "--all".'))
    titles = ("TIME (UTC)", "ID", "ACTION", "VERSION", "BUMP", "HASH", "CHANGED")
    rows = [
        (
            f"{entry.time:%Y-%m-%d %H:%M}",
            entry.id,
            entry.action,
            entry.version or "",
            level_text(entry.bump) if entry.bump else "",
            (entry.hash or "").removeprefix("sha256:")[:12],
            one_line(
                listed(entry.changed_fields or dict.fromkeys(r.rule for r in entry.reasons), 4)
            )
            if entry.action == "UPDATE"
            else "",
        )
        for entry in entries
    ]
    return show_lines(table([[styled(title, "bold") for title in titles], *rows]))
