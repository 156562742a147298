"""Find what two catalogues made independently."""

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.render.divergence import show_signals, side_argument, signal_options


@click.command("pollinate")
@click.argument("a")
@click.argument("b", required=False)
@signal_options
@format_option()
def command(a: str, b: str | None, everything: bool, copies_only: bool, form: str) -> None:
    """Find the same or a similar atom on A and B that neither inherited, under any name or dialect.

    The sides are as for "cortex diverge". The advice promote_to_souche means: bring it into the
    souche, which is the shared catalogue.

    \b
    Example:
      cortex pollinate ../other-team
    """
    sides = side_argument(a), b and side_argument(b)
    show_signals(open_workspace().pollinate(*sides, all=everything, meaning=not copies_only), form)
