"""Adopt the files that are here, and change none of them."""

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines, tally
from cortex.cli.terminal import print_json, show, show_lines, table
from cortex.documents.spelling import counted, listed


@click.command("init")
@click.option("--starter", is_flag=True, help="Also copy the starter catalogue into catalogue/.")
@dry_run_option
@format_option()
def command(starter: bool, dry_run: bool, form: str) -> None:
    """Write cortex.yml, and say which instruction files there are. No existing file changes.

    \b
    Example:
      cortex init --starter
    """
    result = open_workspace().init(starter=starter, dry_run=dry_run)
    if form == "json":
        return print_json(result)
    if dry_run:
        show_lines(plan_lines(result.plan))
    elif result.plan:
        show(f"Wrote {listed((step.path for step in result.plan), 1)}.")
    if result.kept:
        show(f"Kept {listed(result.kept, 3)}, which you already have.")
    if not result.atoms and not result.problems:
        return show('Found no instruction files. Try "cortex init --starter", or "cortex new".')
    show(f"Found {counted(result.atoms, 'atom')}, with {tally(result.problems)}:")
    show_lines(table([(f"{n:>5}", dialect) for dialect, n in result.dialects.items()]))
    first = '"cortex validate" lists the problems, and ' if result.problems else ""
    return show(f'Next: {first}"cortex bump" gives each atom its first version.')
