"""Serve the REST API, MCP over HTTP and the live site."""

import click

from cortex.cli.options import open_workspace
from cortex.cli.server_options import require_agents, tools_option
from cortex.cli.terminal import notice


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port. 0 takes a free one.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs tokens.")
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A host name to answer to, such as a proxy's. It needs tokens.",
)
@click.option("--require-token", is_flag=True, help="Ask for a token on 127.0.0.1 too.")
@tools_option
def command(
    port: int, host: str, names: tuple[str, ...], require_token: bool, sets: tuple[str, ...]
) -> None:
    """Serve the API under /api, MCP at /mcp, and the site with its live pages.

    \b
    Example:
      cortex serve --port 8080
    """
    require_agents()
    from cortex.server.serving import access_for, application, serve_http

    workspace = open_workspace()
    app = application(workspace, sets, access_for(workspace, host, names, require_token))
    serve_http(app, host, port, lambda address: notice(f"Serving on {address} (Ctrl-C stops it)"))
