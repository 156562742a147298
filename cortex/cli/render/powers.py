"""Powers as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cortex.cli.terminal import one_line, styled
from cortex.powers.entries import Entry, Powers
from cortex.versions.change import Diff

_MOST_CHARACTERS = 200


def held_lines(result: Powers) -> Iterator[str]:
    for kind, entries in groupby(result.powers, lambda entry: entry.kind):
        yield from section(str(kind), "bold", list(entries))
    yield from section("unread", "red", result.unread)
    if not (result.powers or result.unread):
        yield "Nothing here grants a power."


def changed_lines(diff: Diff) -> Iterator[str]:
    waiting = diff.powers.unapproved
    yield from section("Gained", "red", [entry for entry in waiting if entry.kind])
    yield from section("Unread", "red", [entry for entry in waiting if not entry.kind])
    for consent, entries in diff.powers.approved.items():
        yield from section(f"Approved: {one_line(consent.reason, 300)}", "green", entries)
    yield from section("Narrowed", "green", diff.powers.narrowed)
    yield from section("Changed code", "yellow", diff.powers.changed_code)
    if diff.settings:
        yield styled("Settings, which apply to later reviews", "yellow")
        yield from (
            f"  {one_line(f'{each.path}:{each.line}: {each.message}')}" for each in diff.settings
        )
        yield ""


def section(title: str, style: str, entries: Sequence[Entry]) -> Iterator[str]:
    if entries:
        yield styled(title, style)
        for entry in entries:
            place = styled(one_line(f"{entry.path}:{entry.line}"), "dim")
            yield f"  {one_line(entry.sentence.text(_quoted))}  {place}"
        yield ""


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"`{text[:_MOST_CHARACTERS]}{'…' * (len(text) > _MOST_CHARACTERS)}`"
