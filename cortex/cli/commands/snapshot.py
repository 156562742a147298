"""Tag, check and export the state of the whole catalogue."""

import click

from cortex.cli.options import dry_run_option, format_option, from_start, open_workspace
from cortex.cli.render.divergence import side_argument
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, styled, table


@click.group("snapshot")
def command() -> None:
    """A snapshot is a commit, tagged with a hash of the whole catalogue.

    \b
    Example:
      cortex snapshot create 2027-q1
    """


@command.command()
@click.argument("name")
@click.option("-m", "--message", default="", help="A note to keep with it.")
@dry_run_option
@format_option()
def create(name: str, message: str, dry_run: bool, form: str) -> None:
    """Put an annotated tag on HEAD. Uncommitted changes are refused.

    \b
    Example:
      cortex snapshot create 2027-q1 -m "Before the audit"
    """
    snapshot = open_workspace().snapshots.create(name, message=message, dry_run=dry_run)
    if form == "json":
        print_json(snapshot)
    else:
        verb = "Would tag" if dry_run else "Tagged"
        show(f"{verb} {snapshot.commit[:12]} as {name}: {snapshot.hash}")


@command.command("list")
@format_option()
def list_(form: str) -> None:
    """List the snapshots, newest first.

    \b
    Example:
      cortex snapshot list
    """
    snapshots = open_workspace().snapshots.list()
    if form == "json":
        print_json(snapshots)
    elif snapshots:
        titles = [styled(title, "bold") for title in ("NAME", "DATE", "COMMIT", "HASH", "MESSAGE")]
        rows = [
            (s.name, f"{s.time:%Y-%m-%d}", s.commit[:12], s.hash[7:19], one_line(s.message, 60))
            for s in snapshots
        ]
        show_lines(table([titles, *rows]))
    else:
        notice("There is no snapshot yet.")


@command.command("show")
@click.argument("name")
@format_option()
def show_(name: str, form: str) -> None:
    """Show a snapshot, and what it holds.

    \b
    Example:
      cortex snapshot show 2027-q1
    """
    view = open_workspace().snapshots.show(name)
    if form == "json":
        return print_json(view)
    show(f"{styled(view.name, 'bold')}  {one_line(view.message)}")
    facts = {"time": f"{view.time:%Y-%m-%d %H:%M} UTC", "commit": view.commit, "hash": view.hash}
    return show_lines(
        table([(key, str(value)) for key, value in {**facts, **view.counts}.items()], "  ")
    )


@command.command()
@click.argument("name", metavar="NAME|FILE")
@format_option()
def verify(name: str, form: str) -> None:
    """Check that a snapshot or an exported file still has its hash. Exits 1 if not.

    \b
    Example:
      cortex snapshot verify 2027-q1
    """
    result = open_workspace().snapshots.verify(side_argument(name))
    if form == "json":
        print_json(result)
    elif result.valid:
        show(f"{result.name} is intact: {result.hash}")
    else:
        show(f"{result.name} {styled('does not match', 'red')}: it records {result.hash}")
        show(f"and its content has {result.actual}")
    click.get_current_context().exit(0 if result.valid else 1)


@command.command()
@click.argument("arguments", nargs=-1, required=True, metavar="[NAME] FILE")
@dry_run_option
@format_option()
def export(arguments: tuple[str, ...], dry_run: bool, form: str) -> None:
    """Write the snapshot NAME, or HEAD, as one file that others can compare with.

    \b
    Example:
      cortex snapshot export 2027-q1 ../platform.json
    """
    if len(arguments) > 2:
        raise click.UsageError("Give a FILE, or a NAME and a FILE.")
    name = arguments[0] if len(arguments) == 2 else None
    snapshots = open_workspace().snapshots
    if name is None and any(each.name == arguments[0] for each in snapshots.list()):
        raise click.UsageError(f"{arguments[0]} is a snapshot. Give the FILE to write after it.")
    result = snapshots.export(from_start(arguments[-1]), name, dry_run=dry_run)
    if form == "json":
        print_json(result)
    else:
        show(f"{'Would write' if dry_run else 'Wrote'} {arguments[-1]}: {result.hash}")
