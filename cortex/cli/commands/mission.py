"""Run missions: contracts, work orders and tasks that are signed on evidence."""

from pathlib import Path

import click

from cortex.cli.options import (
    F,
    dry_run_option,
    file_option,
    format_option,
    open_workspace,
    project_option,
)
from cortex.cli.render import missions as render
from cortex.cli.render.findings import finding_lines, plan_lines
from cortex.cli.terminal import notice, print_json, show_lines
from cortex.missions.moves import MissionChange


def _actor_option(function: F) -> F:
    about = "Who you are in the mission's casting. It is declared, not authenticated."
    return click.option("--as", "actor", required=True, metavar="ACTOR", help=about)(function)


def _write_options(function: F) -> F:
    return project_option(dry_run_option(format_option()(function)))


def _print(change: MissionChange, dry_run: bool, form: str) -> None:
    if form == "json":
        print_json(change)
    else:
        show_lines(plan_lines(change.plan) if dry_run else render.change_lines(change))


@click.group("mission")
def command() -> None:
    """Run missions: contracts, work orders and tasks that are signed on evidence.

    A contract holds ODMs (ordres de mission, or work orders), and an ODM holds tasks. An ID names
    any of the three; write MISSION/ID where two missions use the same one.

    \b
    Example:
      cortex mission create --file mission.yml
      cortex mission next --as lead
    """


@command.command()
@file_option
@_write_options
def create(submission: Path | bytes, project: str | None, dry_run: bool, form: str) -> None:
    """Write a document for the contract, each ODM and each task.

    \b
    Example:
      cortex mission create --file mission.yml
    """
    missions = open_workspace().missions
    _print(missions.create(submission, project=project, dry_run=dry_run), dry_run, form)


@command.command()
@click.argument("reference", metavar="ID")
@click.argument("status")
@_actor_option
@click.option("--reason", default="", help="Why. Completing an ODM with one waives failed tasks.")
@_write_options
def move(
    reference: str,
    status: str,
    actor: str,
    reason: str,
    project: str | None,
    dry_run: bool,
    form: str,
) -> None:
    """Move a contract, an ODM or a task to a status.

    Starting a task prints its preflight: what earlier attempts predict and advise.

    \b
    Example:
      cortex mission move add-index REWORK --as lead --reason "Still slow"
    """
    change = open_workspace().missions.move(
        reference, status, actor=actor, reason=reason, project=project, dry_run=dry_run
    )
    _print(change, dry_run, form)


@command.command()
@click.argument("reference", metavar="TASK")
@file_option
@_actor_option
@_write_options
def report(
    reference: str,
    submission: Path | bytes,
    actor: str,
    project: str | None,
    dry_run: bool,
    form: str,
) -> None:
    """File a CR (completion report): the assignee's, or the QA agent's.

    \b
    Example:
      cortex mission report add-index --file review.yml --as tester
    """
    change = open_workspace().missions.report(
        reference, submission, actor=actor, project=project, dry_run=dry_run
    )
    _print(change, dry_run, form)


@command.command()
@click.argument("reference", metavar="TASK")
@_actor_option
@click.option("--reason", required=True, help="Why the mission can do without it.")
@_write_options
def waive(
    reference: str, actor: str, reason: str, project: str | None, dry_run: bool, form: str
) -> None:
    """Go on without a failed task, as the leader.

    \b
    Example:
      cortex mission waive add-index --as lead --reason "The cache made it needless"
    """
    change = open_workspace().missions.waive(
        reference, actor=actor, reason=reason, project=project, dry_run=dry_run
    )
    _print(change, dry_run, form)


@command.command()
@click.argument("reference", metavar="ID")
@project_option
@format_option()
def show(reference: str, project: str | None, form: str) -> None:
    """Show a status, the legal moves, the audit trail and the PM's interventions.

    \b
    Example:
      cortex mission show quick-search/add-index
    """
    view = open_workspace().missions.show(reference, project=project)
    if form == "json":
        return print_json(view)
    show_lines(render.subject_lines(view))
    return show_lines(finding_lines(view.problems), err=True)


@command.command("list")
@project_option
@format_option()
def list_(project: str | None, form: str) -> None:
    """List the missions, with how many of their tasks are signed.

    \b
    Example:
      cortex mission list
    """
    missions = open_workspace().missions.list(project=project)
    if form == "json":
        return print_json(missions)
    show_lines(render.list_lines(missions))
    return show_lines(render.notices(missions), err=True)


@command.command()
@click.argument("mission", required=False)
@project_option
@format_option()
def board(mission: str | None, project: str | None, form: str) -> None:
    """Show every ODM and task with its status, and what it waits for.

    \b
    Example:
      cortex mission board quick-search
    """
    result = open_workspace().missions.board(mission=mission, project=project)
    if form == "json":
        return print_json(result)
    show_lines(render.board_lines(result))
    return show_lines(render.notices(result.missions), err=True)


@command.command("next")
@_actor_option
@project_option
@format_option()
def next_(actor: str, project: str | None, form: str) -> None:
    """List what an actor can do now, the most urgent (P0) first.

    \b
    Example:
      cortex mission next --as dev
    """
    missions = open_workspace().missions
    jobs = missions.next(actor, project=project)
    # A mission with a problem offers no work, which must not pass for having none.
    problems = (problem for each in missions.list(project=project) for problem in each.problems)
    show_lines(finding_lines(problems), err=True)
    if form == "json":
        print_json(jobs)
    elif jobs:
        show_lines(render.job_lines(jobs))
    else:
        notice(f'There is nothing for "{actor}" to do now. See "cortex mission board".')
