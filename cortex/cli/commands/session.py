"""Start a session with a brief, and end it with a summary."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.note_options import reads
from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.render.notes import excerpt_lines, print_stored
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, styled, table

if TYPE_CHECKING:
    from cortex.notes.sessions import Brief


@click.group("session")
def command() -> None:
    """Start a session with a brief, and end it with a summary for the next one.

    Wherever a session's ID is asked for, its agent's name will do.

    \b
    Example:
      cortex session start builder
      cortex session end builder --summary "Moved retries; next: the toggle"
    """


@command.command()
@click.argument("agent_id", metavar="[AGENT]", required=False)
@click.option("--branch", metavar="NAME", help="The branch that the work is on.")
@reads
def start(form: str, **options: Any) -> None:
    """Open a session, and show its brief.

    The brief has the agent's identity, the last summaries, the open blockers, and the project's
    conventions and decisions.

    \b
    Example:
      cortex session start builder --branch feat/retry
    """
    started = open_workspace().sessions.start(**options)
    if form == "json":
        return print_json(started)
    return show_lines([f"Started {started.id}", *_brief_lines(started.brief)])


@command.command()
@click.argument("identifier", metavar="ID")
@format_option()
def heartbeat(identifier: str, form: str) -> None:
    """Keep a session from timing out.

    \b
    Example:
      cortex session heartbeat builder
    """
    session = open_workspace().sessions.heartbeat(identifier)
    return print_json(session) if form == "json" else show(f"{session.id} is open")


@command.command()
@click.argument("identifier", metavar="ID")
@click.option("--summary", help="What was done, and what is next. It is saved as memory.")
@dry_run_option
@format_option()
def end(identifier: str, summary: str | None, dry_run: bool, form: str) -> None:
    """Close a session, and save its summary.

    \b
    Example:
      cortex session end builder --summary "Moved retries; next: the toggle"
    """
    ended = open_workspace().sessions.end(identifier, summary, dry_run=dry_run)
    if form == "json":
        return print_json(ended)
    if ended.summary:
        print_stored(ended.summary, form, dry_run)
    return show(f"{'Would end' if dry_run else 'Ended'} {ended.id}")


@command.command("list")
@format_option()
def list_sessions(form: str) -> None:
    """List this clone's sessions of the last week.

    \b
    Example:
      cortex session list
    """
    sessions = open_workspace().sessions.list()
    if form == "json":
        return print_json({"sessions": sessions})
    if not sessions:
        return notice("There is no session.")
    titles = [styled(title, "bold") for title in ("ID", "STARTED (UTC)", "AGENT", "STATE")]
    rows = [
        (s.id, f"{s.started_at:%Y-%m-%d %H:%M}", one_line(s.agent_id or ""), s.ending or "open")
        for s in sessions
    ]
    return show_lines(table([titles, *rows]))


def _brief_lines(brief: "Brief") -> Iterator[str]:
    parts = {
        "Identity": brief.identity,
        "Last summaries": brief.summaries,
        f"Open blockers ({brief.open_blockers})": brief.blockers,
        "Conventions": brief.conventions,
        "Decisions": brief.decisions,
    }
    for title, views in parts.items():
        if views:
            yield from ("", styled(title, "bold"))
            yield from (line for view in views for line in excerpt_lines(view, "  "))
