"""Connect an agent's host to this workspace."""

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import notice, print_json, show, show_lines
from cortex.hosts.registry import HOSTS
from cortex.storage.plan import Write


@click.command("setup")
@click.argument(
    "host",
    type=click.Choice([name for name, host in HOSTS.items() if host.setup], case_sensitive=False),
)
@click.option("--gate", is_flag=True, help="Refuse edits until both searches have run.")
@click.option("--undo", is_flag=True, help="Take out what setup added.")
@dry_run_option
@format_option()
def command(host: str, gate: bool, undo: bool, dry_run: bool, form: str) -> None:
    """Give a host the MCP server, the brief and the enforced rules, keeping what its files hold.

    Claude Code also gets the commands /cs and /ce, which start and end a session.

    \b
    Example:
      cortex setup claude --gate
      cortex setup claude --undo
    """
    done = open_workspace().setup(host, gate=gate, undo=undo, dry_run=dry_run)
    if form == "json":
        return print_json(done)
    if not done.plan:
        show("There is nothing to undo." if undo else "It is already set up.")
    elif dry_run:
        show_lines(plan_lines(done.plan))
    else:
        show_lines(f"{'Wrote' if isinstance(s, Write) else 'Deleted'} {s.path}" for s in done.plan)
        show_lines([setup.next_step] if not undo and (setup := HOSTS[host].setup) else [])
    for line in done.notices:
        notice(line)
    return None
