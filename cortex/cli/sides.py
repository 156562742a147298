"""What the commands that compare catalogues share."""

import os
from pathlib import Path

import click

from cortex.cli.options import F, from_start, start_folder
from cortex.cli.render.divergence import signal_lines
from cortex.cli.terminal import notice, print_json, show_lines
from cortex.context.context import find_root
from cortex.divergence.signals import Signals


def side_argument(text: str) -> str | Path:
    """A path that was typed in a subfolder must still lead there from the top of the workspace."""
    location, mark, ref = text.partition("#")
    is_at_top = start_folder() == find_root(start_folder())
    if is_at_top or not location or not os.path.exists(from_start(location)):
        return text
    return f"{from_start(location)}{mark}{ref}" if mark else from_start(text)


def signal_options(function: F) -> F:
    weak = click.option(
        "--all", "everything", is_flag=True, help="Also show the signals to ignore."
    )
    quick = click.option(
        "--copies-only", is_flag=True, help="Compare wording alone, with no model."
    )
    return weak(quick(function))


def show_signals(result: Signals, form: str) -> None:
    if result.notice:
        notice(result.notice)
    if form == "json":
        print_json(result)
    else:
        show_lines(signal_lines(result.signals))
