"""Divergence and signals as text and as Markdown, and what their commands share."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import click

from cortex.cli.options import F, from_start, start_folder
from cortex.cli.render.changes import level_text
from cortex.cli.render.markdown import Section, code, fitted
from cortex.cli.terminal import notice, one_line, print_json, show_lines, styled, table
from cortex.codes import english
from cortex.context.context import find_root
from cortex.divergence.score import Difference, Divergence
from cortex.divergence.signals import Signal, Signals
from cortex.documents.spelling import counted, listed
from cortex.releases.levels import highest

_BAR = 20
_DETAILS = {
    "emergingCategories": "New categories on B",
    "unused": "Blocs that nothing uses on B",
    "modelesUsed": "Templates in use on B",
    "modelesUnused": "Templates that nothing uses on B",
    "variantsCreated": "New variants on B",
    "customCreated": "New custom profiles on B",
    "sopsModified": "Methods that differ",
}
_STORIES = {
    ("added", None): "only on B",
    ("added", "b"): "added on B",
    ("added", "a"): "deleted on A",
    ("added", "both"): "deleted on A, changed on B",
    ("removed", None): "only on A",
    ("removed", "a"): "added on A",
    ("removed", "b"): "deleted on B",
    ("removed", "both"): "changed on A, deleted on B",
    ("modified", None): "differs",
    ("modified", "a"): "changed on A",
    ("modified", "b"): "changed on B",
    ("modified", "both"): "changed on both",
}
_LINES_AT_ONCE = 20_000
_ADVICE_COLOURS = {"promote_to_souche": "green", "investigate": "yellow", "ignore": "dim"}


def divergence_lines(report: Divergence, most: int | None) -> Iterator[str]:
    since = f"common ancestor {report.ancestor[:12]}" if report.ancestor else "no common ancestor"
    yield f"A is {one_line(report.a)}, and B is {one_line(report.b)} ({since})."
    yield ""
    shown, lessons = report.differences[:most], _lessons(report)
    rows = [
        (
            styled(one_line(each.id), "bold"),
            english(each.kind.rpartition("/")[2]),
            styled(_story(each), "red") if each.changed_by == "both" else _story(each),
            level_text(each.level) if each.level else "",
            one_line(_gist(each, lessons), 80),
        )
        for each in shown
    ]
    yield from table(rows)
    if left := len(report.differences) - len(shown):
        yield f"… and {left:,} more, which --all shows."
    for clash in report.version_clashes:
        yield f"{styled('version clash', 'red')}  {clash.id} {clash.version} differs on A and B"
    if report.differences or report.version_clashes:
        yield ""
    yield from table(_axis_rows(report))
    yield ""
    yield f"Divergence: {styled(f'{report.score:g}', 'bold')} of 100"
    yield from (f"{title}: {names}" for title, names in _details(report, one_line))


def divergence_markdown(report: Divergence) -> str:
    head = f"## Divergence: {report.score:g} of 100\n\n"
    head += f"A is {code(report.a)}, and B is {code(report.b)}."
    lessons = _lessons(report)
    differences = [
        f"- {code(each.id)}: "
        + (f"**{_story(each)}**" if each.changed_by == "both" else _story(each))
        + (f", {each.level}" if each.level else "")
        + (f". {code(gist, 160)}" if (gist := _gist(each, lessons)) else "")
        for each in report.differences
    ]
    heading = "| Axis | | Score | Weight | Items |\n|---|---|--:|--:|---|\n"
    sections = [
        Section("What differs most", 0.7, differences),
        Section(
            "One version, two contents",
            0.1,
            [f"- {code(f'{c.id} {c.version}')}" for c in report.version_clashes],
        ),
        Section("Axes", 0.05, [f"| {' | '.join(row)} |" for row in _axis_rows(report)], heading),
        Section("Also", 0.1, [f"- {title}: {names}" for title, names in _details(report, code)]),
    ]
    return fitted(head, sections, "The JSON form has all of it.")


def signal_lines(signals: Sequence[Signal]) -> Iterator[str]:
    advice = {each: styled(english(each), colour) for each, colour in _ADVICE_COLOURS.items()}
    rows = [
        (f"{s.confidence:.2f}", advice[s.recommendation], s.a.id, s.b.id, s.reason) for s in signals
    ]
    if rows:
        yield from table(
            [[styled(title, "bold") for title in ("SURE", "ADVICE", "A", "B", "WHY")], *rows]
        )
    yield counted(len(signals), "signal")


def _axis_rows(report: Divergence) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name, axis in report.axes.items():
        filled = max(round(axis.score / 100 * _BAR), 1 if axis.score else 0)
        counts = f"{len(axis.added)} only on B, {len(axis.removed)} only on A"
        counts += f", {len(axis.modified)} modified"
        bar = "█" * filled + "░" * (_BAR - filled)
        rows.append(
            (name, bar, f"{axis.score:5.1f}", f"× {axis.weight:.2f}", f"{counts}, of {axis.items}")
        )
    return rows


def _story(difference: Difference) -> str:
    return _STORIES[difference.state, difference.changed_by]


def _lessons(report: Divergence) -> dict[str, str]:
    learned = report.axes["learning"].details["learned"]
    return {each["id"]: each["text"] for side in "ba" for each in learned[side]}


def _gist(difference: Difference, lessons: Mapping[str, str]) -> str:
    if difference.reasons:
        level = highest([reason.level for reason in difference.reasons])
        reason = next(reason for reason in difference.reasons if reason.level is level)
        # The level beside it is that of the graver direction, which may be the way back.
        way = "A to B" if level is difference.level else f"{level} from A to B"
        return ", ".join([way, ": ".join(filter(None, (reason.field, reason.message)))])
    return lessons.get(difference.id, "")


def _details(report: Divergence, shown: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    for axis in report.axes.values():
        for key, title in _DETAILS.items():
            if report.differences and (names := axis.details.get(key)):
                yield title, listed(map(shown, names), 5)
    if (ratio := report.axes["topology"].details["densityRatio"]) not in (None, 1):
        yield "Edges for each atom, B against A", f"× {ratio:g}"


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
        # A catalogue that is full of copies has a million lines of them.
        lines = signal_lines(result.signals)
        while some := list(islice(lines, _LINES_AT_ONCE)):
            show_lines(some)
