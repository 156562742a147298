"""Finds texts that share most of their words, for when there is no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from cortex.search.words import plain_words

_MOST_RIVALS = 50


def overlapping_pairs(texts: Mapping[int, str], threshold: float) -> list[tuple[int, int, float]]:
    """Pairs each text with the first of its group, where Dice's coefficient reaches the threshold.

    Every pair would be too many: a thousand texts that are all alike make half a million.
    """
    words = {row: set(plain_words(text)) for row, text in texts.items()}
    counts = Counter(word for found in words.values() for word in found)
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for row, own in words.items():
        # Two sets that overlap enough must share one of their rarest few words.
        needed = math.ceil(len(own) * threshold / (2 - threshold) - 1e-9)
        rarest = sorted(own, key=lambda word: (counts[word], word))[: len(own) - needed + 1]
        rivals = {other for word in rarest for other in holders[word][-_MOST_RIVALS:]}
        scores = ((2 * len(own & words[r]) / (len(own) + len(words[r])), r) for r in rivals)
        score, first = max(scores, default=(0, row))
        if score >= threshold:
            pairs.append((first, row, round(score, 4)))
            continue
        for word in rarest:
            holders[word].append(row)
    return pairs
