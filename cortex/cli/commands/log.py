"""Show the changelog."""

from typing import TYPE_CHECKING

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.render.changes import level_text
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table
from cortex.documents.spelling import listed
from cortex.releases.levels import Rule

if TYPE_CHECKING:
    from cortex.workspace.changelog import LogEntry


@click.command("log")
@click.argument("identifier", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option("--since", metavar="WHEN", help="A date such as 2027-01-31, or an age such as 30d.")
@click.option("--all", "everything", is_flag=True, help="Go back to the beginning.")
@click.option(
    "--scope",
    type=click.Choice(["catalogue", "workspace", "memory"], case_sensitive=False),
    help="Only releases, only installs and missions, or only notes.",
)
@click.option("--project", metavar="ID", help="Only what happened in this project.")
@format_option()
def command(identifier: str | None, everything: bool, form: str, **options: str | None) -> None:
    """Show what happened to ID, or to everything, newest first.

    It goes back 365 days for the catalogue's releases and for memory, and 90 days for the
    workspace: its installs and missions.

    \b
    Example:
      cortex log code-reviewer --all
    """
    entries = open_workspace().log(identifier, all=everything, **options)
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
            one_line(_change(entry), 300),
        )
        for entry in entries
    ]
    # Notes have no versions, so a log of notes alone has no use for those columns.
    used = [n for n in range(len(titles)) if any(row[n] for row in rows)]
    lines = [[styled(title, "bold") for title in titles], *rows]
    return show_lines(table([[line[n] for n in used] for line in lines]))


def _change(entry: "LogEntry") -> str:
    if entry.summary is not None:
        return entry.summary + (f" ({entry.actor})" if entry.actor else "")
    names = entry.changed_fields or dict.fromkeys(reason.rule for reason in entry.reasons)
    approvals = [f"approved: {r.message}" for r in entry.reasons if r.rule == Rule.APPROVED]
    return "; ".join([*approvals, *([listed(names, 4)] if entry.action == "UPDATE" else [])])
