"""Notes as text."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import from_start
from cortex.cli.render.findings import finding_lines, plan_lines
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, styled, table
from cortex.codes import english
from cortex.documents.spelling import counted
from cortex.memory.freshness import Freshness, remarks

if TYPE_CHECKING:
    from cortex import Workspace
    from cortex.memory.views import NoteView, Results
    from cortex.notes.exchange import Imported
    from cortex.notes.linked import StaleNote
    from cortex.notes.recall import Reflection, Sweep
    from cortex.notes.writes import Stored

_EXCERPT = 400
_LINKS_SHOWN = 3
_UNLISTED = ("id", "content", "writtenAbout")


def print_stored(stored: "Stored", form: str, dry_run: bool) -> None:
    if form == "json":
        return print_json(stored)
    show_lines(finding_lines(stored.problems), err=True)
    show_lines(plan_lines(stored.plan) if dry_run else [f"Stored {stored.id} in {stored.path}"])
    return show_lines([*filter(None, [stored.notice]), *_similar_lines(stored, dry_run)])


def _similar_lines(stored: "Stored", dry_run: bool) -> Iterator[str]:
    for each in stored.similar:
        relation = "It may contradict" if each.may_contradict else "It is close to"
        yield f"{styled(relation, 'yellow')} {each.id}: {one_line(each.headline, 100)}"
    for old in (each.id for each in stored.similar[:1]):
        yield f"To replace a note as you store, add: --supersedes {old}"
        if not dry_run:
            yield f"To replace it now: cortex knowledge deprecate {old} --by {stored.id}"


def stale_row(note: "StaleNote") -> tuple[str, ...]:
    files = ", ".join(file.now or file.path for file in note.files)
    return (
        note.id,
        styled(note.freshness, "yellow"),
        one_line(files, 60),
        one_line(note.headline, 60),
    )


def _remark_lines(view: "NoteView") -> Iterator[str]:
    if view.warning:
        yield styled(f"Warning: {one_line(view.warning)}", "yellow")
    for file in (file for file in view.linked_files if file.now not in (None, file.path)):
        yield styled(one_line(f"{file.path} is now {file.now}."), "dim")
    yield from (styled(text, "yellow") for text in remarks(view.freshness, view.conflicts))


def _marks(is_deprecated: bool, freshness: Freshness | None) -> str:
    is_stale = freshness in (Freshness.CHANGED, Freshness.GONE)
    return "(deprecated) " if is_deprecated else f"({freshness}) " * is_stale


def print_results(results: "Results[Any]", form: str, nothing: str = "No note matches.") -> None:
    """A search or a walk shows each note's text; a plain list has one line for each."""
    if results.notice:
        notice(results.notice)
    if form == "json":
        return print_json(results)
    show_lines(finding_lines(results.problems), err=True)
    if not results:
        return notice(nothing)
    if results.fell_back:
        notice("None of these is from the branch.")
    if not hasattr(results[0], "score"):
        return show_lines(_note_table(results))
    lines = [line for hit in results for line in ("", *excerpt_lines(hit, f"{hit.score:.2f}  "))]
    return show_lines(lines[1:])


def name_unreadable(workspace: "Workspace", project: str | None) -> None:
    """For an answer that has no list of problems of its own."""
    from cortex.workspace.door_access import DoorAccess

    show_lines(finding_lines(DoorAccess(workspace).note_problems(project)), err=True)


def deliver(
    entries: Sequence[Any], encode: Callable[[Sequence[Any]], bytes], file: str | None, form: str
) -> None:
    """An export goes to standard output, or to a file, and then only its size is printed."""
    if file is None or file == "-":
        return print_json(entries) if form == "json" else click.echo(encode(entries), nl=False)
    from cortex.notes.exchange import write_export

    write_export(from_start(file), encode(entries))
    if form == "json":
        return print_json({"exported": len(entries), "path": file})
    return show(f"Exported {counted(len(entries), 'note')} to {file}")


