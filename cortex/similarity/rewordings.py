"""Finds atoms that say the same in other words, by their embeddings."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from cortex.documents.markdown import prose_lines
from cortex.search.embedder import Embedder

if TYPE_CHECKING:
    from cortex.search.model import Vectors

_MOST_WORDS = 300
_SHORT_WORDS = 40
_FEWEST_WORDS = 12
# The cosine from which two short texts, or two long ones, count as a rewording.
_SHORT_BAR, _LONG_BAR = 0.62, 0.82
_DOUBT = 0.12
_NEIGHBOURS = 3


def repeated_lines(texts: Iterable[str], expected: int) -> set[int]:
    """The hashes of the lines that more than so many of the texts have."""
    import numpy as np

    every = np.fromiter((mark for text in texts for mark in set(map(hash, _lines(text)))), np.int64)
    marks, counts = np.unique(every, return_counts=True)
    return set(marks[counts > expected].tolist())


def essence(text: str, repeated: Container[int]) -> str:
    """The opening of a text, without its code or the lines that its catalogue repeats."""
    own = " ".join(line for line in _lines(text) if hash(line) not in repeated)
    return " ".join(own.split()[:_MOST_WORDS])


def _lines(text: str) -> Iterator[str]:
    return (" ".join(line.split()) for _, line in prose_lines(text) if line.strip())


class Embedded(NamedTuple):
    """Some texts, by their numbers. The texts themselves would take more memory than all this."""

    places: Mapping[int, int]
    """The row of each text that is long enough to judge. Equal texts have the same."""
    vectors: "Vectors"
    words: Sequence[int]
    """How many each row has."""

    def only(self, numbers: Iterable[int]) -> "Embedded":
        return self._replace(places={n: self.places[n] for n in numbers if n in self.places})


def embedded(texts: Iterable[tuple[int, str]], embedder: Embedder) -> Embedded:
    rows: dict[str, int] = {}
    places = {n: rows.setdefault(text, len(rows)) for n, text in texts if _is_enough(text)}
    return Embedded(places, embedder.embed(list(rows)), [len(text.split()) for text in rows])


def nearest(ours: Embedded, theirs: Embedded) -> Iterator[tuple[int, int, float, float]]:
    """For each of our texts, the closest of theirs, with their cosine and its margin.

    A margin runs from -1 to 1, and is 0 where two texts start to look like a rewording.
    """
    from cortex.search.nearest import BLOCK, Nearest

    holders = defaultdict(list)
    for column, place in theirs.places.items():
        holders[place].append(column)
    rows = list(ours.places) if holders else []
    index = Nearest(theirs.vectors, len(rows))
    index.add(list(holders))
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        # In one catalogue the closest text is the text itself.
        queries = ours.vectors[[ours.places[row] for row in block]]
        best, cosines = index.closest(queries, _NEIGHBOURS + 1)
        for row, found, scores in zip(block, best.tolist(), cosines.tolist(), strict=True):
            near = ((n, s) for place, s in zip(found, scores, strict=True) for n in holders[place])
            for column, cosine in islice(near, _NEIGHBOURS + 1):
                words = max(ours.words[ours.places[row]], theirs.words[theirs.places[column]])
                if (margin := _margin(cosine, words)) >= -1:
                    yield row, column, cosine, margin


def _margin(cosine: float, words: int) -> float:
    """A long text's vector is a mean, which draws it near to every text in its field."""
    length = min(1.0, max(0.0, math.log(words / _SHORT_WORDS, _MOST_WORDS / _SHORT_WORDS)))
    bar = _SHORT_BAR + (_LONG_BAR - _SHORT_BAR) * length
    return min(1.0, (cosine - bar) / (1 - bar if cosine > bar else _DOUBT))


def _is_enough(text: str) -> bool:
    return len(text.split()) >= _FEWEST_WORDS or (not text.isascii() and len(text) > 30)
