"""Finds copies by the runs of three words that two texts share, in near-linear time."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

from cortex.documents.text import composed

_GAPS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_WIDE_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W_\u2e80-\u9fff\uac00-\ud7af]+")
_SKETCH = 48
_MOST_POSTINGS = 64
_MOST_CANDIDATES = 12
_NEGLIGIBLE = 0.25
_FAMILY = 0.9
_TELLING_SIZE = 20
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


class Collection:
    """The distinct texts of one catalogue, and the runs of words that it repeats."""

    def __init__(self, texts: Sequence[Shingles]) -> None:
        self.texts = texts
        # The smallest hashes are a fair sample of a text, and the same sample in its copies.
        self._sketches = [sorted(text)[:_SKETCH] for text in texts]
        self._index: dict[int, list[int]] = defaultdict(list)
        self._tiers: list[set[int]] = [set() for _ in range(len(_WEIGHTS) + 1)]
        for number, text in enumerate(texts):
            # Versions of one text are a family, and not a sign that all of it is boilerplate.
            if all(
                _shared(text, texts[n]) < _FAMILY for n in self.near(self._sketches[number], 0.7)
            ):
                self._count(text)
            for run in self._sketches[number]:
                self._index[run].append(number)

    def near(self, sketch: Sequence[int], least: float) -> list[int]:
        hits = Counter(n for run in sketch for n in self._index.get(run, ())[:_MOST_POSTINGS])
        return [
            n for n, count in hits.most_common(_MOST_CANDIDATES) if count >= least * len(sketch)
        ]

    def overlaps(self, number: int, other: "Collection") -> Iterator[tuple[int, Overlap]]:
        """The texts there that are worth measuring against one of ours, each measured."""
        ours, spare = self.texts[number], int(other is self)
        # A small catalogue cannot show what its boilerplate is, so the other one is asked too.
        our_judges = [self] if len(self.texts) >= _TELLING_SIZE else [self, other]
        their_judges = [other] if len(other.texts) >= _TELLING_SIZE else [self, other]
        for found in other.near(self._sketches[number], 0.125):
            theirs = other.texts[found]
            common = ours & theirs
            shared = 2 * len(common) / (len(ours) + len(theirs))
            if shared >= _NEGLIGIBLE:
                sides = (ours, our_judges), (theirs, their_judges)
                kept = max(_weight(common, j, spare) / _weight(text, j, spare) for text, j in sides)
                yield found, Overlap(shared, kept)

    def repeated(self, runs: Shingles, times: int) -> Shingles:
        return runs & self._tiers[times - 1]

    def _count(self, runs: Shingles) -> None:
        for tier in self._tiers:
            again = runs & tier
            tier |= runs
            if not (runs := again):
                return


def _weight(runs: Shingles, judges: Sequence[Collection], spare: int) -> float:
    """`spare` is 1 where both texts of the pair are in the catalogue, and so repeat each other."""
    total = 0.0
    for times, weight in enumerate(_WEIGHTS[:-1], 2 + spare):
        repeated = frozenset().union(*(judge.repeated(runs, times) for judge in judges))
        total += weight * (len(runs) - len(repeated))
        runs = repeated
    return total + _WEIGHTS[-1] * len(runs)


def _shared(first: Shingles, second: Shingles) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
