"""Install atoms from any repository for a host, or restore every pin."""

import contextlib
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import (
    allow_loss_option,
    complete_id,
    open_workspace,
    source_from_root,
    start_folder,
    target_option,
    writing_options,
)
from cortex.cli.render import atoms
from cortex.cli.render.powers import section
from cortex.cli.terminal import one_line, print_json, show, show_lines, styled, table, working
from cortex.documents.spelling import counted

if TYPE_CHECKING:
    from cortex.install.installer import Arrival, Installation, Offered

_MOST_LINES = 40


@click.command("install")
@click.argument("references", nargs=-1, metavar="[ID[@VERSION]]...", shell_complete=complete_id)
@click.option(
    "--from",
    "source",
    metavar="SOURCE[#REF]",
    help="A git URL, OWNER/REPO, a browser's link or a path [default: this workspace].",
)
@click.option("--all", is_flag=True, help="Take all that the source has on offer.")
@click.option(
    "--adopt", is_flag=True, help="Pin the hand-made copies that are here, and keep their edits."
)
@target_option("The host to write for [default: those that are in use here].")
@click.option("--into", metavar="DIR", help="Write skills into DIR, for any other host.")
@click.option("--as", "name", metavar="NAME", help="Install one atom under another name.")
@click.option("--allow-commands", is_flag=True, help="Take hooks and local servers too.")
@allow_loss_option
@writing_options
def command(
    references: tuple[str, ...], source: str | None, into: str | None, form: str, **options: Any
) -> None:
    """Pin atoms with all that they use, and write the files that the hosts load.

    With --from and no ID, list what is on offer. With neither, write again whatever is missing
    of the pins that there are.

    \b
    Example:
      cortex install --from acme/skills
      cortex install code-reviewer --from acme/skills --target claude --target codex
    """
    is_asked = bool(references or options["all"] or options["adopt"])
    clashing = into or any(options[key] for key in ("name", "user", "discard_edits"))
    if options["adopt"] and (clashing or not source):
        raise click.UsageError(
            "--adopt needs --from, and takes none of --into, --as, --user and --discard-edits."
        )
    if references and options["all"]:
        raise click.UsageError("Give IDs or --all, not both.")
    if not is_asked and not source and (options["target"] or into or options["name"]):
        raise click.UsageError("--target, --into and --as need an ID to install.")
    workspace = open_workspace()
    where = None if source is None else source_from_root(source, workspace.root)
    folder = into if into is None or into.startswith("~") else start_folder() / into
    with contextlib.ExitStack() as spinner:

        def confirm(arrival: "Arrival") -> bool:
            spinner.close()
            return _confirm(arrival, is_settled=options["allow_commands"] or options["dry_run"])

        spinner.enter_context(working("Installing" if is_asked else "Reading"))
        asking = None if form == "json" else confirm
        result = workspace.install(
            *references, source=where, into=folder, confirm=asking, **options
        )
    if form == "json":
        print_json(result)
    elif options["adopt"]:
        _show_adoption(result, options["dry_run"])
    elif source and not is_asked:
        _show_offer(result.offered)
    else:
        _show_result(result, not is_asked, options["dry_run"], options["user"])
    if references and any(each.code != "commands-not-allowed" for each in result.left_out):
        click.get_current_context().exit(1)


def _confirm(arrival: "Arrival", is_settled: bool) -> bool:
    powers = arrival.powers
    show_lines(section("What arrives", "bold", powers[:_MOST_LINES]))
    if len(powers) > _MOST_LINES:
        show(f"And {len(powers) - _MOST_LINES} more: --dry-run --format json lists them all.")
    if not arrival.commands:
        return False
    commands = (f"  {one_line(each)}" for each in arrival.commands)
    show_lines([styled("What a host would run unasked", "red"), *commands, ""])
    is_attended = sys.stdin.isatty() and sys.stdout.isatty()
    return is_attended and not is_settled and click.confirm("Install these too?")


def _show_offer(offered: Sequence["Offered"]) -> None:
    if not offered:
        return show("It has no skill, agent, command, rule, hook or server.")
    widest = max(len(each.id) for each in offered)
    room = max(30, shutil.get_terminal_size((120, 24)).columns - widest - 16)
    rows = [
        (
            each.id,
            each.kind or styled("faulty", "red"),
            one_line(each.fault or each.description, room),
        )
        for each in offered
    ]
    show_lines(table([[styled(title, "bold") for title in ("ID", "KIND", "DESCRIPTION")], *rows]))
    return show(
        f"{counted(len(rows), 'atom')}. To install, add their IDs to this command, or --all."
    )


def _show_adoption(result: "Installation", dry_run: bool) -> None:
    show_lines(atoms.pin_lines(result.instances))
    show_lines(atoms.step_lines(result.plan, dry_run))
    show_lines(f"  kept your edits in {path}" for path in result.kept)
    show_lines(atoms.loss_lines(dict.fromkeys(x for pin in result.instances for x in pin.losses)))
    show_lines(atoms.left_out_lines(result.left_out))
    show_lines(atoms.warning_lines(result.warnings), err=True)
    if not result.instances:
        show("Nothing was adopted." if result.left_out else "There is no copy left to adopt.")
    elif not dry_run:
        rest = f", and left out {len(result.left_out)}" if result.left_out else ""
        done = f"Adopted {counted(len(result.instances), 'copy', 'copies')}{rest}."
        show(f'{done} Commit the result. "cortex update" takes newer releases.')


def _show_result(result: "Installation", is_restore: bool, dry_run: bool, user: bool) -> None:
    show_lines(atoms.pin_lines(result.instances))
    show_lines(atoms.step_lines(result.plan, dry_run))
    show_lines(f"  merged your edits into {path}" for path in result.merged)
    show_lines(f"  kept your edits in {path}" for path in result.kept)
    losses = dict.fromkeys(loss for each in result.instances for loss in each.losses)
    if not is_restore:
        show_lines(atoms.loss_lines(losses))
    show_lines(atoms.left_out_lines(result.left_out))
    show_lines(atoms.warning_lines(result.warnings), err=True)
    if not is_restore and any(loss.field == "commands" for loss in losses):
        show("To take what was not allowed, run this again with --allow-commands.")
    if not result.instances:
        show("There are no pins to restore. See what a source offers: cortex install --from URL")
    elif not result.plan:
        show("Nothing to write.")
    elif is_restore and not dry_run:
        show(f"Restored {counted(len(result.plan), 'file')}.")
    elif not dry_run:
        rest = f", and left out {len(result.left_out)}" if result.left_out else ""
        done = f"Installed {counted(len(result.instances), 'pin')}{rest}."
        show(done if user else f"{done} Commit the result.")
