"""Predict how a task will go, and learn from how it went."""

import os
from pathlib import Path

import click

from cortex.cli.options import (
    dry_run_option,
    file_option,
    format_option,
    from_start,
    open_workspace,
    project_option,
)
from cortex.cli.render.findings import finding_lines
from cortex.cli.render.missions import (
    collected_lines,
    feedback_lines,
    preflight_lines,
    status_lines,
    suggestion_lines,
)
from cortex.cli.terminal import notice, print_json, show_lines

_NOTHING_WRITTEN = "This was a dry run: no record was written."


@click.group("learn")
def command() -> None:
    """Predict how a task will go, and learn from how it went.

    A mission's tasks do this by themselves. These commands are for any other work.

    \b
    Example:
      cortex learn preflight --file task.yml
      cortex learn feedback --file outcome.yml
    """


@command.command()
@file_option
@project_option
@dry_run_option
@format_option()
def preflight(submission: Path | bytes, project: str | None, dry_run: bool, form: str) -> None:
    """Open a task, and print the prediction and the advice for it.

    \b
    Example:
      echo 'task: {id: t1, goal: Upgrade the database}' | cortex learn preflight --file -
    """
    result = open_workspace().learning.preflight(submission, project=project, dry_run=dry_run)
    if form == "json":
        print_json(result)
    else:
        show_lines(preflight_lines(result))
    if dry_run:
        notice(_NOTHING_WRITTEN)


@command.command()
@file_option
@project_option
@dry_run_option
@format_option()
def feedback(submission: Path | bytes, project: str | None, dry_run: bool, form: str) -> None:
    """Close a task with its outcome and the evidence for it.

    \b
    Example:
      cortex learn feedback --file outcome.yml
    """
    result = open_workspace().learning.feedback(submission, project=project, dry_run=dry_run)
    if form == "json":
        print_json(result)
    else:
        show_lines(feedback_lines(result))
    if dry_run:
        notice(_NOTHING_WRITTEN)


@command.command()
@project_option
@format_option()
def status(project: str | None, form: str) -> None:
    """Show how each strategy has fared, and the newest failures.

    \b
    Example:
      cortex learn status
    """
    from cortex.workspace.door_access import DoorAccess

    result = (workspace := open_workspace()).learning.status(project=project)
    show_lines(finding_lines(DoorAccess(workspace).learning_problems(project)), err=True)
    if form == "json":
        print_json(result)
    else:
        show_lines(status_lines(result))


@command.command()
@click.argument("identifier", metavar="[BLOC]", required=False)
@click.option("--apply", is_flag=True, help="Make the edits in the working tree, for review.")
@format_option()
def suggest(identifier: str | None, apply: bool, form: str) -> None:
    """Offer the lessons that keep coming back for a bloc, as an edit to it.

    \b
    Example:
      cortex learn suggest upgrade-in-place --apply
    """
    found = (workspace := open_workspace()).learning.suggest(identifier)
    made = [
        workspace.propose(each.id, each.text, old=each.old, content_hash=each.content_hash)
        for each in (found if apply else ())
    ]
    if form == "json":
        return print_json({"suggestions": found, "proposals": made})
    if not found:
        return notice("No bloc has a recurring lesson that it does not state.")
    show_lines(suggestion_lines(found))
    return notice('See "cortex diff", then commit.' if apply else "To make the edits, add --apply.")


@command.command()
@click.argument("source", metavar="URL_OR_PATH")
@project_option
@dry_run_option
@format_option()
def collect(source: str, project: str | None, dry_run: bool, form: str) -> None:
    """Add a consumer's outcomes to the track records of this catalogue's blocs.

    Run it in the catalogue. It takes the outcomes and lessons that the consumer has committed for
    the blocs that it installed from here. Goals, files and evidence stay there.

    \b
    Example:
      cortex learn collect ../storefront
    """
    where = from_start(source).resolve() if os.path.exists(from_start(source)) else source
    result = open_workspace().learning.collect(where, project=project, dry_run=dry_run)
    if form == "json":
        print_json(result)
    else:
        show_lines(collected_lines(result))
    if dry_run:
        notice(_NOTHING_WRITTEN)
