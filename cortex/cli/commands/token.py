"""Create, list and revoke the tokens that "cortex serve" accepts."""

import json
from typing import TYPE_CHECKING

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace, require_agents
from cortex.cli.terminal import notice, print_json, reveal, show, show_lines, styled, table
from cortex.jsonable import jsonable

if TYPE_CHECKING:
    from cortex.server.tokens import Tokens


@click.group("token")
def command() -> None:
    """Manage the tokens that "cortex serve" accepts. Each fixes an actor, and whether it may write.

    \b
    Example:
      cortex token create ci --write
    """


@command.command()
@click.argument("actor")
@click.option("--write/--read-only", default=False, help="Whether it may write. Default: no.")
@dry_run_option
@format_option()
def create(actor: str, write: bool, dry_run: bool, form: str) -> None:
    """Print a new token for ACTOR. Only its hash is kept, so it is shown this once.

    \b
    Example:
      cortex token create dashboard
    """
    token, secret = _tokens().create(actor, write, dry_run)
    if form == "json":
        return reveal(json.dumps({**jsonable(token), "token": secret}, indent=2))
    about = f"a token for {token.actor}, which may {'write' if write else 'only read'}"
    if secret is None:
        return show(f"Would create {about}")
    notice(f"Created {token.id}, {about}. Copy it now:")
    return reveal(secret)


@command.command("list")
@format_option()
def list_tokens(form: str) -> None:
    """List this workspace's tokens.

    \b
    Example:
      cortex token list
    """
    tokens = _tokens().list()
    if form == "json":
        return print_json({"tokens": tokens})
    if not tokens:
        return notice("There is no token. Make one: cortex token create ACTOR")
    titles = [styled(title, "bold") for title in ("ID", "CREATED", "MAY", "ACTOR")]
    rows = [(t.id, t.created_at[:10], "write" if t.may_write else "read", t.actor) for t in tokens]
    return show_lines(table([titles, *rows]))


@command.command()
@click.argument("name", metavar="ID_OR_ACTOR")
@dry_run_option
@format_option()
def revoke(name: str, dry_run: bool, form: str) -> None:
    """Revoke a token, or all of an actor's. A running server refuses its next request.

    \b
    Example:
      cortex token revoke dashboard
    """
    revoked, verb = _tokens().revoke(name, dry_run), "Would revoke" if dry_run else "Revoked"
    if form == "json":
        return print_json({"revoked": revoked})
    return show_lines(f"{verb} {token.id} ({token.actor})" for token in revoked)


def _tokens() -> "Tokens":
    require_agents()
    from cortex.server.tokens import Tokens

    return Tokens(open_workspace())
