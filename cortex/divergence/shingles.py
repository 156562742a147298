"""Finds copies by the runs of three words that two texts share, in near-linear time."""

import heapq
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

from cortex.documents.text import composed

_GAPS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_WIDE_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W_\u2e80-\u9fff\uac00-\ud7af]+")
_SKETCH = 48
_MOST_POSTINGS = 64
_MOST_CANDIDATES = 12
# The weight of a run that is in one, two, three or more texts of a catalogue. What a team repeats
# in several of its own files is its boilerplate, and says little of which file this is.
_WEIGHTS = (1.0, 1 / 8, 1 / 27, 1 / 30)

Shingles = frozenset[int]


@dataclass(frozen=True, slots=True)
class Overlap:
    shared: float
    """The share of both texts that they have in common."""
    distinctive: float
    """The same of the text that shares most, with boilerplate discounted."""

    @property
    def confidence(self) -> float:
        return min(self.shared, self.distinctive)


def shingles(text: str) -> Shingles:
    """Letter case, punctuation and layout play no part."""
    if text.isascii():
        words = text.lower().encode().translate(_GAPS).split()
    else:
        words = " ".join(_WIDE_WORD.findall(composed(text).casefold())).encode().split()
    # Python hashes a tuple of numbers alike in every process, which it does not do for text.
    codes = list(map(crc32, words))
    return frozenset(map(hash, zip(codes, codes[1:], codes[2:], strict=False)))


class Repeats:
    """Which runs of words recur within a catalogue."""

    def __init__(self, catalogues: Iterable[Iterable[Shingles]], expected: int = 1) -> None:
        """`expected` is 2 when both texts of a pair come from the one catalogue."""
        self._tiers: list[set[int]] = [set() for _ in _WEIGHTS[1:]]
        for texts in catalogues:
            seen: list[set[int]] = [set() for _ in range(len(self._tiers) + expected)]
            for text in set(texts):
                again: Shingles = text
                for tier in seen:
                    again, fresh = again & tier, again
                    tier |= fresh
                    if not again:
                        break
            for tier, found in zip(self._tiers, seen[expected:], strict=True):
                tier |= found

    def weight(self, runs: Shingles) -> float:
        total = 0.0
        for weight, tier in zip(_WEIGHTS, self._tiers, strict=False):
            repeated = runs & tier
            total += weight * (len(runs) - len(repeated))
            runs = repeated
        return total + _WEIGHTS[-1] * len(runs)

    def overlap(self, first: Shingles, second: Shingles) -> Overlap:
        if not (common := first & second):
            return Overlap(0.0, 0.0)
        shared = 2 * len(common) / (len(first) + len(second))
        return Overlap(shared, self.weight(common) / min(self.weight(first), self.weight(second)))


def candidates(ours: Sequence[Shingles], theirs: Sequence[Shingles]) -> Iterator[tuple[int, int]]:
    """The pairs worth measuring: those whose smallest hashes, a fair sample, agree often."""
    index: dict[int, list[int]] = defaultdict(list)
    for number, text in enumerate(theirs):
        for run in heapq.nsmallest(_SKETCH, text):
            index[run].append(number)
    for number, text in enumerate(ours):
        sketch = heapq.nsmallest(_SKETCH, text)
        hits: Counter[int] = Counter()
        for run in sketch:
            hits.update(index.get(run, ())[:_MOST_POSTINGS])
        for other, count in hits.most_common(_MOST_CANDIDATES):
            if count * 8 >= len(sketch):
                yield number, other
