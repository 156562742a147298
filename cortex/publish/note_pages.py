"""Knowledge and memory, each grouped by project, and a page for each note."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from cortex.codes import english
from cortex.documents.schemas import schema
from cortex.memory.events import Story, read_events, replay
from cortex.memory.files import read_notes
from cortex.memory.freshness import Checkout, Freshness, LinkedFile, freshness_of, remarks
from cortex.memory.note import Kind, Note, Tier, write_time
from cortex.problems import Finding, warning
from cortex.publish.index_pages import project_label
from cortex.publish.page import Page, brief
from cortex.publish.panels import as_words
from cortex.publish.prose import Prose, plain_start
from cortex.publish.site import Site, folder_name, grouped
from cortex.secrets import REDACTED, redact

_ABOUT = {
    "knowledge": "What the whole team should know, by project.",
    "memory": "What agents have noted as they worked, by project.",
}
KINDS = {kind: kind.name.lower().replace("_", " ") for kind in Kind} | {
    Kind.ERREUR: "erreur (error)",
    Kind.BLOCAGE: "blocage (blocker)",
    Kind.BESOIN: "besoin (need)",
    Kind.RISQUE: "risque (risk)",
    Kind.RESERVE: "reserve (reservation)",
}
_FIELDS = ("category", "hallType", "tags", "agentId", "branch")
# What a note's page says in another way.
_TOLD = (
    *("id", "kind", "title", "content", "createdAt", "files", "writtenAbout", "validFrom"),
    *("validUntil", "deprecated", "deprecationReason", "supersededBy", "verbatim", "status"),
)
_LABELS = {
    "hallType": "Kind of statement",
    "agentId": "Written by",
    "castingMct": "Casting (who does what)",
    "castingOdm": "Casting (who does what)",
    "dod": "Definition of done",
    "qaAgent": "Reviewer",
    "qaMethod": "Method of review",
}
_ON_THE_FIRST_PAGE = 25
_TITLE = 90


class Notes(NamedTuple):
    shown: dict[tuple[str, str], Note]
    """By project and id, newest first."""
    problems: tuple[Finding, ...]
    """Why others are left out. They are for whoever builds the site, and not for its readers."""


class Row(NamedTuple):
    """A note, with all that a reader must be told beside it."""

    note: Note
    folder: str
    files: tuple[LinkedFile, ...]
    deprecated: bool

    @property
    def title(self) -> str:
        return _title(self.note)

    @property
    def excerpt(self) -> str:
        return plain_start(self.note.content)

    @property
    def kind(self) -> str:
        if self.note.kind is Kind.KNOWLEDGE:
            return str(self.note.fields.get("category", "general")).replace("_", " ")
        return KINDS[self.note.kind]

    @property
    def created(self) -> datetime | None:
        return self.note.created_at if "createdAt" in self.note.fields else None

    @property
    def freshness(self) -> Freshness | None:
        return freshness_of(self.files)

    @property
    def remarks(self) -> list[str]:
        return remarks(self.freshness)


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


def _row(site: Site, note: Note) -> Row:
    return Row(note, note_folder(note), site.once(_linked)[note.path], note.is_deprecated(site.now))


def _linked(site: Site) -> Mapping[str, tuple[LinkedFile, ...]]:
    notes = site.once(published_notes).shown.values()
    linked = Checkout(site.root).linked([note.anchors for note in notes])
    return {note.path: files for note, files in zip(notes, linked, strict=True)}


def _note(site: Site, note: Note) -> Mapping[str, Any]:
    # An id is made of its note's first words, so a successor that is private goes unnamed.
    shown = site.once(published_notes).shown
    successor = shown.get((note.project, note.fields.get("supersededBy", "")))
    own = schema(note.kind.schema_name).get("properties", {})
    return {
        "section_name": section_of(note).title(),
        "project": project_label(site, note.project),
        "successor": successor and _row(site, successor),
        **note_values(site, _row(site, note), (*own, *_FIELDS)),
    }


def note_values(site: Site, row: Row, keys: Iterable[str]) -> Mapping[str, Any]:
    """For `note.html`. Of the fields with these keys, those that are sentences follow the text."""
    note = row.note
    given = {k: note.fields[k] for k in keys if note.fields.get(k) not in (None, "", [], {})}
    if given.get("hallType") == "general":
        # That is what a note has when its writer chose none.
        del given["hallType"]
    texts = {
        key: Prose(site, value, note.path)
        for key, value in given.items()
        if key not in (*_TOLD, *_FIELDS) and isinstance(value, str) and len(value.split()) > 1
    }
    facts = {key: value for key, value in given.items() if key not in (*_TOLD, *texts)}
    return {
        "row": row,
        "prose": Prose(site, note.content, note.path),
        "texts": {field_label(key): prose for key, prose in texts.items()},
        "fields": {field_label(key): _words(value) for key, value in facts.items()},
    }


def _title(note: Note) -> str:
    """One that was taken from the note's first words has their markup."""
    is_taken = note.content.lstrip("# \n").startswith(note.headline.lstrip("# ").rstrip(".…"))
    words = plain_start(note.headline) if is_taken else note.headline
    return brief(words.lstrip("# ").strip() or note.id, _TITLE)


def field_label(key: str) -> str:
    return _LABELS.get(key) or re.sub("(?<=[a-z])(?=[A-Z])|_", " ", english(key)).capitalize()


def _words(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    return as_words(value)
