"""The notes that may be published, with their events applied."""

from typing import NamedTuple

from cortex.memory.events import Story, read_events, replay
from cortex.memory.files import read_notes
from cortex.memory.kinds import Kind, Tier
from cortex.memory.note import Note
from cortex.memory.times import write_time
from cortex.problems import Finding, warning
from cortex.publish.site import Site, folder_name, grouped
from cortex.secrets import REDACTED, redact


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
