"""Serve the workspace to an agent, over MCP on standard input and output."""

import click

from cortex.cli.options import open_workspace, require_agents, tools_option


@click.command("mcp")
@tools_option
def command(sets: tuple[str, ...]) -> None:
    """Serve the workspace over MCP on standard input and output. An agent's host runs this.

    \b
    Example:
      cortex mcp --tools knowledge,catalogue
    """
    require_agents()
    from cortex.server.mcp_server import serve_stdio

    serve_stdio(open_workspace(), sets)
