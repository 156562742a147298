"""Check every file, reference and record."""

import click

from cortex.cli.options import dry_run_option, format_option, from_start, open_workspace
from cortex.cli.render.findings import (
    annotation_lines,
    finding_lines,
    grouped_lines,
    plan_lines,
    sarif_log,
    tally,
)
from cortex.cli.terminal import one_line, print_json, show, show_lines, show_text
from cortex.documents.spelling import counted
from cortex.problems import Refusal
from cortex.workspace.door_access import DoorAccess


@click.command("validate")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--strict", is_flag=True, help="Also report matters of taste, and fail on warnings.")
@click.option("--all", "each", is_flag=True, help="List every repeat of a finding.")
@click.option("--staged", is_flag=True, help="Check the files as git's index has them.")
@click.option("--since", metavar="REF", help="Report only the problems that REF did not have.")
@click.option("--fix", is_flag=True, help="Repair what has one safe repair, such as quoting.")
@dry_run_option
@format_option("github", "sarif")
def command(
    paths: tuple[str, ...],
    strict: bool,
    each: bool,
    staged: bool,
    since: str | None,
    fix: bool,
    dry_run: bool,
    form: str,
) -> None:
    """Check the catalogue, and report on each PATH, or on all of it. Exits 1 on errors.

    \b
    Example:
      cortex validate --strict agents/
      cortex validate --staged --since HEAD
      cortex validate --since origin/main --format github
    """
    if fix and staged:
        raise click.UsageError("--fix repairs the files on disk, so it cannot go with --staged.")
    workspace = open_workspace()
    try:
        result = workspace.validate(
            *map(from_start, paths), staged=staged, since=since, fix=fix, dry_run=dry_run
        )
    except Refusal as refusal:
        # The step after this one expects its report, even if the settings are what is broken.
        if form not in ("github", "sarif") or refusal.finding is None:
            raise
        from cortex.workspace.validation import Validation

        result = Validation(0, (refusal.finding,), prefix=DoorAccess(workspace).prefix)
    result = result.strictly() if strict else result
    summary = f"{counted(result.atoms, 'atom')}: {tally(result.problems)}"
    if result.known:
        summary += f", besides {result.known:,} that {since} had"
    if result.fixed:
        summary += f" ({len(result.fixed):,} {'to fix' if dry_run else 'fixed'})"
    for change in result.settings if form in ("text", "github") else ():
        place = f"{change.path}:{change.line}"
        show(one_line(f"{place} changed, but the settings of {since} judge this: {change.message}"))
    if form == "json":
        print_json(result)
    elif form == "sarif":
        print_json(sarif_log(result.problems, result.prefix))
    elif form == "github":
        lines = [*annotation_lines(result.problems, result.prefix), summary]
        show_text("\n".join(lines), is_for_runner=True)
    else:
        done = (f"Fixed {f.code} at {one_line(f.path)}:{f.line}" for f in result.fixed)
        show_lines(plan_lines(result.plan) if dry_run else done)
        show_lines((finding_lines if each else grouped_lines)(result.problems))
        show(summary)
    click.get_current_context().exit(0 if result.passes(strict) else 1)
