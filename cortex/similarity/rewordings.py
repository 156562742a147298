"""Finds atoms that say the same in other words, by their embeddings."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence

from cortex.documents.markdown import prose_lines
from cortex.search.embedder import Embedder

_MOST_WORDS = 300
_SHORT_WORDS = 40
_FEWEST_WORDS = 12
# The cosine from which two short texts, or two long ones, count as a rewording.
_SHORT_BAR, _LONG_BAR = 0.62, 0.82
_DOUBT = 0.12
_NEIGHBOURS = 3
_COSINES_AT_ONCE = 2_000_000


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
    import numpy as np

    rows, columns = (
        [number for number, text in enumerate(texts) if _is_enough(text)]
        for texts in (ours, theirs)
    )
    if not rows or not columns:
        return
    texts = list(dict.fromkeys([*(theirs[n] for n in columns), *(ours[n] for n in rows)]))
    vectors, places = embedder.embed(texts), {text: n for n, text in enumerate(texts)}
    second = vectors[[places[theirs[n]] for n in columns]]
    # In one catalogue the closest text is the text itself.
    wanted = min(len(columns), _NEIGHBOURS + 1)
    step = max(1, _COSINES_AT_ONCE // len(columns))
    for start in range(0, len(rows), step):
        cosines = vectors[[places[ours[n]] for n in rows[start : start + step]]] @ second.T
        for row, best in enumerate(np.argpartition(-cosines, wanted - 1, axis=1)[:, :wanted]):
            for column in best:
                pair, cosine = (rows[start + row], columns[column]), float(cosines[row, column])
                if (margin := _margin(cosine, ours[pair[0]], theirs[pair[1]])) >= -1:
                    yield *pair, cosine, margin


def _margin(cosine: float, first: str, second: str) -> float:
    """A long text's vector is a mean, which draws it near to every text in its field."""
    words = max(len(first.split()), len(second.split()))
    length = min(1.0, max(0.0, math.log(words / _SHORT_WORDS, _MOST_WORDS / _SHORT_WORDS)))
    bar = _SHORT_BAR + (_LONG_BAR - _SHORT_BAR) * length
    return min(1.0, (cosine - bar) / (1 - bar if cosine > bar else _DOUBT))


def _is_enough(text: str) -> bool:
    return len(text.split()) >= _FEWEST_WORDS or (not text.isascii() and len(text) > 30)
