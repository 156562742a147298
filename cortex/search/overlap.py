"""Finds texts that share most of their words, for when there is no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from cortex.search.words import plain_words


def overlapping_pairs(texts: Mapping[int, str], threshold: float) -> list[tuple[int, int, float]]:
    """The pairs whose Dice coefficient reaches the threshold."""
    words = {row: set(plain_words(text)) for row, text in texts.items()}
    counts = Counter(word for found in words.values() for word in found)
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for row, own in words.items():
        # Two sets that overlap enough must share one of their rarest few words.
        needed = math.ceil(len(own) * threshold / (2 - threshold) - 1e-9)
        rarest = sorted(own, key=lambda word: (counts[word], word))[: len(own) - needed + 1]
        for other in {other for word in rarest for other in holders[word]}:
            score = 2 * len(own & words[other]) / (len(own) + len(words[other]))
            if score >= threshold:
                pairs.append((other, row, round(score, 4)))
        for word in rarest:
            holders[word].append(row)
    return pairs
