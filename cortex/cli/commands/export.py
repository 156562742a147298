"""Write the catalogue as a Claude plugin marketplace."""

import click

from cortex.cli.options import (
    allow_loss_option,
    dry_run_option,
    format_option,
    from_start,
    open_workspace,
)
from cortex.cli.render.atoms import loss_lines, step_lines, warning_lines
from cortex.cli.terminal import print_json, show, show_lines, working
from cortex.documents.spelling import counted, listed

_MOST_LOSSES = 20


@click.command("export")
@click.option("--marketplace", "folder", required=True, metavar="DIR", help="Where to write it.")
@click.option("--name", metavar="NAME", help="Its name [default: the workspace folder's].")
@click.option("--owner", metavar="NAME", help="Who maintains it [default: its name].")
@allow_loss_option
@dry_run_option
@format_option()
def command(
    folder: str, name: str | None, owner: str | None, allow_loss: bool, dry_run: bool, form: str
) -> None:
    """Write the latest releases as plugins that Claude Code can install.

    A plugin of the catalogue stays whole, and each other atom becomes a plugin with what it uses.

    \b
    Example:
      cortex export --marketplace build/marketplace
    """
    with working("Exporting"):
        result = open_workspace().export_marketplace(
            from_start(folder), name=name, owner=owner, allow_loss=allow_loss, dry_run=dry_run
        )
    if form == "json":
        print_json(result)
        return
    losses = sorted(result.losses, key=lambda loss: not loss.restriction)
    show_lines(loss_lines(losses[:_MOST_LOSSES]))
    if len(losses) > _MOST_LOSSES:
        show(f"… and {len(losses) - _MOST_LOSSES} more: --format json lists them all.")
    if result.unreleased:
        warning = f"unreleased work is not exported: {listed(result.unreleased)}"
        show_lines(warning_lines([warning]), err=True)
    if dry_run:
        show_lines(step_lines(result.plan, dry_run))
    else:
        show(f'Exported {counted(len(result.plugins), "plugin")} as "{result.name}".')
        from cortex.install.marketplace import LAYOUT

        show(LAYOUT.advice.format(from_start(folder).resolve()))
