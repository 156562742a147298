"""Say on one screen what needs attention."""

from collections.abc import Iterator

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.render.changes import level_text
from cortex.cli.render.findings import tally
from cortex.cli.render.notes import stale_row
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table, working
from cortex.documents.spelling import counted
from cortex.workspace.status import Attention

_MOST_ROWS = 3
_ROOM = 60


@click.command("status")
@click.option(
    "--offline", is_flag=True, help="Check installed files without asking their catalogues."
)
@format_option()
def command(offline: bool, form: str) -> None:
    """Show problems, unreleased changes, drift, open work, stale notes and recent failures.

    \b
    Example:
      cortex status --offline
    """
    with working("Looking"):
        found = open_workspace().status(offline=offline)
    if form == "json":
        return print_json(found)
    for text in found.notices:
        notice(one_line(text))
    lines = list(_lines(found))
    return show_lines(lines or [f"{counted(found.atoms, 'atom')}, and nothing needs attention."])


def _lines(found: Attention) -> Iterator[str]:
    problems = sorted(found.problems, key=lambda finding: not finding.is_error)
    work = sorted(found.open_work, key=lambda card: (card.priority, card.kind != "task"))
    yield from _part(
        tally(problems),
        "validate",
        [(one_line(f"{p.path}:{p.line}"), p.code) for p in problems],
    )
    yield from _part(
        counted(len(found.unreleased), "unreleased change"),
        "diff",
        [(c.id, level_text(c.level), c.reasons[0].rule) for c in found.unreleased],
    )
    yield from _part(
        f"{counted(len(found.drift), 'pin')} to look at",
        "drift",
        [
            (f"{d.id} {d.pinned}", d.state, one_line(" ".join(d.warnings), _ROOM))
            for d in found.drift
        ],
    )
    yield from _part(
        f"{counted(len(work), 'piece')} of open work",
        "mission board",
        [(c.reference, c.priority, c.status, one_line(c.summary, _ROOM)) for c in work],
    )
    yield from _part(
        counted(len(found.stale_notes), "stale note"),
        "memory stale",
        [stale_row(note) for note in found.stale_notes],
    )
    yield from _part(
        counted(len(found.recent_failures), "recent failure"),
        "learn status",
        [
            (f.at[:10], one_line(f.task_id, _ROOM), one_line(f.lesson or f.attribution, _ROOM))
            for f in found.recent_failures
        ],
    )


def _part(title: str, command: str, rows: list[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        more = f"all {len(rows):,}" if len(rows) > _MOST_ROWS else "more"
        yield f"{styled(title, 'bold')}  {styled(f'({more}: cortex {command})', 'dim')}"
        yield from table(rows[:_MOST_ROWS], "  ")
