"""Knowledge and memory, each grouped by project, and a page for each note."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from cortex.documents.schemas import schema
from cortex.memory.events import Story, read_events, replay
from cortex.memory.files import read_notes
from cortex.memory.note import Kind, Note, Tier, write_time
from cortex.problems import Finding, warning
from cortex.publish.index_pages import project_label
from cortex.publish.page import Page, brief
from cortex.publish.panels import as_words
from cortex.publish.prose import Prose
from cortex.publish.site import Site, folder_name, grouped
from cortex.secrets import REDACTED, redact

_ABOUT = {
    "knowledge": "What the whole team should know, by project.",
    "memory": "What agents have noted as they worked, by project.",
}
_KINDS = {
    Kind.ERREUR: "error",
    Kind.BLOCAGE: "blocker",
    Kind.BESOIN: "need",
    Kind.RISQUE: "risk",
    Kind.RESERVE: "reservation",
}
_FIELDS = ("category", "hallType", "tags", "files", "agentId", "branch")
_LABELS = {"hallType": "Statement", "agentId": "Written by"}
_ON_THE_FIRST_PAGE = 25
_TITLE = 90


class Notes(NamedTuple):
    shown: dict[tuple[str, str], Note]
    """By project and id, newest first."""
    problems: tuple[Finding, ...]
    """Why others are left out. They are for whoever builds the site, and not for its readers."""


def section_of(note: Note) -> str:
    """The word in `site.publish` that it needs, which is also its folder."""
    return "knowledge" if note.kind is Kind.KNOWLEDGE else "memory"


def note_folder(note: Note) -> str:
    return f"{section_of(note)}/{folder_name(note.project)}/{folder_name(note.id)}/"


def published_notes(site: Site) -> Notes:
    if not (site.publishes("knowledge") or site.publishes("memory")):
        return Notes({}, ())
    written, findings = read_notes(site.state.tree)
    events, faults = read_events(site.state.tree)
    stories = {p: replay(own) for p, own in grouped(events, lambda e: e.project).items()}
    problems = [finding for finding in (*findings, *faults) if finding.is_error]
    shown = []
    # Of two files with one id, the first is the note.
    for note in {(each.project, each.id): each for each in reversed(written)}.values():
        story = stories.get(note.project, {}).get(note.id, Story())
        note = story.applied_to(note)
        if not site.publishes(section_of(note)) or _is_put_away(note, story):
            continue
        if REDACTED in redact(repr((note.path, note.fields))):
            message = "this note holds a credential, so it is left off the site"
            problems.append(warning("secret", message, note.path, 1, "Remove it, and revoke it."))
        else:
            shown.append(note)
    shown.sort(key=lambda note: (note.created_at, note.id), reverse=True)
    return Notes({(note.project, note.id): note for note in shown}, tuple(problems))


def _is_put_away(note: Note, story: Story) -> bool:
    """A merge can bring back the file of a note that was deleted."""
    deleted = (event.details.get("createdAt") for event in story.deletions)
    return note.tier is Tier.ARCHIVE or write_time(note.created_at) in deleted


def knowledge_pages(site: Site) -> Iterator[Page]:
    return _pages(site, "knowledge")


def memory_pages(site: Site) -> Iterator[Page]:
    return _pages(site, "memory")


def _pages(site: Site, section: str) -> Iterator[Page]:
    notes = [n for n in site.once(published_notes).shown.values() if section_of(n) == section]
    notes.sort(key=lambda note: (note.project, note.is_deprecated(site.now)))
    projects = grouped(notes, lambda note: note.project)
    values = partial(_index, site, section, projects, _ON_THE_FIRST_PAGE)
    yield Page(f"{section}/", section.title(), "notes.html", values, _ABOUT[section])
    for project, own in projects.items():
        title = f"{section.title()}: {project_label(site, project)}"
        values = partial(_index, site, section, {project: own}, None)
        yield Page(f"{section}/{folder_name(project)}/", title, "notes.html", values)
    for note in notes:
        yield Page(note_folder(note), _title(note), "note.html", partial(_note, site, note))


def _index(
    site: Site, section: str, projects: Mapping[str, list[Note]], most: int | None
) -> Mapping[str, Any]:
    groups = [
        {
            "label": project_label(site, project),
            "folder": f"{section}/{folder_name(project)}/",
            "count": len(notes),
            "rows": [_row(site, note) for note in notes[:most]],
        }
        for project, notes in projects.items()
    ]
    return {"groups": groups, "about": _ABOUT[section], "store": f"cortex {section} store"}


def _row(site: Site, note: Note) -> Mapping[str, Any]:
    kind = _KINDS.get(note.kind, note.kind.name.lower())
    if note.kind is Kind.KNOWLEDGE:
        kind = note.fields.get("category", "general")
    return {
        "note": note,
        "title": _title(note),
        "folder": note_folder(note),
        "kind": kind.replace("_", " "),
        "created": note.created_at if "createdAt" in note.fields else None,
        "deprecated": note.is_deprecated(site.now),
    }


def _note(site: Site, note: Note) -> Mapping[str, Any]:
    # An id is made of its note's first words, so a successor that is private goes unnamed.
    shown = site.once(published_notes).shown
    successor = shown.get((note.project, note.fields.get("supersededBy", "")))
    own = schema(note.kind.schema_name).get("properties", {})
    fields = {key: note.fields[key] for key in (*own, *_FIELDS) if note.fields.get(key)}
    return {
        "row": _row(site, note),
        "section_name": section_of(note).title(),
        "project": project_label(site, note.project),
        "prose": Prose(site, note.content, note.path),
        "successor": successor and _row(site, successor),
        "fields": {_label(key): _words(value) for key, value in fields.items()},
    }


def _title(note: Note) -> str:
    return brief(note.headline.lstrip("# ").strip() or note.id, _TITLE)


def _label(key: str) -> str:
    return _LABELS.get(key) or re.sub("(?=[A-Z])", " ", key).capitalize()


def _words(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    return as_words(value)
