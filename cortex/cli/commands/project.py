"""Create, list, pause, resume and archive projects."""

from typing import TYPE_CHECKING

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace, project_option
from cortex.cli.render.atoms import drift_lines
from cortex.cli.terminal import one_line, print_json, show, show_lines, show_text, styled, table
from cortex.jsonable import jsonable

if TYPE_CHECKING:
    from cortex.catalogue.projects import Project

_MOVES = {
    "pause": "Stop a project from taking writes for a while.",
    "resume": "Let a paused or archived project take writes again.",
    "archive": "Close a project. Its files stay, and it takes no writes.",
}


@click.group("project")
def command() -> None:
    """Manage projects. Each has its own pins, missions and notes.

    \b
    Example:
      cortex project create storefront --label "The shop"
    """


@command.command("create")
@click.argument("id")
@click.option("--label", default="", metavar="TEXT", help="The name that people see.")
@click.option("--description", default="", metavar="TEXT", help="What the project is.")
@dry_run_option
@format_option()
def create(id: str, label: str, description: str, dry_run: bool, form: str) -> None:
    """Create an active project.

    \b
    Example:
      cortex project create storefront --label "The shop"
    """
    projects = open_workspace().projects
    project = projects.create(id, label=label, description=description, dry_run=dry_run)
    _report(project, form, f"{'Would write' if dry_run else 'Created'} {project.path}")


@command.command("list")
@format_option()
def list_projects(form: str) -> None:
    """List the projects with their statuses.

    \b
    Example:
      cortex project list --format json
    """
    projects = open_workspace().projects.list()
    if form == "json":
        print_json(projects)
    elif projects:
        show_lines(table([(styled(p.id, "bold"), p.status, one_line(p.label)) for p in projects]))
    else:
        show('There are no projects. The first write creates "default".')


@command.command("show")
@click.argument("id", required=False)
@project_option
@format_option()
def show_project(id: str | None, project: str | None, form: str) -> None:
    """Show a project and its pins. No catalogue is asked: "cortex drift" does that.

    \b
    Example:
      cortex project show storefront
    """
    workspace = open_workspace()
    found = workspace.projects.show(id or project)
    pins = workspace.drift(project=found.id, offline=True).instances
    if form == "json":
        print_json({**jsonable(found), "instances": pins})
        return
    show(f"{styled(found.id, 'bold')}  {found.status}  {one_line(found.label)}")
    if found.description:
        show_text(found.description)
    if found.governance:
        show(f"Governance: {', '.join(found.governance)}")
    show_lines(drift_lines(pins) if pins else ["It has no pins."])


def _add_move(name: str, about: str) -> None:
    @command.command(name, help=f"{about}\n\n\b\nExample:\n  cortex project {name} storefront")
    @click.argument("id", required=False)
    @project_option
    @dry_run_option
    @format_option()
    def move(id: str | None, project: str | None, dry_run: bool, form: str) -> None:
        moved = getattr(open_workspace().projects, name)(id or project, dry_run=dry_run)
        _report(moved, form, f"{moved.id} {'would be' if dry_run else 'is'} {moved.status}.")


def _report(project: "Project", form: str, text: str) -> None:
    if form == "json":
        print_json(project)
    else:
        show(text)


for _name, _about in _MOVES.items():
    _add_move(_name, _about)
