"""Powers as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cortex.cli.terminal import one_line, styled
from cortex.powers.entries import Entry, Powers
from cortex.versions.change import Diff

_MOST_CHARACTERS = 200


def held_lines(result: Powers) -> Iterator[str]:
    for kind, entries in groupby(result.powers, lambda entry: entry.kind):
        yield from _section(str(kind), "bold", list(entries))
    yield from _section("unread", "red", result.unread)
    if not (result.powers or result.unread):
        yield "Nothing here grants a power."


def changed_lines(diff: Diff) -> Iterator[str]:
    yield from _section("Gained", "red", diff.powers.gained)
    yield from _section("Unread", "red", diff.powers.unread)
    yield from _section("Narrowed", "green", diff.powers.narrowed)
    yield from _section("Changed code", "yellow", diff.powers.changed_code)


def _section(title: str, style: str, entries: Sequence[Entry]) -> Iterator[str]:
    if entries:
        yield styled(title, style)
        for entry in entries:
            place = styled(one_line(f"{entry.path}:{entry.line}"), "dim")
            yield f"  {one_line(entry.sentence.text(_quoted))}  {place}"
        yield ""


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"`{text[:_MOST_CHARACTERS]}{'…' * (len(text) > _MOST_CHARACTERS)}`"
