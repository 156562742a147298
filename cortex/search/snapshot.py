"""The items of an index at one moment, and the questions that can be asked of them."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from cortex.search.embedder import Embedder
from cortex.search.item import Hit, Item
from cortex.search.tables import Database, Entry, State
from cortex.search.words import plain_words

if TYPE_CHECKING:
    from cortex.search.meanings import Meanings
    from cortex.search.ranking import Ranker, Weights


T = TypeVar("T")

_MOST_DERIVED = 64


Entries = Mapping[int, Entry]

_MOST_RIVALS = 50


class Subset:
    """Some of one snapshot's items. Its length is their number."""

    def __init__(self, entries: Entries, ranker: "Ranker | None" = None) -> None:
        self.entries = entries
        self._ranker = ranker

    @property
    def ranker(self) -> "Ranker":
        from cortex.search.ranking import Ranker

        self._ranker = self._ranker or Ranker(self.entries)
        return self._ranker

    def grown(self, added: Entries) -> "Subset":
        if not added:
            return self
        entries = {**self.entries, **added}
        return Subset(entries, self._ranker and self._ranker.grown(entries, added))

    @cached_property
    def items(self) -> Mapping[str, Item]:
        """By path, in order."""
        return {
            entry.path: entry.item
            for entry in sorted(self.entries.values(), key=lambda entry: entry.path)
        }

    def __len__(self) -> int:
        return len(self.entries)


class Snapshot:
    def __init__(
        self,
        entries: Entries,
        database: Database,
        state: State,
        last: "Snapshot | None",
        added: Entries | None,
    ) -> None:
        """`added` is what the last one lacks, if that is the only difference between the two."""
        self.entries = entries
        self.state = state
        self._database = database
        self._everything = Subset(entries)
        self._derived: dict[Hashable, Any] = {}
        self._added = added or {}
        self._inherited: dict[Hashable, Any] = last._derived.copy() if last and added else {}
        self._lock = threading.RLock()
        self._meanings: Meanings | None = last._meanings if last else None

    @property
    def items(self) -> Mapping[str, Item]:
        """By path, in order."""
        return self._everything.items

    def derived(
        self, key: Hashable, make: Callable[[], T], grow: Callable[[T, Entries], T] | None = None
    ) -> T:
        """What `make` gives, remembered under the key for as long as it is in use.

        After a mere addition, `grow` gets the last snapshot's value and the new entries instead.
        It must give what `make` would, and leave that value as it is.
        """
        with self._lock:
            value: T
            if key in self._derived:
                value = self._derived.pop(key)
            elif grow and key in self._inherited:
                value = grow(self._inherited.pop(key), self._added)
            else:
                value = make()
            self._derived[key] = value
            if len(self._derived) > _MOST_DERIVED:
                del self._derived[next(iter(self._derived))]
            return value

    def subset(self, key: Hashable, keep: Callable[[Item], bool]) -> Subset:
        """The items that pass a test. The key must stand for all that the test depends on."""

        def kept(entries: Entries) -> Entries:
            return {row: entry for row, entry in entries.items() if keep(entry.item)}

        return self.derived(
            (Subset, key),
            lambda: Subset(kept(self.entries)),
            lambda last, added: last.grown(kept(added)),
        )

    def search(
        self,
        query: str,
        embedder: Embedder | None = None,
        *,
        limit: int = 10,
        within: Subset | None = None,
        weights: "Weights | None" = None,
    ) -> list[Hit]:
        """The relevant items, best first."""
        from cortex.search.ranking import Keywords, Weights

        subset = self._everything if within is None else within
        if not subset or limit < 1 or not query.strip():
            return []
        keywords = self.derived(
            Keywords,
            lambda: Keywords(self.entries, self._database, self.state),
            lambda last, added: Keywords(
                self.entries, self._database, self.state, last.lengths, added
            ),
        )
        meanings = self._meanings_by(embedder) if embedder else None
        return subset.ranker.rank(query, keywords, meanings, weights or Weights(), limit)

    def similar_pairs(
        self,
        threshold: float,
        embedder: Embedder | None = None,
        *,
        within: Subset | None = None,
        without: Container[str] = (),
    ) -> list[tuple[Item, Item, float]]:
        """Each item after the first of its group, closest first: by cosine, or by shared words."""
        entries = self.entries if within is None else within.entries
        rows = sorted(entries, key=lambda row: entries[row].path)
        texts = {r: entries[r].item.text for r in rows if entries[r].item.id not in without}
        if len(texts) < 2:
            return []
        readable = {r: t for r, t in texts.items() if embedder and embedder.model.can_read(t)}
        found = overlapping_pairs({r: t for r, t in texts.items() if r not in readable}, threshold)
        if embedder:
            found += self._meanings_by(embedder).pairs(readable, threshold)
        ranked = sorted((-score, entries[a].path, entries[b].path, a, b) for a, b, score in found)
        return [(entries[a].item, entries[b].item, -minus) for minus, _, _, a, b in ranked]

    def _meanings_by(self, embedder: Embedder) -> "Meanings":
        from cortex.search.meanings import Meanings

        with self._lock:
            last = self._meanings
            if not (last and last.entries is self.entries and last.model is embedder.model):
                last = self._meanings = Meanings(self.entries, embedder, last)
            return last


def overlapping_pairs(texts: Mapping[int, str], threshold: float) -> list[tuple[int, int, float]]:
    """Pairs each text with the first of its group, where Dice's coefficient reaches the threshold.

    Every pair would be too many: a thousand texts that are all alike make half a million.
    """
    words = {row: set(plain_words(text)) for row, text in texts.items()}
    counts = Counter(word for found in words.values() for word in found)
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for row, own in words.items():
        # Two sets that overlap enough must share one of their rarest few words.
        needed = math.ceil(len(own) * threshold / (2 - threshold) - 1e-9)
        rarest = sorted(own, key=lambda word: (counts[word], word))[: len(own) - needed + 1]
        rivals = {other for word in rarest for other in holders[word][-_MOST_RIVALS:]}
        scores = ((2 * len(own & words[r]) / (len(own) + len(words[r])), r) for r in rivals)
        score, first = max(scores, default=(0, row))
        if score >= threshold:
            pairs.append((first, row, round(score, 4)))
            continue
        for word in rarest:
            holders[word].append(row)
    return pairs
