"""Move pins to newer releases, keeping local edits."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import allow_loss_option, open_workspace, target_option, writing_options
from cortex.cli.render import atoms
from cortex.cli.render.changes import level_text
from cortex.cli.terminal import print_json, show, show_lines, styled, working
from cortex.documents.spelling import counted

if TYPE_CHECKING:
    from cortex.install.update import Advance, Update


@click.command("update")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--major", is_flag=True, help="Take major changes too, with all that they gain.")
@target_option("Update only the pins for this host.")
@allow_loss_option
@writing_options
def command(ids: tuple[str, ...], form: str, **options: Any) -> None:
    """Take the patch and minor changes of these pins, or of all.

    A change that is major, gains a power or is unread is shown with its reasons, and is taken
    only with --major. Your edits to the installed files are merged; if they conflict, nothing
    changes.

    \b
    Example:
      cortex update code-reviewer --major
    """
    with working("Looking for newer releases"):
        result = open_workspace().update(*ids, **options)
    if form == "json":
        print_json(result)
        return
    show_lines(line for each in result.updated for line in _advance_lines(each))
    show_lines(atoms.step_lines(result.plan, options["dry_run"]))
    show_lines(f"  merged your edits into {path}" for path in result.merged)
    show_lines(atoms.loss_lines(result.losses))
    held = styled("  held back", "bold")
    show_lines(line for each in result.held for line in _advance_lines(each, held))
    show_lines(atoms.left_out_lines(result.left_out))
    show_lines(atoms.warning_lines(result.warnings), err=True)
    show(_summary(result, options["dry_run"], options["user"]))


def _advance_lines(advance: "Advance", note: str = "") -> Iterator[str]:
    name = atoms.pin_name(advance.id, advance.target)
    yield f"{name}  {advance.from_} → {advance.to}  {level_text(advance.level)}{note}"
    yield from atoms.reason_lines(advance.reasons)


def _summary(result: "Update", dry_run: bool, user: bool) -> str:
    pins = counted(len(result.updated), "pin")
    done = (
        f"{pins} to update." if dry_run else f"Updated {pins}." + " Commit the result." * (not user)
    )
    summary = done if result.updated else "Nothing was updated."
    if result.held:
        ids = " ".join(dict.fromkeys(each.id for each in result.held))
        summary += f" To take what was held back: cortex update {ids} --major" + " --user" * user
    return summary
