"""Turns keyword scores, model scores and a query's cues into one order.

Each item gets a direct score from its own text. Its thread adds to that, and the sum is multiplied
for an author or a date that the query names. Only a fixed number of the best items are followed up.

## Ranking

- Keywords are scored by BM25. An atom's body and tags, and a note's tags and files, count for less.
- Meaning is the cosine of the closest piece of the text. It is half of a note's direct score, and
  70% of an atom's, which is embedded by its label and description.
- A note gains from its neighbours in its session, and an answer from the question before it.
- A query that names an agent or a date, such as `5 March` or `in 2026`, favours those notes.
- A faded note loses up to 30%, a claimed one gains up to 15%, and one of the `--branch` gains 25%.
- A note that supersedes a match comes before it.
"""

import copy
import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from cortex.search import tables
from cortex.search.item import Hit, Item
from cortex.search.tables import FIELDS, Database, Entry
from cortex.search.words import is_stop_word, query_terms

if TYPE_CHECKING:
    from cortex.search.meanings import Meanings


_NAMES = "january february march april may june july august september october november december"
_MONTHS = {form: n for n, name in enumerate(_NAMES.split(), 1) for form in (name, name[:3])}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact come first. Alone, "may" or "2048" is a date only after a word such as "in".
_FORMS = [
    re.compile(rf"\b{form}", re.ASCII)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|early|mid|late)[ -]{_MONTH}",
        rf"(?:in|of|during) {_YEAR}",
    )
]
# What happens on one day is often written down in the next few.
_DAYS_LATE = 7

_ASKS_WHEN = re.compile(r"\s*(when|since when|how long)\b", re.IGNORECASE)
_TELLS_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|last|next|recently|(19|20)\d\d"
    r"|(week|weekend|month|year|(mon|tues|wednes|thurs|fri|satur|sun)day)s?)\b",
    re.IGNORECASE,
)
_DAY_ZERO = date(1970, 1, 1).toordinal()

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4
_FIELD_WEIGHTS = {"passage": 1.0, "detail": 0.3}
_MOST_CACHED_TERMS = 512


_POOL = 150
_FINALISTS = 40
_NEIGHBOURS_WORD = 0.7
_LEAD = 1.02
# The direct score of an item that has nothing but the date that was asked for.
_DATE_ALONE = 0.15
# Cosines: of unrelated texts; that admits an item with none of the words; of a sure match.
_UNRELATED, _RELATED, _SURE = 0.1, 0.2, 0.7
# Where no word matches, something in a large set is always a little close by chance.
_BEYOND_CHANCE = 0.26
# Among a handful, one weak match costs a reader little, so less is asked of the closest.
_RELATED_AMONG_FEW, _FEW = 0.14, 10


@dataclass(frozen=True, slots=True)
class Period:
    """A day, a month or a year. A part that is None may be any."""

    year: int | None
    month: int | None
    day: int | None

    def fit(self, day: date) -> float:
        """1 for a day in the period, a half for one just after it, and otherwise 0."""
        if self._holds(day):
            return 1.0
        if self.year and not 0 <= day.year - self.year <= 1:
            return 0.0
        days = range(1, min(_DAYS_LATE + 1, day.toordinal()))
        return 0.5 if any(self._holds(day - timedelta(n)) for n in days) else 0.0

    def _holds(self, day: date) -> bool:
        in_month = self.month in (None, day.month) and self.year in (None, day.year)
        return in_month and self.day in (None, day.day)


def named_periods(query: str) -> Iterator[Period]:
    text = " ".join(query.casefold().split())
    for form in _FORMS:
        for found in form.finditer(text):
            parts = found.groupdict()
            yield Period(*(_number(parts.get(name)) for name in ("year", "month", "day")))
        text = form.sub("", text)


def _number(part: str | None) -> int | None:
    return None if part is None else int(part) if part.isdigit() else _MONTHS[part[:3]]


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


class Matches(NamedTuple):
    scores: dict[int, float]
    by_term: list[dict[int, float]]
    ideal: float
    """The score of a row of average length that has every term once."""


