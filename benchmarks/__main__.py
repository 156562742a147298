"""Runs the benchmarks of speed in turn. Each figure is a ratio to a peer in the same run.

python -m benchmarks [FOLDER...] [--only NAME]...

Each FOLDER is a collection of real instruction files; with none, files are generated.
"""

import subprocess
import sys

import click

# Each with how many of the folders it takes. The longest comes last.
_FOLDERS = {
    "speed": None,
    "divergence": None,
    "audit": None,
    "hook": 0,
    "install": 0,
    "search_speed": 0,
    "site": 1,
    "scaling": 0,
}


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False))
@click.option("--only", multiple=True, type=click.Choice(list(_FOLDERS)))
def main(folders: tuple[str, ...], only: tuple[str, ...]) -> None:
    failed = []
    for name in only or _FOLDERS:
        click.echo(f"\n## {name}\n")
        command = [sys.executable, "-m", f"benchmarks.{name}", *folders[: _FOLDERS[name]]]
        if subprocess.run(command).returncode:
            failed.append(name)
    if failed:
        raise click.ClickException(f"these did not pass: {', '.join(failed)}")


main()
