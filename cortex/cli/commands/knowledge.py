"""Store and find what the whole team should know."""

from typing import TYPE_CHECKING, Any

import click

from cortex.cli import note_options as shared
from cortex.cli.options import open_workspace
from cortex.cli.render import notes as render

if TYPE_CHECKING:
    from cortex.notes.writes import Recorded

_CATEGORIES = "risk, lesson, error_fix, pattern, decision or general"
_HALL_TYPES = "fact, event, discovery, preference, advice or general"

_FILTERS = (
    click.option("--category", help=f"Only this category: {_CATEGORIES}."),
    click.option("--hall-type", help=f"Only this sort of statement: {_HALL_TYPES}."),
    click.option("--as-of", metavar="DATE", help="Only what was valid on this date."),
    shared.agent_option("Only what this agent wrote."),
)


@click.group("knowledge")
def command() -> None:
    """Store and find what the whole team should know: fixes, patterns, decisions and risks.

    \b
    Example:
      cortex knowledge store "Set busy_timeout." --title "SQLite is busy" --file src/db.py
      cortex knowledge search "database is locked"
    """


@command.command()
@shared.text_argument
@click.option("--title", help="One line that says what it is about. The default is the first.")
@click.option("--category", help=f"{_CATEGORIES}.")
@click.option("--hall-type", help=f"What sort of statement it is: {_HALL_TYPES}.")
@shared.tags_option("A word to filter by.")
@shared.files_option
@click.option("--valid-from", metavar="DATE", help="When it became true. The default is now.")
@shared.supersedes_option
@shared.agent_option("Who writes it.")
@shared.writes
def store(text: str, form: str, **options: Any) -> None:
    """Store TEXT for the team. With "-", the text is read from standard input.

    \b
    Example:
      cortex knowledge store "Cause: … Fix: …" --title "SQLite is busy" --category error_fix
    """
    stored = open_workspace().knowledge.store(text, **options)
    render.print_stored(stored, form, options["dry_run"])


@command.command()
@shared.query_argument
@shared.choosing(5, *_FILTERS)
def search(form: str, **options: Any) -> None:
    """Find knowledge, and the lessons of finished tasks, by words and by meaning.

    \b
    Example:
      cortex knowledge search "request time-out" --as-of 2027-01-31
    """
    render.print_results(open_workspace().knowledge.search(**options), form)


@command.command("list")
@shared.choosing(None, *_FILTERS)
def list_notes(form: str, **options: Any) -> None:
    """List knowledge, newest first.

    \b
    Example:
      cortex knowledge list --category risk
    """
    render.print_results(open_workspace().knowledge.list(**options), form)


@command.command()
@click.argument("identifier", metavar="ID")
@click.option("--superseded-by", "--by", metavar="ID", help="The note that replaces it.")
@click.option("--valid-until", "--until", metavar="DATE", help="When it stopped being true.")
@click.option("--reason", help="Why it no longer holds.")
@shared.records
def deprecate(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """End a note's validity. It is still found, with a warning.

    Unless a date is given, it ends where its successor's begins, or else now.

    \b
    Example:
      cortex knowledge deprecate time-out-is-30s-91c0 --by time-out-is-10s-07be
    """
    result = open_workspace().knowledge.deprecate(identifier, **options)
    return result, f"Deprecated {identifier}, as of {result.event.details['validUntil'][:10]}"


@command.command()
@shared.destination
@shared.reads
def export(file: str | None, output: str | None, project: str | None, form: str) -> None:
    """Write the knowledge as a JSON array, to FILE or to standard output.

    \b
    Example:
      cortex knowledge export knowledge.json
    """
    from cortex.notes.exchange import write_array

    entries = open_workspace().knowledge.export(project=project)
    render.deliver(entries, write_array, output or file, form)
