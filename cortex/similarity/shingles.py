"""Finds copies by the runs of three words that two texts share, in near-linear time."""

import re
import string
import sys
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise, repeat
from struct import iter_unpack
from typing import Any, NamedTuple
from zlib import crc32

from cortex.documents.text import composed
from cortex.storage.parallel import parallel_map

_GAPS = bytes.maketrans(
    (string.ascii_uppercase + string.punctuation).encode(),
    (string.ascii_lowercase + " " * len(string.punctuation)).encode(),
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]{1,20}")
_IDEOGRAPH = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]")
_LIST_NUMBER = re.compile(rb"\n[ \t]*\d{1,3}[.)] ")
_SAMPLE = 192
_SKETCH = 32
_MOST_POSTINGS = 64
_MOST_CANDIDATES = 12
_NEGLIGIBLE = 0.25
_FAMILY = 0.9
_RUNS_A_RANGE = 40_000
_MOST_RANGES = 24
_BEYOND = 2**64
_TELLING_SIZE = 20
# The weight of a run that is in one, two, three or more texts of a catalogue. What a team repeats
# in several of its own files is its boilerplate, and says little of which file this is.
# They are whole numbers, so that a sum is the same in any order.
_WEIGHTS = tuple(1080 // part for part in (1, 8, 27, 30))

Runs = frozenset[int]


@dataclass(frozen=True, slots=True)
class Overlap:
    shared: float
    """The share of both texts that they have in common."""
    confidence: float
    """That, or less: the share of the text that shares most, with boilerplate discounted."""


class Shingles(NamedTuple):
    """A text's runs with the smallest hashes: a fair sample, and the same one in its copies."""

    whole: int
    """A hash of all of its words."""
    packed: bytes
    """As numbers they would take five times the memory."""

    @property
    def runs(self) -> Sequence[int]:
        """In order. A short text has every one of them here."""
        return memoryview(self.packed).cast("q")

    def up_to(self, other: "Shingles") -> Runs:
        """The part of the sample that the other's covers too, so that the two compare fairly."""
        ours, theirs = self.runs, other.runs
        return frozenset(ours[: bisect_right(ours, theirs[-1]) if len(theirs) == _SAMPLE else None])


def shingles(text: str) -> Shingles:
    """Letter case, punctuation, layout and the numbering of lists play no part."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda found: _spaced(found[0]), composed(text))
    words = _LIST_NUMBER.sub(b"\n", f"\n{text}".encode()).translate(_GAPS).split()
    # Python hashes a tuple of numbers alike in every process, which it does not do for text.
    codes = tuple(map(crc32, words))
    runs = set(map(hash, zip(codes, codes[1:], codes[2:], strict=False)))
    # Hashes are spread evenly, so most can be ruled out without sorting them.
    ceiling = int(sys.maxsize * (3 * _SAMPLE / max(1, len(runs)) - 1))
    sample = sorted([run for run in runs if run < ceiling])[:_SAMPLE]
    return Shingles(hash(codes), array("q", sample).tobytes())


@lru_cache(maxsize=4096)
def _spaced(characters: str) -> str:
    """Each sign becomes a space, and each ideograph a word."""
    return "".join(
        (f" {c} " if _IDEOGRAPH.match(c) else c) if c.isalnum() else " "
        for c in characters.casefold()
    )


class Index:
    """Finds the texts that have some of the same first runs as a given one."""

    def __init__(self, among: Sequence[Shingles] | None, texts: Iterable[Shingles] = ()) -> None:
        """`among` has every text that is added or asked for, if none is asked for to find itself.

        Most runs are in one text alone, and those can then be left out.
        """
        sketches = [text.runs[:_SKETCH] for text in among or ()]
        self._is_whole = among is None
        self._postings: dict[int, tuple[int, ...]] = {
            run: () for run, _ in _pairs(_repeated_runs(sketches))
        }
        self._count = 0
        for text in texts:
            self.add(text)

    def add(self, text: Shingles) -> None:
        postings, posting, sketch = self._postings, (self._count,), text.runs[:_SKETCH]
        self._count += 1
        for run in sketch if self._is_whole else filter(postings.__contains__, sketch):
            if len(earlier := postings.get(run, ())) < _MOST_POSTINGS:
                postings[run] = earlier + posting

    def near(self, text: Shingles, least: float) -> list[int]:
        """Each by the number that it was added as."""
        sketch = text.runs[:_SKETCH]
        hits = Counter(chain.from_iterable(filter(None, map(self._postings.get, sketch))))
        return [
            n for n, count in hits.most_common(_MOST_CANDIDATES) if count >= least * len(sketch)
        ]


class Collection:
    """The distinct texts of one catalogue, and the runs of words that it repeats."""

    def __init__(self, texts: Sequence[Shingles]) -> None:
        self.texts = texts
        self._counts = _repeated_runs([text.runs for text in _one_of_each_family(texts)])
        self._weights: dict[int, Mapping[int, int]] = {}

    def overlaps(
        self, number: int, other: "Collection", index: Index
    ) -> Iterator[tuple[int, Overlap]]:
        """The texts there that are worth measuring against one of ours, each measured.

        `index` is that of the other's texts. It is too large for each collection to keep its own.
        """
        text, spare = self.texts[number], int(other is self)
        # A small catalogue cannot show what its boilerplate is, so the other one is asked too.
        our_judges = [self] if len(self.texts) >= _TELLING_SIZE else [self, other]
        their_judges = [other] if len(other.texts) >= _TELLING_SIZE else [self, other]
        for found in index.near(text, 0.15):
            if text == other.texts[found]:
                yield found, Overlap(1.0, 1.0)
                continue
            ours, theirs = text.up_to(other.texts[found]), other.texts[found].up_to(text)
            common = ours & theirs
            shared = min(0.99, 2 * len(common) / (len(ours) + len(theirs)))
            if shared >= _NEGLIGIBLE:
                kept = _weight(common, our_judges, spare) / _weight(ours, our_judges, spare)
                # The other side cannot change a confidence that is already all that is shared.
                if kept < shared:
                    whole = _weight(theirs, their_judges, spare)
                    kept = max(kept, _weight(common, their_judges, spare) / whole)
                yield found, Overlap(shared, min(shared, kept))

    def weights(self, spare: int) -> Mapping[int, int]:
        """Those of the runs that count for less than most, once `spare` repetitions are excused."""
        if spare not in self._weights:
            self._weights[spare] = {
                run: _WEIGHTS[min(count - spare, len(_WEIGHTS)) - 1]
                for run, count in _pairs(self._counts)
                if count - spare > 1
            }
        return self._weights[spare]


def _one_of_each_family(texts: Sequence[Shingles]) -> Iterator[Shingles]:
    """Versions of one text are a family, and not a sign that all of it is boilerplate."""
    earlier = Index(texts)
    for text in texts:
        if all(_shared(text, texts[n]) < _FAMILY for n in earlier.near(text, 0.7)):
            yield text
        earlier.add(text)


def _repeated_runs(texts: Sequence[Sequence[int]]) -> bytes:
    """The runs that several texts have, each followed by their number, for `_pairs` to unpack."""

    def count(ranges: Sequence[tuple[int, int]]) -> list[Any]:
        found = []
        for low, high in ranges:
            parts = (runs[bisect_right(runs, low) : bisect_right(runs, high)] for runs in texts)
            counts = Counter(chain.from_iterable(parts))
            repeated = (pair for pair in counts.items() if pair[1] > 1)
            found.append(array("q", chain.from_iterable(repeated)).tobytes())
        return found

    # Most runs occur once. Counting a range of them at a time spares holding them all.
    sample = sorted(chain.from_iterable(texts[:: max(1, len(texts) // 50)]))
    pieces = min(_MOST_RANGES, sum(map(len, texts)) // _RUNS_A_RANGE)
    bounds = [sample[len(sample) * n // pieces] for n in range(1, pieces)]
    found = parallel_map(count, list(pairwise([-_BEYOND, *bounds, _BEYOND])), worth_one=2)
    return b"".join(found)


def _pairs(packed: bytes) -> Iterator[tuple[int, int]]:
    return iter_unpack("qq", packed)


def _weight(runs: Runs, judges: Sequence[Collection], spare: int) -> int:
    """`spare` is 1 where both texts of the pair are in the catalogue, and so repeat each other."""
    verdicts = [map(judge.weights(spare).get, runs, repeat(_WEIGHTS[0])) for judge in judges]
    return sum(map(min, *verdicts) if len(verdicts) > 1 else verdicts[0])


def _shared(first: Shingles, second: Shingles) -> float:
    ours, theirs = first.up_to(second), second.up_to(first)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))
