"""Have git check the catalogue before each commit."""

from typing import TYPE_CHECKING

import click

from cortex.cli.options import dry_run_option, format_option, open_workspace
from cortex.cli.terminal import print_json, show

if TYPE_CHECKING:
    from cortex.authoring.git_hook import GitHook

# What each action prints when it is done, and when it is only planned.
_WORDS = {
    "installed": ("Installed", "Would write"),
    "updated": ("Updated", "Would write"),
    "removed": ("Removed", "Would delete"),
    "unchanged": ("Nothing to do for", "Nothing to do for"),
}


@click.group("hooks")
def command() -> None:
    """Have git check the catalogue before each commit.

    \b
    Example:
      cortex hooks install
    """


@command.command()
@dry_run_option
@format_option()
def install(dry_run: bool, form: str) -> None:
    """Write a pre-commit hook that refuses a commit which adds an error.

    It goes where core.hooksPath says, and never over another hook.

    \b
    Example:
      cortex hooks install
    """
    _report(open_workspace().install_hook(dry_run=dry_run), dry_run, form)


@command.command()
@dry_run_option
@format_option()
def uninstall(dry_run: bool, form: str) -> None:
    """Remove the hook that "cortex hooks install" wrote.

    \b
    Example:
      cortex hooks uninstall
    """
    _report(open_workspace().uninstall_hook(dry_run=dry_run), dry_run, form)


def _report(hook: "GitHook", dry_run: bool, form: str) -> None:
    if form == "json":
        print_json(hook)
    else:
        show(f"{_WORDS[hook.action][dry_run]} {hook.path}")
