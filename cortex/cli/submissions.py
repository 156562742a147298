"""The `--file` option of the commands that take a mission, a report or a request."""

from pathlib import Path

import click

from cortex.cli.options import F, from_start, standard_input
from cortex.limits import DOCUMENT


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
