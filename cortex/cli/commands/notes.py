"""Show the notes about some files."""

import click

from cortex.cli.note_options import limit_option, reads
from cortex.cli.options import from_start, open_workspace
from cortex.cli.render.notes import excerpt_lines, name_unreadable
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, styled
from cortex.memory.freshness import NOTES_A_FILE


@click.command("notes")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@limit_option(NOTES_A_FILE)
@reads
def command(paths: tuple[str, ...], limit: int, project: str | None, form: str) -> None:
    """Show the notes about each PATH, or about a folder above it.

    Risks come first, then the nearest. A note is linked to a path with "--file" when it is
    stored, and follows the renames that git knows of.

    \b
    Example:
      cortex notes src/db/client.py
    """
    places = {path: from_start(path) for path in paths}
    found = (workspace := open_workspace()).memory.about(
        *places.values(), limit=limit, project=project
    )
    name_unreadable(workspace, project)
    by_path = {path: found[str(place)] for path, place in places.items()}
    if form == "json":
        return print_json(by_path)
    for path, views in by_path.items():
        if not views:
            notice(f"No note is about {one_line(path)}.")
            continue
        show(styled(one_line(path), "bold"))
        show_lines(line for view in views for line in excerpt_lines(view, "  "))
        if left := views[0].not_shown:
            show(styled(f"  and {left:,} more (all: --limit {limit + left})", "dim"))
    return None
