"""Collects what a change does to powers, as entries that people can read."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cortex.hosts.files import is_shell
from cortex.powers.entries import Entry, PowerDiff, Sentence
from cortex.powers.power import Difference, Effect, Kind, Power, covers, diff, edits, unread
from cortex.powers.programs import changed_keys
from cortex.powers.sentences import Tense, sentence
from cortex.versions.script_rules import script_diff

if TYPE_CHECKING:
    from cortex.powers.scripts.reader import Program

_OF_TOOLS = (Kind.TOOL, Kind.APPROVAL, Kind.RULE, Kind.MODE)


@dataclass(frozen=True)
class Report:
    """Of one file. Several add to one `PowerDiff`."""

    found: PowerDiff
    path: str
    atom: str | None
    who: str
    is_named: bool = True
    line: Callable[[Power], int] = field(default=lambda power: power.line or 1)

    def entry(self, power: Power, tense: Tense, edited: Sequence[str] = ()) -> Entry:
        words = sentence(power, tense, self.who, self.is_named, edited)
        kind = Kind.SHELL if is_shell(power) else power.kind
        about = self.path, self.line(power), words, self.atom, kind.value, power.subject
        return Entry(*about, key=self._key(power.meaning))

    def compare(self, before: Sequence[Power], after: Sequence[Power]) -> Difference:
        for power in unread(before, after):
            self.unread(power.subject, power.meaning + str(power in after), self.line(power))
        self.difference(difference := diff(before, after), after)
        return difference

    def difference(self, difference: Difference, now: Sequence[Power] = ()) -> None:
        """An edit is told once, as the gain that it is. `now` are all the powers that are left."""
        edited = edits(difference)
        replaced = {(power.field, power.identity or power.subject) for power in edited.values()}
        stepped = {power.field for power in difference.gained if power.kind is Kind.MODE}
        moved = {(power.field, power.place) for power in difference.gained if power.place}
        for power in difference.gained:
            if power.effect is Effect.ALLOW:
                tense = Tense.EDITED if power in edited else Tense.NEW
                keys = _hidden_edits(edited[power], power) if power in edited else ()
                entry = self.entry(power, tense, keys)
                # Where the file is new, nothing else would tell that one of these is taken away.
                bounds = sorted(each.meaning for each in now if _bounds(each, power))
                self.found.gained.append(replace(entry, key=self._key(entry.key, *bounds)))
                self.found.gained.extend(self.abilities(power, edited.get(power)))
            elif (power.field, power.identity or power.subject) not in replaced:
                entry = self.entry(replace(power, line=1), Tense.GONE)
                # To take away what is left of a restriction would be a further gain.
                left = sorted(each.meaning for each in now if _is_left_of(power, each))
                self.found.gained.append(replace(entry, key=self._key(entry.key, *left)))
        guards = {power.identity for power in difference.gained if power.kind is Kind.GUARD}
        kept = {power.identity for power in now if power.scope}
        wholes = {(power.field, power.whole) for power in now}
        for power in (p for p in difference.narrowed if (p.field, p.subject) not in wholes):
            is_told = (power.field, power.place) in moved and power.effect is not Effect.ALLOW
            if power in edited.values() or power.kind is Kind.GUARD or is_told:
                continue
            if power.identity in guards or (power.kind is Kind.MODE and power.field in stepped):
                continue
            is_gone = power.effect is Effect.ALLOW
            tense = Tense.GONE if is_gone else Tense.NEW
            if power.identity in kept:
                tense = Tense.LESSENED
            self.found.narrowed.append(
                self.entry(replace(power, line=1) if is_gone else power, tense)
            )

    def abilities(self, power: Power, before: Power | None = None) -> list[Entry]:
        """What a command does itself. That it starts a program has been said."""
        if not power.command or power.kind is Kind.SERVER:
            return []
        from cortex.powers.scripts.reader import read_command

        old, new = (list(read_command(p.command).powers("")) if p else [] for p in (before, power))
        who = "that hook" if power.kind is Kind.HOOK else "that command"
        inner = replace(self, who=who, is_named=False, line=lambda _: self.line(power))
        gained = script_diff(old, new).gained
        return [inner.entry(each, Tense.HELD) for each in gained if each.kind is not Kind.PROCESS]

    def script(self, program: "Program", difference: Difference) -> None:
        self.difference(difference)
        if program.unread:
            self.unread(program.unread, program.digest, program.script.broken_at or 1)
        elif not difference.gained:
            words = Sentence("The code of {0} changed, and gains nothing.", (self.path,))
            self.found.changed_code.append(Entry(self.path, 1, words, self.atom))

    def gain(self, kind: Kind, subject: str, words: str, content: str, line: int = 1) -> None:
        """In `words`, {0} is who gains and {1} the subject.

        An approval of it holds for as long as `content` is the same.
        """
        told, key = Sentence(words, (self.who, subject)), self._key(kind, content)
        about = self.path, line, told, self.atom, kind.value, subject
        self.found.gained.append(Entry(*about, key=key))

    def unread(self, reason: str, content: str = "", line: int = 1) -> None:
        words = Sentence("{0} was not understood: {1}.", (self.path, reason))
        key = self._key(Kind.UNREAD, content)
        self.found.unread.append(Entry(self.path, line, words, self.atom, reason=reason, key=key))

    def _key(self, *parts: str) -> str:
        return hashlib.sha256(ascii([self.path, *map(str, parts)]).encode()).hexdigest()


def _hidden_edits(old: Power, new: Power) -> Sequence[str]:
    """The keys that changed in a hook or a server whose command is the same."""
    is_hidden = new.kind in (Kind.HOOK, Kind.SERVER) and old.subject == new.subject
    return changed_keys(old, new) if is_hidden else ()


def _bounds(restriction: Power, grant: Power) -> bool:
    """As a denial of some commands does a grant of all, and a guard does any use of a tool."""
    if restriction.effect is Effect.ALLOW or grant.kind not in _OF_TOOLS:
        return False
    if restriction.kind is Kind.GUARD or grant.kind is Kind.MODE:
        return True
    alike = replace(grant, kind=restriction.kind, effect=restriction.effect, rank=restriction.rank)
    return covers(alike, restriction) or (grant.kind is Kind.RULE is restriction.kind)


def _is_left_of(restriction: Power, other: Power) -> bool:
    """As a higher ceiling is of a lower one, or a denial of some commands of that of all."""
    if other.effect is Effect.ALLOW or other.kind is not restriction.kind:
        return False
    is_same = other.field == restriction.field and other.kind in (Kind.LIMIT, Kind.RULE)
    return is_same or covers(replace(restriction, rank=other.rank), other)
