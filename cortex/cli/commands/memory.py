"""Store and recall what agents have done and learned."""

from typing import TYPE_CHECKING, Any

import click

from cortex.cli import note_options as shared
from cortex.cli.options import (
    format_option,
    from_start,
    open_workspace,
    project_option,
    standard_input,
)
from cortex.cli.render import notes as render
from cortex.cli.render.findings import finding_lines, plan_lines
from cortex.cli.terminal import notice, print_json, show_lines, table, working
from cortex.limits import IMPORT

if TYPE_CHECKING:
    from cortex.notes.writes import Recorded

_TIERS = "IDENTITY_CORE, ACTIVE_CONTEXT, LONG_TERM or ARCHIVE"

_FILTERS = (
    click.option("--kind", help="Only this kind, such as decision or blocker."),
    click.option("--tier", help=f"Only this tier: {_TIERS}."),
    shared.agent_option("Only this agent's."),
    click.option("--session", "--session-id", "session_id", metavar="ID", help="Only its notes."),
)


@click.group("memory")
def command() -> None:
    """Store and recall what agents have done and learned. Each note is a Markdown file in git.

    \b
    Example:
      cortex memory store "Moved retries into the client; next: the dashboard toggle"
      cortex memory search "where do we retry?"
    """


@command.command()
@shared.text_argument
@click.option("--kind", help="The kind of note. The default is plain memory.")
@click.option("--title", help="One line that says what it is about.")
@click.option("--tier", help=f"{_TIERS}. The default is LONG_TERM.")
@shared.agent_option("Who writes it.")
@click.option("--session", "--session-id", "session_id", metavar="ID", help="Its session.")
@click.option("--branch", metavar="NAME", help="The branch that it is about.")
@shared.tags_option("A word to filter by.")
@shared.files_option
@shared.pairs_option("--field", "fields", "One of the kind's own fields, or any other.")
@shared.pairs_option("--meta", "metadata", "An entry of its metadata.")
@shared.supersedes_option
@shared.writes
def store(text: str, form: str, **options: Any) -> None:
    """Store TEXT as a note. With "-", the text is read from standard input.

    An agent's kinds are decision, error, pattern, feedback, blocker and need. A project's are
    project-decision, risk, convention, reserve (an issue left for later) and contradiction.
    There are also praxis (an operational note), checkpoint and resilience.

    \b
    Example:
      cortex memory store "Staging is down" --kind blocker --field workaround="Use the mock"
    """
    render.print_stored(open_workspace().memory.store(text, **options), form, options["dry_run"])


@command.command()
@shared.query_argument
@shared.choosing(10, *_FILTERS, click.option("--branch", metavar="NAME", help="Favour its notes."))
def search(form: str, **options: Any) -> None:
    """Find notes by their words and their meaning.

    \b
    Example:
      cortex memory search "retry work" --branch feat/retry
    """
    render.print_results(open_workspace().memory.search(**options), form)


@command.command("list")
@shared.choosing(None, *_FILTERS, click.option("--branch", metavar="NAME", help="Only its notes."))
def list_notes(form: str, **options: Any) -> None:
    """List notes, newest first.

    \b
    Example:
      cortex memory list --kind blocker
    """
    render.print_results(open_workspace().memory.list(**options), form)


@command.command("show")
@click.argument("identifier", metavar="ID")
@shared.reads
def show_note(identifier: str, project: str | None, form: str) -> None:
    """Show a note with its salience and associations.

    \b
    Example:
      cortex memory show staging-is-down-3fa9c2d1e0
    """
    view = open_workspace().memory.show(identifier, project=project)
    return print_json(view) if form == "json" else show_lines(render.note_lines(view))


