"""Check every file, reference and record."""

import click

from cortex.cli.options import format_option, from_start, open_workspace
from cortex.cli.render.findings import finding_lines, tally
from cortex.cli.terminal import print_json, show, show_lines
from cortex.documents.spelling import counted


@click.command("validate")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@format_option()
def command(paths: tuple[str, ...], strict: bool, form: str) -> None:
    """Check the catalogue, and report on each PATH, or on all of it. Exits 1 on errors.

    \b
    Example:
      cortex validate --strict agents/
    """
    result = open_workspace().validate(*map(from_start, paths))
    if form == "json":
        print_json(result)
    else:
        show_lines(finding_lines(result.problems))
        show(f"{counted(result.atoms, 'atom')}: {tally(result.problems)}")
    click.get_current_context().exit(0 if result.passes(strict) else 1)
