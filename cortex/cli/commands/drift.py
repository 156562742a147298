"""Say how the installed pins differ from their catalogue, and from the disk."""

import click

from cortex.cli.options import format_option, open_workspace, project_option, user_option
from cortex.cli.render.atoms import drift_lines
from cortex.cli.terminal import print_json, show, show_lines, working
from cortex.documents.spelling import counted

_ADVICE = {
    "outdated": '"cortex update" takes newer releases.',
    "edited": '"cortex install" restores missing files; --discard-edits, edited ones too.',
    "removed": '"cortex uninstall ID" removes a pin.',
}


@click.command("drift")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--check", is_flag=True, help="Exit 1 unless every pin is current.")
@click.option("--offline", is_flag=True, help="Check the files alone, and ask no catalogue.")
@user_option
@project_option
@format_option()
def command(
    ids: tuple[str, ...], check: bool, offline: bool, user: bool, project: str | None, form: str
) -> None:
    """Report each pin as current, outdated, edited, both, or removed from its catalogue.

    \b
    Example:
      cortex drift --check
    """
    with working("Comparing the pins"):
        result = open_workspace().drift(*ids, project=project, offline=offline, user=user)
    states = [each.state.value for each in result.instances]
    if form == "json":
        print_json(result)
    elif not states:
        show("There are no pins. Add one: cortex install ID --target HOST --from URL")
    else:
        show_lines(drift_lines(result.instances))
        scope = " The catalogues were not asked." if offline else ""
        show(f"{states.count('current')} of {counted(len(states), 'pin')} current.{scope}")
        cases = {*states, *(("outdated", "edited") if "both" in states else ())}
        show_lines(advice for case, advice in _ADVICE.items() if case in cases)
    click.get_current_context().exit(1 if check and not result.is_current else 0)
