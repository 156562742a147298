"""Find atoms by a description of the task."""

import shutil

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table
from cortex.jsonable import jsonable


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(min=1), default=5, show_default=True, help="The most to list."
)
@click.option("--wait-for-model", is_flag=True, help="Download the model first, if it is not here.")
@format_option()
def command(words: tuple[str, ...], limit: int, wait_for_model: bool, form: str) -> None:
    """Find the atoms that suit a task, by its words and by its meaning.

    The first search starts a download of the embedding model (23 MB), and uses keywords.

    \b
    Example:
      cortex search "find out why a query is slow"
    """
    workspace = open_workspace()
    method = workspace.search_method(wait=wait_for_model)
    hits = workspace.search(" ".join(words), limit=limit)
    if method.notice:
        notice(method.notice)
    if form == "json":
        return print_json({"results": hits, **jsonable(method)})
    if not hits:
        return notice("No atom matches.")
    room = max(30, shutil.get_terminal_size((120, 24)).columns - max(len(h.id) for h in hits) - 22)
    rows = [
        (
            f"{hit.score:.2f}",
            hit.id,
            hit.bloc_type or hit.type,
            one_line(
                ("" if hit.status == "active" else f"({hit.status}) ")
                + (hit.description or hit.label),
                room,
            ),
        )
        for hit in hits
    ]
    titles = [styled(title, "bold") for title in ("SCORE", "ID", "TYPE", "DESCRIPTION")]
    return show_lines(table([titles, *rows]))
