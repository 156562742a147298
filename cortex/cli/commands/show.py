"""Show one atom, as it is, as it was released, or as an agent receives it."""

import sys

import click

from cortex.cli.options import HOSTS, complete_id, format_option, open_workspace, project_option
from cortex.cli.render.atoms import atom_lines, loss_lines
from cortex.cli.terminal import notice, print_json, show_lines, show_text
from cortex.documents.spelling import listed
from cortex.secrets import redact


@click.command("show")
@click.argument("reference", metavar="ID[@VERSION]", shell_complete=complete_id)
@click.option("--as", "host", type=HOSTS, help="Print what an agent on this host receives.")
@project_option
@format_option()
def command(reference: str, host: str | None, project: str | None, form: str) -> None:
    """Show an atom's fields, what it may do, what uses it, and its text.

    With --as, print the file that an install would write, with the project's governance.

    \b
    Example:
      cortex show code-reviewer@1.0.0
      cortex show code-reviewer --as copilot
    """
    if host is not None:
        _show_delivery(reference, host, project, form)
    elif form == "json":
        print_json(open_workspace().show(reference))
    else:
        show_lines(atom_lines(open_workspace().show(reference)))


def _show_delivery(reference: str, host: str, project: str | None, form: str) -> None:
    delivery = open_workspace().show_as(reference, host, project=project)
    if form == "json":
        print_json(delivery)
        return
    if sys.stdout.isatty():
        show_text(delivery.text.removesuffix("\n"))
    else:
        # A file or a pipe gets the very bytes. Only a terminal needs hidden characters marked.
        click.echo(redact(delivery.text).encode(errors="replace"), nl=False)
    paths = list(dict.fromkeys(file.path for file in delivery.files))
    if len(paths) != 1:
        notice(f"An install writes {listed(paths, 10) or 'no file for it'}.")
    show_lines(loss_lines(delivery.losses), err=True)