def _note_table(views: Sequence["NoteView"], indent: str = "") -> Iterator[str]:
    used = max(len(view.id) + len(english(view.note.kind)) for view in views) + 42
    room = max(40, shutil.get_terminal_size((160, 24)).columns - used)
    rows = [
        (
            view.id,
            str(view.note.created_at.date()),
            english(view.note.kind),
            view.note.tier,
            f"{view.salience:.2f}",
            one_line(_marks(view.deprecated, view.freshness) + view.note.headline, room),
        )
        for view in views
    ]
    titles = ("ID", "CREATED", "KIND", "TIER", "SALIENCE", "NOTE")
    return table([[styled(title, "bold") for title in titles], *rows], indent)


def excerpt_lines(view: "NoteView", lead: str) -> Iterator[str]:
    note, indent = view.note, " " * len(lead)
    kind = english(note.kind) if note.kind != "memory" else None
    if (category := note.fields.get("category", "general")) != "general":
        kind = category
    tier = note.tier if note.tier != "LONG_TERM" else None
    about = filter(None, (str(note.created_at.date()), kind, tier, note.agent_id, note.branch))
    yield f"{lead}{styled(view.id, 'cyan')}  {styled(one_line(', '.join(about)), 'dim')}"
    yield from (indent + line for line in _remark_lines(view))
    if note.title and note.title != note.content:
        yield indent + styled(one_line(note.title), "bold")
    yield indent + one_line(note.content, _EXCERPT)
    yield from _association_lines(view, indent, _LINKS_SHOWN)
    if via := getattr(view, "via", ())[1:]:
        yield indent + styled(f"by way of {' → '.join(via)}", "dim")


def note_lines(view: "NoteView") -> Iterator[str]:
    note = view.note
    fields = {"kind": english(note.kind), "tier": note.tier, **note.fields, "path": note.path}
    rows = [(key, _text(value)) for key, value in fields.items() if key not in _UNLISTED]
    rows += [("freshness", view.freshness)] if view.freshness else []
    rows += [("salience", f"{view.salience:.2f}"), ("claims", str(view.claims))]
    last = view.last_referenced_at
    rows.append(("recalls", f"{view.recalls}" + (f", last {last:%Y-%m-%d %H:%M}" if last else "")))
    if view.swept_tier != note.tier:
        rows.append(("sweptTier", view.swept_tier))
    yield styled(view.id, "bold")
    yield from table([(styled(one_line(key), "dim"), value) for key, value in rows], "  ")
    yield from _association_lines(view, "  ", len(view.associations))
    yield from _remark_lines(view)
    yield from ("", *note.content.split("\n"))


def reflection_lines(result: "Reflection") -> Iterator[str]:
    lists = {"stale": result.stale, "recent": result.recent, "weaklyLinked": result.weakly_linked}
    titles = {"weaklyLinked": "Weakly linked", "nearDuplicates": "Near-duplicates"}
    for key, total in result.totals.items():
        yield styled(f"{titles.get(key, key.capitalize())}: {total:,}", "bold")
        if total and key in lists:
            yield from _note_table(lists[key], "  ")
        elif total:
            rows = [
                (f"{g.similarity:.2f}", g.a.id, g.b.id, f"and {g.size - 2:,} more" * (g.size > 2))
                for g in result.near_duplicates
            ]
            yield from table(rows, "  ")


def sweep_lines(result: "Sweep") -> Iterator[str]:
    moves = (*result.promoted, *result.demoted)
    yield from table([(m.id, f"{m.before} → {m.after}", f"{m.salience:.2f}") for m in moves])
    tally = f"{len(result.promoted)} promoted, {len(result.demoted)} demoted"
    yield f"{counted(result.notes, 'note')}: {tally}"


def imported_line(result: "Imported") -> str:
    events = f" and {counted(result.events, 'event')}" if result.events else ""
    there = f"; {result.skipped:,} there already" if result.skipped else ""
    return f"Imported {counted(result.imported, 'note')}{events} into {result.project}{there}"


def _association_lines(view: "NoteView", indent: str, most: int) -> Iterator[str]:
    for link in view.associations[:most]:
        text = _marks(bool(link.warning), link.freshness) + one_line(link.title or link.content, 80)
        yield f"{indent}↔ {link.type} {link.strength:g}  {link.id}: {text}"
    if (left := len(view.associations) - most) > 0:
        yield f"{indent}↔ and {left} more"


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        value = ", ".join(value)
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
