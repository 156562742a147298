"""Powers as people are told of them: each with its place, and a sentence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from string import Formatter
from typing import NamedTuple

from cortex.secrets import redact_command


class Sentence(NamedTuple):
    """The users' text is kept apart from the words round it, so that it can be shown as code."""

    words: str
    quotations: tuple[str, ...] = ()

    def text(self, quote: Callable[[str], str] = "`{}`".format) -> str:
        return self.words.format(*(quote(redact_command(each)) for each in self.quotations))

    def parts(self) -> Iterator[tuple[str, bool]]:
        """Each piece of the text, with whether it is a quotation."""
        for words, number, _, _ in Formatter().parse(self.words):
            yield words, False
            if number:
                yield redact_command(self.quotations[int(number)]), True


@dataclass(frozen=True, slots=True)
class Consent:
    """The approval that covers an entry."""

    reason: str
    path: str
    is_new: bool
    """Whether it comes with the change that it approves."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    line: int
    sentence: Sentence = field(repr=False)
    atom: str | None = None
    """None for a file that is no part of an atom."""
    kind: str | None = None
    subject: str | None = None
    reason: str | None = None
    """Why it is unread."""
    approval: Consent | None = None
    key: str = field(default="", repr=False)
    """The same for two gains that allow the same in one file, or for one unread change."""

    def to_json(self) -> dict[str, object]:
        told = {"kind": self.kind, "subject": self.subject, "reason": self.reason}
        about = {key: redact_command(value) for key, value in told.items() if value is not None}
        place = {"path": self.path, "line": self.line, "message": self.sentence.text()}
        approval = {"approval": self.approval} if self.approval else {}
        return {"atom": self.atom, **about, **place, **approval}


@dataclass(frozen=True, slots=True)
class PowerDiff:
    gained: list[Entry] = field(default_factory=list)
    narrowed: list[Entry] = field(default_factory=list)
    changed_code: list[Entry] = field(default_factory=list)
    unread: list[Entry] = field(default_factory=list)

    @property
    def unapproved(self) -> list[Entry]:
        """What stops the gate."""
        return [entry for entry in (*self.gained, *self.unread) if not entry.approval]

    @property
    def approved(self) -> dict[Consent, list[Entry]]:
        groups: dict[Consent, list[Entry]] = {}
        for entry in (*self.gained, *self.unread):
            if entry.approval:
                groups.setdefault(entry.approval, []).append(entry)
        return groups

    def joined(self, other: "PowerDiff") -> "PowerDiff":
        """Each entry once."""
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        return PowerDiff(*(list(dict.fromkeys(ours + theirs)) for ours, theirs in pairs))


@dataclass(frozen=True, slots=True)
class Powers:
    powers: tuple[Entry, ...]
    unread: tuple[Entry, ...]