class Keywords:
    """FTS5's own `bm25()` is too slow for common words, and gives them no weight in a small set."""

    def __init__(
        self,
        entries: Mapping[int, Entry],
        database: Database,
        state: tables.State,
        known: Mapping[str, Mapping[int, int]] | None = None,
        added: Mapping[int, Entry] | None = None,
    ) -> None:
        """`known` has the `lengths` of all but the `added` entries."""
        self._entries = entries
        self._database = database
        self._epoch = state.epoch
        self._checked = state
        self._weights: dict[str, dict[int, float]] = {}
        self.lengths = {field: dict(known[field]) if known else {} for field in FIELDS}
        for n, lengths in enumerate(self.lengths.values()):
            lengths |= {r: e.lengths[n] for r, e in (added or entries).items() if e.lengths[n]}
        self._damping = {field: _damping(self.lengths[field].values()) for field in FIELDS}

    def covers_only(self, subset: Mapping[int, Entry]) -> bool:
        return len(subset) == len(self._entries)

    def match(self, terms: Sequence[str]) -> Matches:
        cached = self._weights if len(self._weights) < _MOST_CACHED_TERMS else {}
        if missing := [term for term in terms if term not in cached]:
            cached = self._weights = cached | self._look_up(missing)
        weights = sorted((cached[term] for term in terms), key=len, reverse=True)
        scores = dict(weights[0]) if weights else {}
        so_far = scores.get
        for more in weights[1:]:
            for row, weight in more.items():
                scores[row] = so_far(row, 0.0) + weight
        return Matches(scores, weights, sum(self._rarity(len(rows)) for rows in weights))

    def _look_up(self, terms: Sequence[str]) -> dict[str, dict[int, float]]:
        def weigh(db: Connection) -> dict[str, dict[int, float]] | None:
            db.execute("BEGIN")
            if (state := tables.state(db)) != self._checked:
                if state.epoch != self._epoch or not tables.holds_all(db, self._entries):
                    return None
                self._checked = state
            return {term: self._weigh(db, term) for term in terms}

        while (weights := self._database.run(weigh)) is None:
            # Since these entries were read, the file was lost or some of them were replaced.
            database = Database(None, tables.SCHEMA)
            self._checked, self._database = database.run(self._restore), database
        return weights

    def _restore(self, db: Connection) -> tables.State:
        for row, entry in self._entries.items():
            tables.add_item(db, entry.path, entry.whole_item(), row)
        return tables.state(db)

    def _weigh(self, db: Connection, term: str) -> dict[int, float]:
        weights: dict[int, float] = {}
        for field, damping in self._damping.items():
            counts = Counter(tables.occurrences(db, field, term)) if damping else Counter()
            most = _FIELD_WEIGHTS[field] * self._rarity(len(counts)) * (1 + _SATURATION)
            size = self.lengths[field]
            found = {r: most * n / (n + damping[size[r]]) for r, n in counts.items() if r in size}
            if weights:
                found = {row: weight + weights.get(row, 0.0) for row, weight in found.items()}
            weights |= found
        return weights

    def _rarity(self, matches: int) -> float:
        return math.log(1 + (max(0, len(self._entries) - matches) + 0.5) / (matches + 0.5))


def _damping(lengths: Collection[int]) -> dict[int, float]:
    """How many occurrences earn a row of each length half of a term's full weight."""
    per_word = _LENGTH_EFFECT * len(lengths) / (sum(lengths) or 1)
    return {n: _SATURATION * (1 - _LENGTH_EFFECT + per_word * n) for n in set(lengths)}


@dataclass(frozen=True, slots=True)
class Weights:
    meaning: float = 0.5
    """The model's share of a direct score. Keywords have the rest."""
    neighbour: float = 0.3
    """What an item lends to the next on each side. The ones beyond those get half."""
    answer: float = 0.25
    """What a question hands on to the item that follows it."""
    thread: float = 0.5
    """What the best item of a thread lends to the others."""
    coverage: float = 0.3
    """For having the query's words between an item and its neighbours."""
    author: float = 0.7
    date: float = 2.0
    when: float = 0.4
    """For an item that speaks of a time, if the query asks when."""


