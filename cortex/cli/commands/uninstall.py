"""Remove a pin, and the files that only it uses."""

from typing import Any

import click

from cortex.cli.options import open_workspace, target_option, writing_options
from cortex.cli.render.atoms import pin_lines, step_lines
from cortex.cli.terminal import print_json, show, show_lines


@click.command("uninstall")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@target_option("Remove it for this host alone.")
@writing_options
def command(ids: tuple[str, ...], form: str, **options: Any) -> None:
    """Remove pins, with the files that they wrote and no other pin uses.

    A file that you have edited stays, and is yours from then on.

    \b
    Example:
      cortex uninstall code-reviewer --target cursor
    """
    result = open_workspace().uninstall(*ids, **options)
    if form == "json":
        print_json(result)
        return
    show_lines(pin_lines(result.instances))
    show_lines(step_lines(result.plan, options["dry_run"]))
    show_lines(f"  kept {path}, which you have edited" for path in result.kept)
    if not options["dry_run"]:
        show("Uninstalled." + " Commit the result." * (not options["user"]))
