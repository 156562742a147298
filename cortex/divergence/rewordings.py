"""Finds atoms that say the same in other words, by their embeddings."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from cortex.documents.markdown import prose_lines
from cortex.search import Embedder

_MOST_WORDS = 300
_SHORT_WORDS = 40
_FEWEST_WORDS = 12
# The cosine from which two short texts, or two long ones, count as a rewording.
_SHORT_BAR, _LONG_BAR = 0.62, 0.82
_DOUBT = 0.12
_NEIGHBOURS = 3
_ROWS_AT_ONCE = 1024


def essences(texts: Sequence[str], expected: int = 1) -> list[str]:
    """The opening of each text, without its code or the lines that its catalogue repeats."""
    lines = {
        text: [" ".join(line.split()) for _, line in prose_lines(text) if line.strip()]
        for text in texts
    }
    counts = Counter(line for each in lines.values() for line in set(each))
    own = (" ".join(line for line in lines[text] if counts[line] <= expected) for text in texts)
    return [" ".join(text.split()[:_MOST_WORDS]) for text in own]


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
    vectors = embedder.embed([*(ours[n] for n in rows), *(theirs[n] for n in columns)])
    first, second = vectors[: len(rows)], vectors[len(rows) :]
    # In one catalogue the closest text is the text itself.
    wanted = min(len(columns), _NEIGHBOURS + 1)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        cosines = first[start : start + _ROWS_AT_ONCE] @ second.T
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
