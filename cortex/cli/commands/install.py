"""Pin a release and write its files for a host, or restore every pin."""

from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import (
    allow_loss_option,
    complete_id,
    open_workspace,
    source_from_root,
    target_option,
    writing_options,
)
from cortex.cli.render.atoms import loss_lines, pin_name, step_lines, warning_lines
from cortex.cli.terminal import print_json, show, show_lines, working
from cortex.documents.spelling import counted

if TYPE_CHECKING:
    from cortex.install.installer import Installation


@click.command("install")
@click.argument("references", nargs=-1, metavar="[ID[@VERSION]]...", shell_complete=complete_id)
@target_option("The host to write for. A governance pack needs none.")
@click.option(
    "--from",
    "source",
    metavar="URL_OR_PATH[#REF]",
    help="The catalogue to install from [default: this workspace's own].",
)
@allow_loss_option
@writing_options
def command(references: tuple[str, ...], source: str | None, form: str, **options: Any) -> None:
    """Pin a release with all that it uses, and write the files that the host loads.

    With no ID, write again whatever is missing of the pins that there are.

    \b
    Example:
      cortex install code-reviewer --target claude --from https://example.com/team/agents.git
    """
    if not references and (options["target"] or source):
        raise click.UsageError("--target and --from need an ID to install.")
    workspace = open_workspace()
    where = None if source is None else source_from_root(source, workspace.root)
    with working("Installing"):
        result = workspace.install(*references, source=where, **options)
    if form == "json":
        print_json(result)
    else:
        _show_result(result, is_restore=not references, dry_run=options["dry_run"])


def _show_result(result: "Installation", is_restore: bool, dry_run: bool) -> None:
    show_lines(f"{pin_name(each.id, each.target)}  {each.version}" for each in result.instances)
    show_lines(step_lines(result.plan, dry_run))
    show_lines(f"  merged your edits into {path}" for path in result.merged)
    show_lines(f"  kept your edits in {path}" for path in result.kept)
    if not is_restore:
        show_lines(loss_lines(loss for each in result.instances for loss in each.losses))
    show_lines(warning_lines(result.warnings), err=True)
    if not result.instances:
        show("There are no pins to restore. Add one: cortex install ID --target HOST --from URL")
    elif not result.plan:
        show("Nothing to write.")
    elif not dry_run:
        restored = f"Restored {counted(len(result.plan), 'file')}."
        show(restored if is_restore else "Installed. Commit the result.")
