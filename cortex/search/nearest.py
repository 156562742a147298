"""Finds the closest vectors without comparing every pair."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortex.search.model import Vectors

# With no more than this on either side, comparing every pair is exact and also quicker.
MOST_EXACT = 2_000
BLOCK = 512
"""How many vectors to ask about at once, so that their cosines stay small in memory."""

_SPARE = 4
_COSINES_AT_ONCE = 2_000_000


class Nearest:
    """Some rows of a matrix of unit vectors. Many are kept in an HNSW graph."""

    def __init__(self, vectors: Vectors, queries: int) -> None:
        """`queries` is how many will be asked about in all."""
        self._vectors = vectors
        self._is_worth_a_graph = queries > MOST_EXACT and find_spec("faiss") is not None
        self._rows = np.zeros(0, np.intp)
        self._graph: Any = None

    def add(self, rows: Sequence[int]) -> None:
        self._rows = np.concatenate([self._rows, np.array(rows, np.intp)])
        if not self._is_worth_a_graph or len(self._rows) <= MOST_EXACT:
            return
        if self._graph is None:
            self._graph = _graph(self._vectors.shape[1])
        for start in range(self._graph.ntotal, len(self._rows), BLOCK):
            self._graph.add(self._vectors[self._rows[start : start + BLOCK]])

    def closest(self, queries: Vectors, count: int) -> tuple[NDArray[np.intp], Vectors]:
        """For each query, up to so many rows and their exact cosines, the closest first."""
        if self._graph is None:
            places = self._compared(queries, min(count, len(self._rows)))
        else:
            # A short answer is padded with -1.
            places = self._graph.search(queries, count + _SPARE)[1].clip(0)
        rows = self._rows[np.sort(places)]
        cosines = np.einsum("qd,qkd->qk", queries, self._vectors[rows])
        order = np.argsort(-cosines, kind="stable")[:, :count]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)

    def _compared(self, queries: Vectors, count: int) -> NDArray[np.intp]:
        step, kept = _COSINES_AT_ONCE // BLOCK, [np.zeros((len(queries), 0), np.intp)]
        for start in range(0, len(self._rows), step):
            cosines = queries @ self._vectors[self._rows[start : start + step]].T
            wanted = min(count, cosines.shape[1])
            kept.append(start + np.argpartition(-cosines, wanted - 1)[:, :wanted])
        return np.hstack(kept)


def _graph(dimensions: int) -> Any:
    import faiss

    # With one thread, the same vectors always make the same graph.
    faiss.omp_set_num_threads(1)
    graph: Any = faiss.index_factory(dimensions, "HNSW16,SQfp16", faiss.METRIC_INNER_PRODUCT)
    graph.hnsw.efConstruction, graph.hnsw.efSearch = 64, 64
    return graph
