"""What the servers' commands share."""

from importlib.util import find_spec

import click

from cortex.cli.options import F
from cortex.server.tool_sets import DEFAULT_SETS, TOOL_SETS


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
