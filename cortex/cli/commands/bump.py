"""Release the atoms that changed."""

import click

from cortex.cli.options import complete_id, dry_run_option, format_option, open_workspace
from cortex.cli.render.changes import change_lines
from cortex.cli.render.findings import finding_lines, plan_lines
from cortex.cli.terminal import one_line, print_json, show, show_lines, styled, working
from cortex.documents.spelling import counted
from cortex.versions.bump import Bump

_MOST_FIRST_RELEASES = 40


@click.command("bump")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
@click.option(
    "--level",
    type=click.Choice(["patch", "minor", "major"], case_sensitive=False),
    help="Raise the changes to at least this level.",
)
@click.option(
    "--base",
    metavar="REF",
    help="Replace the records that REF lacks [default: the merge base with the default branch].",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if anything is unreleased.")
@dry_run_option
@format_option()
def command(
    ids: tuple[str, ...], level: str | None, base: str | None, check: bool, dry_run: bool, form: str
) -> None:
    """Write a release record for each atom that differs from its last one.

    With IDs, release only those and what they use. It consumes their change files, and keeps a
    plugin's manifests and marketplace entry in step. Commit the result.

    \b
    Example:
      cortex bump code-reviewer --level major
    """
    with working("Working out the releases"):
        result = open_workspace().bump(*ids, level=level, base=base, dry_run=check or dry_run)
    if form == "json":
        print_json(result)
    else:
        _show_result(result)
        if dry_run:
            show_lines(plan_lines(result.plan))
        show(_summary(result, written=not (check or dry_run)))
    click.get_current_context().exit(1 if check and not result.up_to_date else 0)


def _show_result(result: Bump) -> None:
    firsts = sum(change.from_ is None for change in result.changes)
    many = firsts > _MOST_FIRST_RELEASES
    show_lines(change_lines([c for c in result.changes if c.from_ or not many], words=False))
    if many:
        show(f'{counted(firsts, "first release")}: "cortex list" shows each version.')
    show_lines(
        f"{styled(move.id, 'bold')}  moved from {move.from_} to {move.to}" for move in result.moves
    )
    show_lines(f"{each}  withdrawn: the base does not have it" for each in result.withdrawn)
    show_lines(
        f"{each.id}  {styled('left out', 'yellow')}  {each.path}: {one_line(each.message)}"
        for each in result.left_out
    )
    show_lines(finding_lines(result.problems), err=True)


def _summary(result: Bump, written: bool) -> str:
    left = f" {counted(len(result.left_out), 'atom')} left out." if result.left_out else ""
    if not result.plan:
        return f"Nothing to release.{left}"
    if not written:
        return f'{counted(len(result.changes), "atom")} to release.{left} Run "cortex bump".'
    return f"Released {counted(len(result.changes), 'atom')}.{left} Commit the result."
