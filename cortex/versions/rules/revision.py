"""Two states of a text side by side: which sentences went, which came, and what still stands."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from cortex.documents.alignment import Alignment
from cortex.versions.rules.modality import Lead, stance
from cortex.versions.rules.outline import Outline, Sentence, outline
from cortex.versions.rules.words import Words, is_cosmetic, stems

_RUN = 3
_MOST_ALIKE = 200


@dataclass(frozen=True, slots=True)
class Hunk:
    old: list[Sentence]
    new: list[Sentence]


class Revision:
    def __init__(self, old: str, new: str, side_texts: Callable[[], Iterable[str]] = tuple) -> None:
        """`side_texts` are the new state's side files, where text may have moved to."""
        self.old = outline(old)
        self.new = outline(new)
        self._side_texts = side_texts

    @cached_property
    def hunks(self) -> list[Hunk]:
        """The places where the prose says something else. Typos and layout are left out."""
        old, new = self.old.sentences, self.new.sentences
        if _flat(old) == _flat(new):
            return []
        keys = [sentence.words for sentence in old], [sentence.words for sentence in new]
        opcodes = Alignment(*keys).get_opcodes()
        hunks = (Hunk(old[a:b], new[c:d]) for tag, a, b, c, d in opcodes if tag != "equal")
        return [hunk for hunk in hunks if not is_cosmetic(_flat(hunk.old), _flat(hunk.new))]

    @cached_property
    def removed(self) -> list[Sentence]:
        return _without(
            [s for h in self.hunks for s in h.old], (s for h in self.hunks for s in h.new)
        )

    @cached_property
    def added(self) -> list[Sentence]:
        return _without(
            [s for h in self.hunks for s in h.new], (s for h in self.hunks for s in h.old)
        )

    @cached_property
    def side_outlines(self) -> list[Outline]:
        return [outline(text) for text in self._side_texts()]

    def standing(self, units: Iterable[Words]) -> float:
        """The share of this text that is still there, in the body or in a side file."""
        wanted = [run for unit in units for run in _runs(unit)]
        return sum(run in self._standing_runs for run in wanted) / len(wanted) if wanted else 1.0

    def counterparts(self, sentence: Sentence) -> list[Sentence]:
        """The new sentences that have most in common with an old one."""
        shared = Counter(
            n for stem in set(stems(sentence.words)) for n in self._index.get(stem, ())
        )
        ranked = sorted(shared, key=lambda n: (-shared[n], len(self.added[n].words), n))
        return [self.added[number] for number in ranked[:5]]

    def negations_like(self, sentence: Sentence) -> Iterator[set[str]]:
        """The stems of the negative sentences that still stand, and have a rare one of its own."""
        holders = sorted((self._negations.get(s, []) for s in set(stems(sentence.words))), key=len)
        # One that has most of its stems must have one of the rarest few.
        for found in holders[: len(holders) // 5 + 1]:
            yield from found[:_MOST_ALIKE]

    @cached_property
    def _negations(self) -> dict[str, list[set[str]]]:
        index = defaultdict(list)
        for sentence in (s for text in (self.new, *self.side_outlines) for s in text.sentences):
            if sentence.lead is Lead.BAN or stance(sentence.words).negations:
                for stem in (subject := set(stems(sentence.words))):
                    index[stem].append(subject)
        return index

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, sentence in enumerate(self.added):
            for stem in set(stems(sentence.words)):
                index[stem].append(number)
        # A word that is everywhere says nothing of which sentence is which.
        return {stem: numbers for stem, numbers in index.items() if len(numbers) <= _MOST_ALIKE}

    @cached_property
    def _standing_runs(self) -> set[Words]:
        units = (unit for each in (self.new, *self.side_outlines) for unit in each.units)
        return {run for unit in units for run in _runs(unit)}


def _runs(words: Words) -> Iterator[Words]:
    return (words[n : n + _RUN] for n in range(max(1, len(words) - _RUN + 1)))


def _flat(sentences: Iterable[Sentence]) -> list[str]:
    return [word for sentence in sentences for word in sentence.words]


def _without(sentences: list[Sentence], others: Iterable[Sentence]) -> list[Sentence]:
    spare = Counter(sentence.words for sentence in others)
    kept = []
    for sentence in sentences:
        spare[sentence.words] -= 1
        if spare[sentence.words] < 0:
            kept.append(sentence)
    return kept
