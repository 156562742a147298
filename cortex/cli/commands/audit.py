"""Say which version of each atom runs in which repositories, and which copies were widened."""

import sys

import click

from cortex.cli.options import (
    complete_id,
    format_option,
    open_workspace,
    standard_input,
    start_folder,
)
from cortex.cli.terminal import print_json, progress_bar, show_lines, show_text
from cortex.limits import IMPORT


@click.command("audit")
@click.argument("sources", nargs=-1, metavar="SOURCE...", type=click.Path(readable=False))
@click.option(
    "--atom",
    multiple=True,
    metavar="ID",
    shell_complete=complete_id,
    help="Keep only this atom, under whatever name it was copied.",
)
@click.option(
    "--power",
    multiple=True,
    metavar="KIND",
    help="Keep only the atoms with such a power: shell, network, hook, server, mcp and so on.",
)
@click.option(
    "--check",
    is_flag=True,
    help="Exit 1 on a yanked release, a copy that gained a power, or a repository not read.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    default=8,
    show_default=True,
    help="How many repositories to fetch at a time.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="The time limit for each repository.",
)
@format_option("csv", "cyclonedx")
def command(
    sources: tuple[str, ...],
    atom: tuple[str, ...],
    power: tuple[str, ...],
    check: bool,
    jobs: int,
    timeout: float,
    form: str,
) -> None:
    """Find the atoms of other repositories, and trace each to a release of this workspace.

    A SOURCE is a git URL, OWNER/REPO or a folder, with #REF for another branch. It may also be a
    file that lists them, or - for a list on standard input. Nothing in them is run or changed.

    \b
    Example:
      gh repo list acme --limit 1000 | cortex audit - --atom deploy
    """
    if not sources and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("Name the repositories, or a file that lists them.")
    named = [standard_input(IMPORT) if each == "-" else each for each in sources or ["-"]]
    if not sources and not named[0].strip():
        raise click.UsageError("Name the repositories, or a file that lists them.")
    kinds = [kind.lower() for kind in power]
    with progress_bar() as progress:
        result = open_workspace().audit(
            *named,
            atom=atom,
            power=kinds,
            jobs=jobs,
            timeout=timeout,
            start=start_folder(),
            progress=progress,
        )
    from cortex.cli.render import audit as render

    if form == "text":
        show_lines(render.audit_lines(result, kinds, is_filtered=bool(atom or power)))
    elif form == "csv":
        show_text(render.as_csv(result))
    else:
        print_json(result if form == "json" else render.as_cyclonedx(result))
    click.get_current_context().exit(1 if check and not result.passes else 0)
