"""The `cortex` command: finds its subcommands, and turns every ending into an exit status."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")
_BRIEF = ("validate", "diff")
JOBS = {
    "Review": "diff powers validate approve status explain",
    "Set up": "init hooks ci",
    "Write and release": "new bump change mv yank",
    "Browse and publish": "list show search log graph hash site export",
    "Install, and see who runs what": "install update drift uninstall audit project",
    "Compare catalogues": "similar diverge pollinate promote snapshot",
    "Agents' work and memory": "mission learn memory knowledge notes session governance",
    "Connect agents": "setup hook mcp serve token",
}


class _Root(click.Group):
    """Each module in `commands/` is one command, imported only when it is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (name for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")
        return sorted(name.removesuffix(".py") for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"cortex.cli.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            from cortex.documents.spelling import did_you_mean

            ctx.fail(f'There is no command "{args[0]}". {did_you_mean(args[0], names)}'.strip())
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        width = max(map(len, names))
        groups = {job: listed.split() for job, listed in JOBS.items()}
        groups["Other"] = [n for n in names if not any(n in group for group in groups.values())]
        for job, group in groups.items():
            if rows := [(name.ljust(width), _summary(name)) for name in group if name in names]:
                with formatter.section(job):
                    formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        from cortex.cli.exit_status import reported

        with reported(ctx):
            return super().invoke(ctx)


def _summary(name: str) -> str:
    """The first line of the module's docstring, read without the cost of importing it."""
    with open(os.path.join(_COMMANDS, f"{name}.py"), encoding="utf-8") as module:
        return module.readline().strip().strip('"')


@click.group(
    cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    metavar="DIR",
    help="Run as if started in DIR.",
)
@click.version_option(package_name="cortex-catalogue", prog_name="cortex")
def root(folder: str) -> None:
    """Keep your agents' skills, subagents and rules as a versioned catalogue.

    Each file is an atom. "cortex explain TERM" says what that and any other term means.

    \b
    Example:
      cortex diff main...HEAD       # What does this branch let agents do? It needs no set-up.
      cortex init && cortex bump    # Give every file a version.
    """


def run() -> None:
    # A catalogue is many small objects that all stay, so frequent searches for garbage find none.
    gc.set_threshold(1_000_000 if _command_in(sys.argv[1:]) in _BRIEF else 50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if _command_in(sys.argv[1:]) == "hook":
        # To an agent's host, status 2 means "block this call", and it would block them all.
        click.UsageError.exit_code = 1
    try:
        root(prog_name="cortex")
    finally:
        # Python would otherwise look through all those objects once more as it shuts down.
        gc.freeze()


def _command_in(arguments: list[str]) -> str | None:
    pairs = zip(["", *arguments], arguments, strict=False)
    return next((word for last, word in pairs if last != "-C" and not word.startswith("-")), None)
