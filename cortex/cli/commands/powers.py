"""Say what the agents may do, and where that is granted."""

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.terminal import print_json, show_lines


@click.command("powers")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
@format_option()
def command(ids: tuple[str, ...], form: str) -> None:
    """List what the agents of this repository may do today, by kind.

    It reads the atoms, their scripts, and each host's settings, hooks and servers. With IDs, it
    lists only those atoms and what they use.

    \b
    Example:
      cortex powers code-reviewer
    """
    result = open_workspace().powers(*ids)
    if form == "json":
        print_json(result)
    else:
        from cortex.cli.render.powers import held_lines

        show_lines(held_lines(result))
