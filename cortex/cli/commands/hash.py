"""Print content hashes."""

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.terminal import print_json, show_lines


@click.command("hash")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
@format_option()
def command(ids: tuple[str, ...], form: str) -> None:
    """Print the content hash of each ID, or of every atom.

    \b
    Example:
      cortex hash code-reviewer
    """
    hashes = open_workspace().hash(*ids)
    if form == "json":
        print_json(hashes)
    else:
        show_lines(f"{digest}  {identifier}" for identifier, digest in hashes.items())
