"""What a query says about who wrote its answer, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from cortex.search.item import Item
from cortex.search.periods import named_periods
from cortex.search.tables import Entry
from cortex.search.words import is_stop_word

_ASKS_WHEN = re.compile(r"\s*(when|since when|how long)\b", re.IGNORECASE)
_TELLS_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|last|next|recently|(19|20)\d\d"
    r"|(week|weekend|month|year|(mon|tues|wednes|thurs|fri|satur|sun)day)s?)\b",
    re.IGNORECASE,
)
_DAY_ZERO = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, slots=True)
class Cues:
    topic: str
    """The query without its authors' names, which would draw the model to texts that greet them."""
    authored: set[int]
    dated: dict[int, float]
    asks_when: bool

    def favour(self, rows: Iterable[int], author: float, date: float) -> dict[int, float]:
        if not (self.authored or self.dated):
            return dict.fromkeys(rows, 1.0)
        authored, fit = self.authored, self.dated.get
        return {row: (1 + author * (row in authored)) * (1 + date * fit(row, 0)) for row in rows}

    def tells_when(self, item: Item) -> bool:
        return self.asks_when and bool(_TELLS_WHEN.search(item.text))


class Provenance:
    """The rows of each author and of each day."""

    def __init__(
        self, entries: Mapping[int, Entry], authors: Mapping[str, list[int]] | None = None
    ) -> None:
        self._entries = entries
        self._authors = authors or _by_author(entries)
        self._names = {
            author: words
            for author in self._authors
            if not all(map(is_stop_word, (words := _spaced(author)).split()))
        }

    def grown(self, entries: Mapping[int, Entry], added: Mapping[int, Entry]) -> "Provenance":
        more = {a: self._authors.get(a, []) + rows for a, rows in _by_author(added).items()}
        return Provenance(entries, {**self._authors, **more})

    def cues(self, query: str) -> Cues:
        spaced = _spaced(query)
        named = sorted(author for author, words in self._names.items() if words in spaced)
        topic = query
        # A role, such as "deploy", may well be the topic too. A capital marks a proper name.
        for name in (re.escape(author.title()) for author in named):
            topic = re.sub(rf"(?<=\s){name}\b", "they", re.sub(rf"\b{name}['’]s\b", "their", topic))
        dated: dict[int, float] = {}
        if periods := list(named_periods(query)):
            for day, rows in self._days.items():
                if fit := max(period.fit(day) for period in periods):
                    dated |= dict.fromkeys(rows, fit)
        authored = {row for author in named for row in self._authors[author]}
        return Cues(topic, authored, dated, bool(_ASKS_WHEN.match(query)))

    @cached_property
    def _days(self) -> dict[date, list[int]]:
        days = defaultdict(list)
        for row, entry in self._entries.items():
            if entry.item.time is not None:
                days[_DAY_ZERO + int(entry.item.time // 86400)].append(row)
        return {date.fromordinal(n): r for n, r in days.items() if 0 < n <= date.max.toordinal()}


def _by_author(entries: Mapping[int, Entry]) -> dict[str, list[int]]:
    authors = defaultdict(list)
    for row, entry in entries.items():
        authors[entry.item.author].append(row)
    return authors


def _spaced(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
