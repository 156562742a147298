"""Answer one event of an agent's hook."""

import gc
import os
import sys
from functools import partial
from pathlib import Path

import click

from cortex.cli.options import format_option, project_option
from cortex.cli.terminal import notice, print_json
from cortex.hosts import WITH_HOOKS


# A shared settings file may name an option of a later version, and the rules must still hold.
@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("host", type=click.Choice(WITH_HOOKS))
@click.option("--rules-only", is_flag=True, help="Apply the rules, with no brief, notes or gate.")
@click.option("--run", metavar="COMMAND", help="Answer by a hook that is written for another host.")
@click.option("--matcher", default="", metavar="TOOLS", help="The tools that --run is for.")
@project_option
@format_option()
@click.pass_context
def command(
    ctx: click.Context,
    host: str,
    rules_only: bool,
    run: str | None,
    matcher: str,
    project: str | None,
    form: str,
) -> None:
    """Answer one event of a host's hook, read as JSON from standard input.

    It gives the brief and the notes about a file, and denies a call that breaks a rule or the
    gate. The answer is JSON, or nothing. "cortex setup HOST" has the host run it.

    \b
    Example:
      cortex hook claude < event.json
    """
    from cortex.agent_hook.answer import answer, by_command, by_rules_alone

    if sys.stdin is None or sys.stdin.isatty():
        ctx.fail(f'It reads an event from standard input. See "cortex setup {host}".')
    if ctx.args:
        notice(f"Ignored: {' '.join(ctx.args)}")
    try:
        start = Path(os.path.abspath(ctx.find_root().params["folder"]))
    except OSError:
        # The agent has deleted the folder that it was in.
        start = Path(os.sep)
    respond = partial(by_command, run, matcher) if run else by_rules_alone if rules_only else None
    said = answer(sys.stdin.buffer, start, project, host, respond)
    if said.trouble:
        notice(said.trouble)
    if said.reply:
        print_json(said.reply)
    # The agent waits for this process to end, and a last search for garbage would only delay that.
    gc.freeze()
