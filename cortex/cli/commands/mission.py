"""Run missions: contracts, work orders and tasks that are signed on evidence."""

from pathlib import Path
from typing import Any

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
from cortex.cli.render.mission_summary import summary_lines, summary_markdown
from cortex.cli.terminal import notice, print_json, show_lines, show_text, working
from cortex.missions.checks import TIME_LIMIT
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
        show_lines(finding_lines(change.problems), err=True)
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
@click.option("--reason", default="", help="Why. On COMPLETED, it waives what is still lacking.")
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
@click.argument("reference", metavar="ID")
@_actor_option
@_write_options
def dispatch(reference: str, actor: str, project: str | None, dry_run: bool, form: str) -> None:
    """Make all of the leader's moves that ready the work.

    A draft is submitted. Once the PM has validated it, the contract and its ODMs are started and
    their tasks made READY. For an ODM or a task, only what that one needs is moved.

    \b
    Example:
      cortex mission dispatch quick-search --as lead
    """
    done = open_workspace().missions.dispatch(
        reference, actor=actor, project=project, dry_run=dry_run
    )
    if form == "json":
        return print_json(done)
    show_lines(finding_lines(done.problems), err=True)
    return show_lines([*render.dispatch_lines(done), *plan_lines(done.plan if dry_run else ())])


@command.command()
@click.argument("reference", metavar="TASK")
@click.option("--as", "actor", default="cortex", metavar="ACTOR", help="Who runs them.")
@click.option(
    "--timeout",
    default=TIME_LIMIT,
    metavar="SECONDS",
    show_default=True,
    help="The limit for each.",
)
@_write_options
def check(reference: str, form: str, **options: Any) -> None:
    """Run the checks of a task's criteria, and file the results as evidence.

    Each is a shell command that the PM validated with the contract, and runs with your rights.
    "--dry-run" only shows them. It exits with 1 if one fails.

    \b
    Example:
      cortex mission check add-index --timeout 60
    """
    with working("Running the checks"):
        run = open_workspace().missions.check(reference, **options)
    if form == "json":
        print_json(run)
    else:
        show_lines(render.check_lines(run))
    click.get_current_context().exit(1 if run.passed is False else 0)


@command.command()
@click.argument("mission")
@_actor_option
@click.option("--keep", metavar="TASK", multiple=True, help="Let this task's signature stand.")
@click.option("--reason", default="", help="Why it is settled so.")
@_write_options
def reconcile(mission: str, form: str, **options: Any) -> None:
    """Settle what merged branches disagree on, as the leader.

    It adds one record and deletes none. A task whose signature no longer holds goes to REWORK.

    \b
    Example:
      cortex mission reconcile quick-search --as lead --keep add-index
    """
    done = open_workspace().missions.reconcile(mission, **options)
    if form == "json":
        return print_json(done)
    plan = done.plan if options["dry_run"] else ()
    return show_lines([*render.reconciliation_lines(done), *plan_lines(plan)])


@command.command()
@click.argument("reference", metavar="ID")
@project_option
@format_option("markdown")
def summary(reference: str, project: str | None, form: str) -> None:
    """Give a mission's final report: what was promised, delivered, proven and waived.

    \b
    Example:
      cortex mission summary quick-search --format markdown
    """
    report = open_workspace().missions.summary(reference, project=project)
    if form == "json":
        return print_json(report)
    show_lines(finding_lines(report.problems), err=True)
    if form == "markdown":
        return show_text(summary_markdown(report))
    return show_lines(summary_lines(report))


@command.command()
@click.argument("reference", metavar="ID")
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

    On an ODM or a contract it is the leader's closing report, which accounts for what was promised.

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
    """Show a status, the proof so far, the legal moves and the audit trail.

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
