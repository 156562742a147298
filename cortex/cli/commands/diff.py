"""Show what changed, how much it matters, and why."""

from collections import Counter

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.render.changes import change_lines
from cortex.cli.render.findings import finding_lines
from cortex.cli.terminal import print_json, show, show_lines
from cortex.documents.spelling import counted


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@format_option()
def command(old: str | None, new: str | None, form: str) -> None:
    """Compare the working tree with the last releases.

    With OLD, compare that commit with the working tree; with OLD and NEW, or OLD...NEW, compare
    two commits as git does. They may be from before Cortex was adopted.

    \b
    Example:
      cortex diff main...HEAD
    """
    result = open_workspace().diff(old, new)
    if form == "json":
        return print_json(result)
    show_lines(change_lines(result.changes, words=True))
    show_lines(finding_lines(result.problems), err=True)
    if not result.changes:
        return show(
            "No changes in the files that can be read." if result.problems else "No changes."
        )
    levels = Counter(change.level for change in result.changes)
    summary = ", ".join(f"{number} {level}" for level, number in levels.items())
    return show(f"{counted(len(result.changes), 'change')}: {summary}")
