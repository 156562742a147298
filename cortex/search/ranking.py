"""Turns keyword and model scores into one order."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cortex.search.item import Hit
from cortex.search.keywords import Keywords
from cortex.search.tables import Entry
from cortex.search.words import query_terms

if TYPE_CHECKING:
    from cortex.search.meanings import Meanings

_LEAST_COSINE = 0.2


class Ranker:
    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self._entries = entries

    def rank(
        self, query: str, keywords: Keywords, meanings: "Meanings | None", share: float, limit: int
    ) -> list[Hit]:
        words, _ = keywords.scores(query_terms(query))
        cosines = meanings.closeness(query) if meanings else {}
        share, best = share if meanings else 0.0, max(words.values(), default=1.0)
        hits = [
            Hit(path, item, share * max(0, cosine) + (1 - share) * words.get(row, 0) / best)
            for row, (path, item, _) in self._entries.items()
            if (cosine := cosines.get(row, 0.0)) >= _LEAST_COSINE or row in words
        ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.path))[:limit]