class Ranker:
    """Holds what every query over the same items needs."""

    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self._entries = entries
        self._provenance = Provenance(entries)
        self._recency: dict[int, int] = {}
        self._threads: dict[str, list[int]] = {}
        self._thread_of: dict[int, str] = {}
        self._neighbours: dict[int, tuple[int, ...]] = {}
        """The two rows before each and the two after, with 0 where there is none."""
        self._append(entries)

    def grown(self, entries: Mapping[int, Entry], added: Mapping[int, Entry]) -> "Ranker":
        """The ranker of `entries`, which are this one's and the `added`."""
        newest = next(reversed(self._recency), None)
        if newest is None or min(map(_age, added.values())) < _age(entries[newest]):
            return Ranker(entries)
        grown = copy.copy(self)
        grown._entries, grown._provenance = entries, self._provenance.grown(entries, added)
        grown._recency, grown._threads = self._recency.copy(), self._threads.copy()
        grown._thread_of, grown._neighbours = self._thread_of.copy(), self._neighbours.copy()
        grown._append(added)
        return grown

    def _append(self, entries: Mapping[int, Entry]) -> None:
        # An earlier ranker may share a thread's list, so each is replaced and not changed.
        longer: dict[str, list[int]] = {}
        for row in sorted(entries, key=lambda row: _age(entries[row])):
            self._recency[row] = len(self._recency)
            if name := entries[row].item.thread:
                if name not in longer:
                    longer[name] = [*self._threads.get(name, ())]
                self._thread_of[row] = name
                longer[name].append(row)
        self._threads |= longer
        for rows in longer.values():
            line = [0, 0, *rows, 0, 0]
            around = zip(line, line[1:], line[3:], line[4:], strict=False)
            self._neighbours.update(zip(rows, around, strict=True))

    def rank(
        self,
        query: str,
        keywords: Keywords,
        meanings: "Meanings | None",
        weights: Weights,
        limit: int,
    ) -> list[Hit]:
        cues, pool = self._provenance.cues(query), max(_POOL, 2 * limit)
        matches = keywords.match(query_terms(query))
        words = matches.scores
        if not keywords.covers_only(self._entries):
            words = {row: score for row, score in words.items() if row in self._entries}
        cosines = meanings.closest(cues.topic, self._entries, pool) if meanings else {}
        related = _RELATED
        if len(self._entries) <= _FEW:
            related = max(_RELATED_AMONG_FEW, min(_RELATED, max(cosines.values(), default=0)))
        least = _BEYOND_CHANCE if len(self._entries) >= _POOL else related
        if not words and max(cosines.values(), default=0) < least:
            cosines = {}
        dated = self._best({row: words.get(row, 0.0) for row in cues.dated}, pool)
        rows = {*self._best(words, pool), *dated, *(r for r, c in cosines.items() if c >= related)}
        if not rows:
            return []

        share = weights.meaning if cosines else 0.0
        best_words, best_cosine = max(words.values(), default=1), max(cosines.values(), default=0)
        floor = max(_UNRELATED, min(cosines.values()) if len(cosines) >= pool else 0)
        per_cosine = share / (best_cosine - floor) if best_cosine > floor else 0.0
        direct = {
            row: (1 - share) * words.get(row, 0) / best_words
            + per_cosine * max(0, cosines.get(row, 0) - floor)
            for row in rows
        }
        for row in dated:
            direct[row] = max(direct[row], _DATE_ALONE)
        scores = self._in_context(direct, matches, cues, weights, max(_FINALISTS, limit))

        # So far the scores only compare the items. This says how good the best one is.
        sureness = share * min(1, max(0, best_cosine) / _SURE)
        sureness += (1 - share) * min(1, best_words / matches.ideal) if words else 0
        scale = max(sureness, _DATE_ALONE if dated else 0) / (max(scores.values()) or 1)
        rounded = {row: max(0.0001, round(score * scale, 4)) for row, score in scores.items()}
        return [Hit(*self._entries[row][:2], rounded[row]) for row in self._best(rounded, limit)]

    def _in_context(
        self, direct: Mapping[int, float], matches: Matches, cues: Cues, weights: Weights, most: int
    ) -> dict[int, float]:
        scores = self._with_threads(direct, weights)
        favour = cues.favour(scores, weights.author, weights.date)
        finalists = self._best({row: score * favour[row] for row, score in scores.items()}, most)
        coverage = {row: self._coverage(row, matches) for row in finalists}
        per_word = weights.coverage / (max(coverage.values()) or 1)
        final = {row: scores[row] + per_word * coverage[row] for row in finalists}
        # The best match is lifted just above the rest, so that a busy thread cannot bury it.
        top = max(score * favour[row] for row, score in direct.items())
        lead = _LEAD * max(score * favour[row] for row, score in final.items())
        for row in (row for row, score in direct.items() if score * favour[row] == top):
            final[row] = lead / favour[row]
        return {
            row: score * favour[row] * (1 + weights.when * cues.tells_when(self._entries[row].item))
            for row, score in final.items()
        }

    def _with_threads(self, direct: Mapping[int, float], weights: Weights) -> dict[int, float]:
        scores = defaultdict(float, direct)
        best: dict[str, float] = defaultdict(float)
        for row, score in direct.items():
            if (name := self._thread_of.get(row)) is None:
                # An item that stands alone is all the context that it has.
                scores[row] *= 1 + weights.thread + weights.neighbour
                continue
            best[name] = max(best[name], score * weights.thread)
            earlier, before, after, later = self._neighbours[row]
            lent = score * weights.neighbour
            scores[earlier] += lent / 2
            scores[before] += lent
            scores[after] += lent
            scores[later] += lent / 2
            if after and self._entries[row].item.text.rstrip().endswith(("?", "？")):
                scores[row] -= score * weights.answer
                scores[after] += score * weights.answer
        thread_of = self._thread_of.get
        return {row: score + best[thread_of(row, "")] for row, score in scores.items() if row}

    def _coverage(self, row: int, matches: Matches) -> float:
        others, total = self._neighbours.get(row, ()), 0.0
        for term in matches.by_term:
            most = term.get(row, 0.0)
            for other in others:
                if other in term:
                    most = max(most, _NEIGHBOURS_WORD * term[other])
            total += most
        return total

    def _best(self, scores: Mapping[int, float], count: int) -> list[int]:
        """Age does nothing but break ties."""
        cut = heapq.nlargest(count, scores.values())[-1] if scores else 0
        rows = [row for row, score in scores.items() if score >= cut]
        rows.sort(key=self._recency.__getitem__, reverse=True)
        rows.sort(key=scores.__getitem__, reverse=True)
        return rows[:count]


def _age(entry: Entry) -> tuple[float, str]:
    return entry.item.time or 0, entry.order
