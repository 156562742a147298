"""Serve the REST API, MCP over HTTP and the dashboard."""

import click

from cortex.cli.options import open_workspace, require_agents, tools_option
from cortex.cli.terminal import reveal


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
@click.option(
    "--require-token", is_flag=True, help='Accept only tokens from "cortex token create".'
)
@click.option("--no-token", is_flag=True, help="Let in every program on this machine.")
@tools_option
def command(
    port: int,
    host: str,
    names: tuple[str, ...],
    require_token: bool,
    no_token: bool,
    sets: tuple[str, ...],
) -> None:
    """Serve the API under /api, MCP at /mcp, and the dashboard with the site.

    Every request needs a token. The link that it prints signs a browser in.

    \b
    Example:
      cortex serve --port 8080
    """
    if require_token and no_token:
        raise click.UsageError("--no-token cannot go with --require-token.")
    require_agents()
    from cortex.server.http_server import access_for, application, serve_http

    workspace = open_workspace()
    access = access_for(workspace, host, names, named_only=require_token, no_token=no_token)

    def announce(address: str) -> None:
        link = f"\nSign in: {address}?token={access.run_secret}" if access.run_secret else ""
        reveal(f"Serving on {address} (Ctrl-C stops it){link}", err=True)

    serve_http(application(workspace, sets, access), host, port, announce)
