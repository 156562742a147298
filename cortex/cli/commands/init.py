"""Adopt the files that are here, and change none of them."""

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines, tally
from cortex.cli.terminal import notice, print_json, show, show_lines, table
from cortex.documents.spelling import counted, listed


@click.command("init")
@click.option("--starter", is_flag=True, help="Also copy the starter catalogue into catalogue/.")
@click.option(
    "--ci",
    type=click.Choice(["github", "gitlab"], case_sensitive=False),
    help="Also write jobs that check a pull request, bump after a merge and publish the site, and "
    "add the gate's files to CODEOWNERS.",
)
@click.option(
    "--cortex-url",
    metavar="URL[@REF]",
    help="The git URL that they install Cortex from [default: the one this Cortex came from].",
)
@click.option("--owner", metavar="@NAME", help="Their code owner, who may approve a gain of power.")
@dry_run_option
@format_option()
def command(starter: bool, ci: str | None, dry_run: bool, form: str, **options: str | None) -> None:
    """Write cortex.yml, and say which instruction files there are. None of them changes.

    \b
    Example:
      cortex init --starter --ci github
    """
    if not ci and any(value is not None for value in options.values()):
        raise click.UsageError("--cortex-url and --owner go with --ci.")
    result = open_workspace().init(starter=starter, ci=ci, dry_run=dry_run, **options)
    workflows = [s.path for s in result.plan if not s.path.startswith(("cortex.yml", "catalogue/"))]
    for text in result.notices if workflows else ():
        notice(text)
    if form == "json":
        return print_json(result)
    if dry_run:
        show_lines(plan_lines(result.plan))
    elif result.plan:
        others = [step.path for step in result.plan if step.path not in workflows]
        show_lines(f"Wrote {files}." for files in (listed(others, 1), *workflows) if files)
    if workflows and result.cortex_url:
        show(f"The workflows install Cortex from {result.cortex_url}")
    if result.kept:
        show(f"Kept {listed(result.kept, 4)}, which you already have.")
    for taken, given in result.renamed.items():
        show(f'The id "{taken}" is taken, so the starter\'s is "{given}".')
    if not result.atoms and not result.problems:
        return show('Found no instruction files. Try "cortex init --starter", or "cortex new".')
    show(f"Found {counted(result.atoms, 'atom')}, with {tally(result.problems)}:")
    show_lines(table([(f"{n:>5}", dialect) for dialect, n in result.dialects.items()]))
    first = '"cortex validate" lists the problems, and ' if result.problems else ""
    return show(f'Next: {first}"cortex bump" gives each new atom its first version.')
