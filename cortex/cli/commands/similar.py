"""Find the atoms that are copies or rewordings of one another."""

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.render.divergence import show_signals, signal_options


@click.command("similar")
@click.argument("identifier", metavar="[ID]", required=False, shell_complete=complete_id)
@signal_options
@format_option()
def command(identifier: str | None, everything: bool, copies_only: bool, form: str) -> None:
    """Find the atoms of this catalogue that are like ID, or like one another.

    \b
    Example:
      cortex similar code-reviewer --all
    """
    show_signals(
        open_workspace().similar(identifier, all=everything, meaning=not copies_only), form
    )
