"""List the atoms with their versions."""

import shutil

import click

from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table
from cortex.codes import english


@click.command("list")
@click.option("--type", "kind", metavar="TYPE", help="An atom type, or a bloc type such as skill.")
@click.option("--famille", "--family", metavar="NAME", help="A famille (family) or a sub-family.")
@click.option("--tag", multiple=True, metavar="TAG", help="Repeat it to require several tags.")
@click.option("--status", metavar="STATUS", help="draft, active or deprecated.")
@click.option("--profile", metavar="ID", shell_complete=complete_id, help="What this profile uses.")
@click.option("--installed", is_flag=True, help="With installed atoms, even beside releases.")
@format_option()
def command(
    kind: str | None,
    famille: str | None,
    tag: tuple[str, ...],
    status: str | None,
    profile: str | None,
    installed: bool,
    form: str,
) -> None:
    """List the atoms that pass every filter.

    \b
    Example:
      cortex list --type skill --tag testing
    """
    atoms = open_workspace().list(
        type=kind, famille=famille, tag=tag, status=status, profile=profile, installed=installed
    )
    if form == "json":
        return print_json(atoms)
    if not atoms:
        return notice("No atom matches.")
    room = max(30, shutil.get_terminal_size((120, 24)).columns - max(len(a.id) for a in atoms) - 34)
    rows = [
        (
            atom.id,
            english(atom.bloc_type or atom.type),
            (atom.version_semver or "-") + (styled("*", "yellow") if atom.unreleased else ""),
            one_line(
                ("" if atom.status == "active" else f"({atom.status}) ")
                + ("(installed) " if atom.installed_from else "")
                + (atom.description or atom.label),
                room,
            ),
        )
        for atom in atoms
    ]
    titles = [styled(title, "bold") for title in ("ID", "TYPE", "VERSION", "DESCRIPTION")]
    show_lines(table([titles, *rows]))
    if any(atom.unreleased for atom in atoms):
        notice('* has changes that are not released: see "cortex diff".')
    return None