@command.command()
@click.argument("identifier", metavar="ID")
@shared.records
def delete(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """Delete a note. If it was committed, it stays in git history; if not, nothing is left.

    \b
    Example:
      cortex memory delete staging-is-down-3fa9c2d1e0
    """
    return open_workspace().memory.delete(identifier, **options), f"Deleted {identifier}"


@command.command()
@click.argument("identifier", metavar="ID")
@shared.records
def claim(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """Say that a note matters, so that it fades more slowly.

    \b
    Example:
      cortex memory claim staging-is-down-3fa9c2d1e0 --agent builder
    """
    result = open_workspace().memory.claim(identifier, **options)
    now = f"; its salience is now {result.note.salience:.2f}" if result.note else ""
    return result, f"Claimed {identifier}{now}"


@command.command()
@shared.reads
def stale(project: str | None, form: str) -> None:
    """List the notes whose files have changed or gone since they were written.

    \b
    Example:
      cortex memory stale
    """
    notes = open_workspace().memory.stale(project=project)
    if form == "json":
        return print_json({"results": notes})
    if not notes:
        return notice("No note is stale.")
    is_mixed = len({note.project for note in notes}) > 1
    show_lines(table([(*render.stale_row(n), *[n.project] * is_mixed) for n in notes]))
    return notice(
        'Keep one with "cortex memory confirm ID", or end it with "cortex memory retire ID".'
    )


@command.command()
@click.argument("identifier", metavar="ID")
@shared.files_option
@shared.records
def confirm(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """Say that a note still holds, for its files as they are now.

    With "--file", it is about those files instead. A confirmation also counts as a claim.

    \b
    Example:
      cortex memory confirm sqlite-is-busy-3fa9c2d1e0 --file src/db/pool.py
    """
    result = open_workspace().memory.confirm(identifier, **options)
    files = ", ".join(result.event.details.get("files", ()))
    return result, f"Confirmed {identifier}{files and f' for {files}'}"


@command.command()
@click.argument("identifier", metavar="ID")
@click.option("--reason", help="Why it no longer holds.")
@shared.records
def retire(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """Say that a note or a lesson no longer holds.

    It leaves file notes, briefs and preflights. A search still finds it, with a warning.

    \b
    Example:
      cortex memory retire sqlite-is-busy-3fa9c2d1e0 --reason "We moved to Postgres"
    """
    return open_workspace().memory.retire(identifier, **options), f"Retired {identifier}"


@command.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--type",
    default="THEMATIC",
    show_default=True,
    help="TEMPORAL, CAUSAL, THEMATIC, EMOTIONAL or PERSON.",
)
@click.option("--strength", default=0.5, show_default=True, help="From 0 to 1; 0 undoes the link.")
@shared.records
def associate(a: str, b: str, **options: Any) -> tuple["Recorded", str]:
    """Link two notes, so that finding one brings the other.

    \b
    Example:
      cortex memory associate outage-91c0 disk-full-07be --type CAUSAL --strength 0.9
    """
    result = open_workspace().memory.associate(a, b, **options)
    link = f"{result.event.details['type']} {options['strength']:g}"
    return result, f"Associated {a} with {b}: {link}"


@command.command()
@click.argument("identifier", metavar="ID")
@click.argument("tier")
@click.option("--reason", required=True, help="Why it belongs there.")
@shared.records
def reclassify(identifier: str, **options: Any) -> tuple["Recorded", str]:
    """Move a note to another tier.

    TIER is IDENTITY_CORE, ACTIVE_CONTEXT, LONG_TERM or ARCHIVE, which searches leave out.

    \b
    Example:
      cortex memory reclassify staging-is-down-3fa9c2d1e0 ARCHIVE --reason "It is back"
    """
    result = open_workspace().memory.reclassify(identifier, **options)
    return result, f"Moved {identifier} to {result.event.details['tier']}"


@command.command()
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@click.option("--depth", type=click.IntRange(min=1), default=3, help="The most steps to take.")
@shared.limit_option(20)
@shared.reads
def walk(identifiers: tuple[str, ...], form: str, **options: Any) -> None:
    """Follow associations further than a search does.

    \b
    Example:
      cortex memory walk outage-91c0 --depth 2
    """
    reached = open_workspace().memory.walk(*identifiers, **options)
    render.print_results(reached, form, "No association leads anywhere from there.")


@command.command()
@click.option("--scope", default="all", help="Only one list: stale, recent, weak or duplicates.")
@click.option("--days", default=7.0, help="How far back is recent. The default is 7.")
@shared.limit_option(10)
@shared.reads
def reflect(form: str, **options: Any) -> None:
    """List the notes that may need tending. It changes nothing.

    They are the stale, the recent, the weakly linked and the near-duplicates.

    \b
    Example:
      cortex memory reflect --scope duplicates
    """
    result = (workspace := open_workspace()).memory.reflect(**options)
    render.name_unreadable(workspace, options["project"])
    return print_json(result) if form == "json" else show_lines(render.reflection_lines(result))


@command.command()
@shared.writes
def sweep(form: str, **options: Any) -> None:
    """Promote and demote notes by their salience.

    The result is this clone's view. It changes no tracked file, and hides no note.

    \b
    Example:
      cortex memory sweep
    """
    result = (workspace := open_workspace()).memory.sweep(**options)
    render.name_unreadable(workspace, options["project"])
    return print_json(result) if form == "json" else show_lines(render.sweep_lines(result))


@command.command("import")
@click.argument("file")
@shared.writes
def import_notes(file: str, form: str, **options: Any) -> None:
    """Store every note of a JSON Lines file, or none.

    Each line has "content", and optionally "id", "agentId", "sessionId", "createdAt" or any other
    field of a note. With "-", the lines are read from standard input.

    \b
    Example:
      cortex memory import notes.jsonl --project shop
    """
    source = standard_input(IMPORT) if file == "-" else from_start(file)
    with working("Importing notes"):
        result = open_workspace().memory.import_notes(source, **options)
    if form == "json":
        return print_json(result)
    show_lines(finding_lines(result.problems), err=True)
    return show_lines(
        plan_lines(result.plan) if options["dry_run"] else [render.imported_line(result)]
    )


@command.command()
@shared.destination
@project_option
@format_option(default="jsonl")
def export(file: str | None, output: str | None, project: str | None, form: str) -> None:
    """Write every note and its events as JSON Lines.

    They go to FILE, or to standard output, where "--format json" makes them one array.

    \b
    Example:
      cortex memory export > notes.jsonl
    """
    from cortex.notes.exchange import write_lines

    entries = open_workspace().memory.export(project=project)
    render.deliver(entries, write_lines, output or file, form)
