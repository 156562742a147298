"""What the commands share: their common options, and the way to the workspace."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cortex.cli.endings import FORMAT_KEY
from cortex.cli.terminal import notice

if TYPE_CHECKING:
    from cortex.limits import Limit
    from cortex.workspace.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])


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
    from cortex.workspace.workspace import Workspace, context_of

    return Workspace(replace(context_of(Workspace.open(start_folder())), notify=notice))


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
