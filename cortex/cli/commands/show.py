"""Show one atom, as it is or as it was released."""

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.render.atoms import atom_lines
from cortex.cli.terminal import print_json, show_lines


@click.command("show")
@click.argument("reference", metavar="ID[@VERSION]", shell_complete=complete_id)
@format_option()
def command(reference: str, form: str) -> None:
    """Show an atom's fields, what it may do, what uses it, and its text.

    \b
    Example:
      cortex show code-reviewer@1.0.0
    """
    atom = open_workspace().show(reference)
    if form == "json":
        print_json(atom)
    else:
        show_lines(atom_lines(atom))
