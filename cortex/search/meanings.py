"""The vectors of a snapshot, as one matrix."""

from collections.abc import Iterable, Mapping

import numpy as np

from cortex.search.embedder import Embedder
from cortex.search.model import Vectors, centre
from cortex.search.tables import Entry

_BLOCK = 512


class Meanings:
    def __init__(
        self, entries: Mapping[int, Entry], embedder: Embedder, last: "Meanings | None"
    ) -> None:
        self.entries = entries
        self.model = embedder.model
        passages = {row: text for row, e in entries.items() if (text := e.item.passage).strip()}
        known = last._pieces if last and last.model is self.model else {}
        new = [text for text in passages.values() if text not in known]
        known = known | dict(zip(new, embedder.embed_pieces(new), strict=True))
        self._pieces: dict[str, Vectors] = {text: known[text] for text in passages.values()}
        pieces = [known[text] for text in passages.values()]
        self._rows = np.array(list(passages), np.int64)
        self._places = {row: place for place, row in enumerate(passages)}
        self._starts = np.cumsum([0, *map(len, pieces)])[:-1]
        self._matrix = np.concatenate(pieces or [np.zeros((0, self.model.dimensions), np.float32)])

    def places(self, rows: Iterable[int]) -> "np.typing.NDArray[np.intp]":
        return np.array([self._places[row] for row in rows if row in self._places], np.intp)

    def closeness(self, query: str) -> dict[int, float]:
        """The cosine of each row's closest piece."""
        if not len(self._rows):
            return {}
        cosines = np.einsum("ij,j->i", self._matrix, centre(self.model.encode(query)))
        best = np.maximum.reduceat(cosines, self._starts)
        return dict(zip(self._rows.tolist(), best.tolist(), strict=True))

    def pairs(self, rows: Iterable[int], threshold: float) -> list[tuple[int, int, float]]:
        if len(places := self.places(rows)) < 2:
            return []
        whole = np.add.reduceat(self._matrix, self._starts)[places]
        whole /= np.linalg.norm(whole, axis=1, keepdims=True)
        names = self._rows[places].tolist()
        pairs = []
        for start in range(0, len(whole), _BLOCK):
            cosines = (whole[start : start + _BLOCK] @ whole[start:].T).round(4)
            for a, b in np.argwhere(cosines >= threshold).tolist():
                if a < b:
                    pairs.append((names[start + a], names[start + b], round(cosines.item(a, b), 4)))
        return pairs
