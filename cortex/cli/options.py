"""What the commands share: their common options, and the way to the workspace."""

import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cortex.cli.exit_status import FORMAT_KEY
from cortex.cli.terminal import notice
from cortex.hosts import NAMES
from cortex.limits import DOCUMENT
from cortex.server import DEFAULT_SETS, TOOL_SETS

if TYPE_CHECKING:
    from cortex.limits import Limit
    from cortex.workspace.workspace import Workspace


F = TypeVar("F", bound=Callable[..., Any])

HOSTS = click.Choice(NAMES, case_sensitive=False)


def format_option(*others: str, default: str = "text") -> Callable[[F], F]:
    """`--format`, passed as `form`. Every command offers JSON."""

    def remember(ctx: click.Context, _: click.Parameter, value: str) -> str:
        ctx.meta[FORMAT_KEY] = value
        return value

    return click.option(
        "--format",
        "form",
        type=click.Choice([default, "json", *others], case_sensitive=False),
        default=default,
        callback=remember,
        help="How to print the result.",
    )


def dry_run_option(function: F) -> F:
    return click.option("--dry-run", is_flag=True, help="Print the plan, and write nothing.")(
        function
    )


def project_option(function: F) -> F:
    about = "The project. It is implied when there is only one."
    return click.option("--project", metavar="ID", help=about)(function)


def start_folder() -> Path:
    return Path(click.get_current_context().find_root().params["folder"] or ".").resolve()


def from_start(path: str) -> Path:
    """A path as the user typed it: relative to where they are, or to `-C`."""
    return start_folder() / path


def open_workspace() -> "Workspace":
    from cortex.workspace.door_access import DoorAccess
    from cortex.workspace.workspace import Workspace

    return DoorAccess(Workspace.open(start_folder())).with_notices(notice)


def complete_id(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[str]:
    from cortex.problems import Refusal
    from cortex.workspace.workspace import Workspace

    try:
        atoms = Workspace.open(ctx.find_root().params.get("folder") or ".").list()
    except Refusal:
        return []
    return [atom.id for atom in atoms if atom.id.startswith(incomplete)]


def standard_input(limit: "Limit") -> bytes:
    from cortex.problems import Unreadable

    try:
        return limit.read(sys.stdin.buffer)
    except Unreadable as fault:
        raise fault.refusal("standard input") from None


def _submission(ctx: click.Context, _: click.Parameter, value: str) -> Path | bytes | None:
    if ctx.resilient_parsing:
        return None
    if value == "-":
        return standard_input(DOCUMENT)
    path = from_start(value)
    # Messages then name the file as it was typed.
    return Path(value) if Path(value).absolute() == path else path


def file_option(function: F) -> F:
    """Passed as `submission`: a path, or the bytes of standard input."""
    return click.option(
        "--file",
        "-f",
        "submission",
        required=True,
        type=click.Path(allow_dash=True, readable=False),
        callback=_submission,
        help="A YAML or JSON file, or - for standard input.",
    )(function)


def target_option(about: str) -> Callable[[F], F]:
    return click.option("--target", type=HOSTS, multiple=True, help=f"{about} It can be repeated.")


def user_option(function: F) -> F:
    about = "Your own pins, in your home folder, and not the project's."
    return click.option("--user", is_flag=True, help=about)(function)


def allow_loss_option(function: F) -> F:
    about = "Go on even though the host cannot enforce a limit."
    return click.option("--allow-loss", is_flag=True, help=about)(function)


def writing_options(function: F) -> F:
    """But for `form`, each has the name of the operation's own keyword."""
    about = "Throw away your edits to the installed files."
    discard_edits = click.option("--discard-edits", is_flag=True, help=about)
    return discard_edits(user_option(project_option(dry_run_option(format_option()(function)))))


def source_from_root(source: str, root: Path) -> str:
    """A path is typed from where the user is, and is recorded from the workspace."""
    from cortex.sources.remotes import Address

    start = start_folder()
    is_relative = Address.typed(source, start).is_path and not os.path.isabs(source)
    if start == root or not is_relative or source[:1] in ("", "~", "-"):
        return source
    return os.path.join(os.path.relpath(start, root), source)


def require_agents() -> None:
    if missing := [name for name in ("mcp", "fastapi", "uvicorn") if not find_spec(name)]:
        from cortex.problems import Refusal

        message = f'the servers need the "agents" extra, and {missing[0]} is not installed'
        hint = 'In your clone of Cortex, run: pip install ".[agents]"'
        raise Refusal("extra-missing", 409, message, hint)


def _sets(ctx: click.Context, _: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for value in values for name in value.lower().replace(",", " ").split()]
    for name in (name for name in names if name not in (*TOOL_SETS, "all")):
        raise click.BadParameter(f'there is no set "{name}". Use all, or {", ".join(TOOL_SETS)}.')
    return TOOL_SETS if "all" in names else tuple(dict.fromkeys(names)) or DEFAULT_SETS


def tools_option(function: F) -> F:
    about = f"MCP's sets of tools: all, or some of {', '.join(TOOL_SETS)}. Default: all but recall."
    option = click.option(
        "--tools", "sets", multiple=True, metavar="SETS", callback=_sets, help=about
    )
    return option(function)
