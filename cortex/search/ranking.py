"""Turns keyword and model scores into one order.

Each item gets a direct score from its own text. Its thread adds to that, and the sum is multiplied
for an author or a date that the query names. Only a fixed number of the best items are followed up.
"""

import copy
import heapq
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cortex.search.cues import Cues, Provenance
from cortex.search.item import Hit
from cortex.search.keywords import Keywords, Matches
from cortex.search.tables import Entry
from cortex.search.words import query_terms

if TYPE_CHECKING:
    from cortex.search.meanings import Meanings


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
        least = _BEYOND_CHANCE if len(self._entries) >= _POOL else _RELATED
        if not words and max(cosines.values(), default=0) < least:
            cosines = {}
        dated = self._best({row: words.get(row, 0.0) for row in cues.dated}, pool)
        rows = {*self._best(words, pool), *dated, *(r for r, c in cosines.items() if c >= _RELATED)}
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
