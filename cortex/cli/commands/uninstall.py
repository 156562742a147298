"""Remove a pin, and the files that only it uses."""

import click

from cortex.cli import pin_options
from cortex.cli.options import dry_run_option, format_option, open_workspace, project_option
from cortex.cli.render.instances import pin_name, step_lines
from cortex.cli.terminal import print_json, show, show_lines


@click.command("uninstall")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@pin_options.target_option("Remove it for this host alone.")
@pin_options.discard_edits_option
@project_option
@dry_run_option
@format_option()
def command(
    ids: tuple[str, ...],
    target: str | None,
    discard_edits: bool,
    project: str | None,
    dry_run: bool,
    form: str,
) -> None:
    """Remove pins, with the files that they wrote and no other pin uses.

    A file that you have edited stays, and is yours from then on.

    \b
    Example:
      cortex uninstall code-reviewer --target cursor
    """
    result = open_workspace().uninstall(
        *ids, target=target, project=project, discard_edits=discard_edits, dry_run=dry_run
    )
    if form == "json":
        print_json(result)
        return
    show_lines(f"{pin_name(each.id, each.target)}  {each.version}" for each in result.instances)
    show_lines(step_lines(result.plan, dry_run))
    show_lines(f"  kept {path}, which you have edited" for path in result.kept)
    if not dry_run:
        show("Uninstalled. Commit the result.")
