"""The vectors of a snapshot, as one matrix."""

import contextlib
from collections.abc import Iterable, Mapping
from itertools import islice, pairwise
from operator import is_

import numpy as np
from numpy.typing import NDArray

from cortex.search.embedder import Embedder, embedded_texts
from cortex.search.model import Halves, Vectors, centre
from cortex.search.nearest import BLOCK, Nearest
from cortex.search.tables import Entry

# A title is embedded apart: among the words of its text, it would count for next to nothing.
_TITLE_WEIGHT = 0.6
# About the length of their sum, so that items with and without a title can be compared.
_TITLED_LENGTH = 1.35
_SPARE_ROWS = 256


class Meanings:
    def __init__(
        self, entries: Mapping[int, Entry], embedder: Embedder, last: "Meanings | None"
    ) -> None:
        self.entries = entries
        self.model = embedder.model
        self._texts: dict[int, tuple[str, ...]] = {}
        self._pieces: dict[str, Halves] = {}
        self._rows = np.zeros(0, np.int64)
        self._starts = np.zeros(0, np.int64)
        self._matrix: Vectors = np.zeros((0, self.model.dimensions), np.float32)
        self._room: list[Vectors] = []
        """The array that the matrix begins, until a successor takes it to write further rows in."""
        self._places: dict[int, tuple[object, NDArray[np.intp]]] = {}
        known = last._pieces if last and last.model is self.model else {}
        # Entries keep their order as they grow, and one that is unchanged is the same object.
        if (
            last
            and known
            and len(last.entries) <= len(entries)
            and all(map(is_, last.entries.values(), entries.values()))
        ):
            self._texts, self._pieces, self._room = last._texts.copy(), known.copy(), last._room
            self._rows, self._starts, self._matrix = last._rows, last._starts, last._matrix
            entries = dict(islice(entries.items(), len(last.entries), None))
        self._append(entries, embedder, known)

    def _append(
        self, entries: Mapping[int, Entry], embedder: Embedder, known: Mapping[str, Halves]
    ) -> None:
        texts = {
            row: embedded_texts(entry.item) for row, entry in entries.items() if entry.lengths[0]
        }
        wanted = dict.fromkeys(text for each in texts.values() for text in each)
        new = [text for text in wanted if text not in known]
        self._texts |= texts
        self._pieces |= {text: known[text] for text in wanted if text in known}
        self._pieces |= zip(new, embedder.embed_pieces(new), strict=True)
        sizes = (len(self._pieces[text]) for text, *_ in texts.values())
        bounds = np.cumsum([len(self._matrix), *sizes])
        self._rows = np.concatenate([self._rows, np.array(list(texts), np.int64)])
        self._starts = np.concatenate([self._starts, bounds[:-1]])
        room = self._room_for(bounds[-1])
        for (start, end), each in zip(pairwise(bounds.tolist()), texts.values(), strict=True):
            room[start:end] = self._titled(*each)
        self._matrix, self._room = room[: bounds[-1]], [room]

    def _room_for(self, rows: int) -> Vectors:
        """An array that begins with the matrix, and that no one else will add to."""
        with contextlib.suppress(IndexError):
            if len(room := self._room.pop()) >= rows:
                return room
        room = np.empty((rows + _SPARE_ROWS, self.model.dimensions), np.float32)
        room[: len(self._matrix)] = self._matrix
        return room

    def closest(self, query: str, among: Mapping[int, Entry], count: int) -> dict[int, float]:
        """The rows with the closest pieces, and their cosines."""
        if not len(places := self._places_of(among)) or not self.model.can_read(query):
            return {}
        # Unlike a matrix product, this starts no threads, which cost more than they save here.
        cosines = np.einsum("ij,j->i", self._matrix, centre(self.model.encode(query)))
        cosines = np.maximum.reduceat(cosines, self._starts)[places].round(5)
        kept = cosines >= (np.partition(cosines, -count)[-count] if len(places) > count else -1)
        return dict(zip(self._rows[places[kept]].tolist(), cosines[kept].tolist(), strict=True))

    def pairs(self, among: Iterable[int], threshold: float) -> list[tuple[int, int, float]]:
        """Pairs each text with the first of its group, as `overlapping_pairs` does."""
        rows = [row for row in among if row in self._texts]
        whole = np.array([centre(self._pieces[self._texts[row][0]]) for row in rows])
        pairs, firsts = [], Nearest(whole, len(whole))
        for start in range(0, len(whole), BLOCK):
            block = whole[start : start + BLOCK]
            earlier, scores = firsts.closest(block, 1)
            # The firsts of this block are not in the index yet, so they are compared directly.
            table = np.hstack([scores, block @ block.T]).round(4)
            is_first = np.arange(table.shape[1]) < (known := scores.shape[1])
            for place, cosines in enumerate(table):
                best = int((among_firsts := cosines * is_first).argmax())
                if among_firsts[best] >= threshold:
                    first = earlier.item(place, 0) if best < known else start + best - known
                    pairs.append((rows[first], rows[start + place], round(cosines.item(best), 4)))
                else:
                    is_first[known + place] = True
            firsts.add((start + np.flatnonzero(is_first[known:])).tolist())
        return pairs

    def _titled(self, text: str, title: str | None = None) -> Vectors | Halves:
        if title is None:
            return self._pieces[text]
        both = self._pieces[text] + _TITLE_WEIGHT * centre(self._pieces[title])
        return np.asarray(both / _TITLED_LENGTH, np.float32)

    def _places_of(self, among: Mapping[int, Entry]) -> NDArray[np.intp]:
        if len(among) == len(self.entries):
            return np.arange(len(self._rows))
        if (known := self._places.get(id(among))) is None:
            # The mapping is kept too, so that no other can be given its id.
            known = among, np.flatnonzero(np.isin(self._rows, list(among)))
            self._places = dict([*self._places.items()][-15:]) | {id(among): known}
        return known[1]
