"""Measure how far two catalogues have drifted apart."""

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.render.divergence import divergence_lines, divergence_markdown, side_argument
from cortex.cli.render.findings import finding_lines
from cortex.cli.terminal import notice, print_json, show_lines, show_text, working

_MOST_SHOWN = 25


@click.command("diverge")
@click.argument("a")
@click.argument("b", required=False)
@click.option(
    "--fail-above", type=click.FloatRange(0, 100), metavar="N", help="Exit 1 above this score."
)
@click.option("--all", "everything", is_flag=True, help="List every difference.")
@format_option("markdown")
def command(a: str, b: str | None, fail_above: float | None, everything: bool, form: str) -> None:
    """List what differs between A and B, and score it from 0 to 100.

    A side is a branch, tag, commit, snapshot, exported file, folder or git URL (URL#REF), and need
    not use Cortex. B is the working tree unless it is given. Nothing is checked out.

    \b
    Example:
      cortex diverge upstream/main --fail-above 30
    """
    with working("Comparing"):
        report = open_workspace().diverge(side_argument(a), b and side_argument(b))
    if report.notice:
        notice(report.notice)
    if form == "json":
        print_json(report)
    elif form == "markdown":
        show_text(divergence_markdown(report))
    else:
        show_lines(divergence_lines(report, None if everything else _MOST_SHOWN))
    show_lines(finding_lines(report.problems if form != "json" else ()), err=True)
    click.get_current_context().exit(int(fail_above is not None and report.score > fail_above))
