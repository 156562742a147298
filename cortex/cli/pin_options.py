"""The options that install, update and uninstall share."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from cortex.cli.options import F, dry_run_option, format_option, project_option, start_folder

HOSTS = click.Choice(["claude", "copilot", "cursor", "agents"], case_sensitive=False)


def target_option(about: str) -> Callable[[F], F]:
    return click.option("--target", type=HOSTS, help=about)


def allow_loss_option(function: F) -> F:
    about = "Go on even though the host cannot enforce a limit."
    return click.option("--allow-loss", is_flag=True, help=about)(function)


def writing_options(function: F) -> F:
    """But for `form`, each has the name of the operation's own keyword."""
    about = "Throw away your edits to the installed files."
    discard_edits = click.option("--discard-edits", is_flag=True, help=about)
    return discard_edits(project_option(dry_run_option(format_option()(function))))


def source_from_root(source: str, root: Path) -> str:
    """A path is typed from where the user is, and is recorded from the workspace."""
    from cortex.storage.remotes import Address

    start = start_folder()
    is_relative = Address.parse(source, start).is_path and not os.path.isabs(source)
    if start == root or not is_relative or source[:1] in ("", "~", "-"):
        return source
    return os.path.join(os.path.relpath(start, root), source)
