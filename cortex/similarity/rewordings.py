"""Finds atoms that say the same in other words, by their embeddings."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice

from cortex.documents.markdown import prose_lines
from cortex.search.embedder import Embedder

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


def nearest(
    ours: Sequence[str], theirs: Sequence[str], embedder: Embedder
) -> Iterator[tuple[int, int, float, float]]:
    """For each of our texts, the closest of theirs, with their cosine and its margin.

    A margin runs from -1 to 1, and is 0 where two texts start to look like a rewording.
    """
    from cortex.search.nearest import BLOCK, Nearest

    rows, columns = (
        [number for number, text in enumerate(texts) if _is_enough(text)]
        for texts in (ours, theirs)
    )
    if not rows or not columns:
        return
    texts = list(dict.fromkeys([*(theirs[n] for n in columns), *(ours[n] for n in rows)]))
    vectors, places = embedder.embed(texts), {text: n for n, text in enumerate(texts)}
    holders = defaultdict(list)
    for column in columns:
        holders[places[theirs[column]]].append(column)
    index = Nearest(vectors, len(rows))
    index.add(list(holders))
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        # In one catalogue the closest text is the text itself.
        best, cosines = index.closest(vectors[[places[ours[n]] for n in block]], _NEIGHBOURS + 1)
        for row, found, scores in zip(block, best.tolist(), cosines.tolist(), strict=True):
            near = ((n, s) for place, s in zip(found, scores, strict=True) for n in holders[place])
            for column, cosine in islice(near, _NEIGHBOURS + 1):
                if (margin := _margin(cosine, ours[row], theirs[column])) >= -1:
                    yield row, column, cosine, margin


def _margin(cosine: float, first: str, second: str) -> float:
    """A long text's vector is a mean, which draws it near to every text in its field."""
    words = max(len(first.split()), len(second.split()))
    length = min(1.0, max(0.0, math.log(words / _SHORT_WORDS, _MOST_WORDS / _SHORT_WORDS)))
    bar = _SHORT_BAR + (_LONG_BAR - _SHORT_BAR) * length
    return min(1.0, (cosine - bar) / (1 - bar if cosine > bar else _DOUBT))


def _is_enough(text: str) -> bool:
    return len(text.split()) >= _FEWEST_WORDS or (not text.isascii() and len(text) > 30)
