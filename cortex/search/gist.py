"""What a short statement says, apart from its wording. It imports little, for the hook."""

from typing import NamedTuple

_SAME_SUBJECT = 0.6


class Gist(NamedTuple):
    terms: frozenset[str]
    """The stems of its words, without the commonest."""
    figures: frozenset[str]
    qualifiers: frozenset[str]
    """The small words that turn a statement round, such as `not`."""

    def overlap(self, other: "Gist") -> float:
        """Dice's coefficient of the terms."""
        return 2 * len(self.terms & other.terms) / (len(self.terms) + len(other.terms) or 1)

    def disagrees(self, other: "Gist") -> bool:
        has_other_figures = bool(self.figures - other.figures and other.figures - self.figures)
        return has_other_figures or self.qualifiers != other.qualifiers

    def swaps_a_term(self, other: "Gist") -> bool:
        return len(self.terms - other.terms) == len(other.terms - self.terms) == 1

    def may_contradict(self, other: "Gist") -> bool:
        """Whether the two speak of one thing, and say different things of it."""
        is_same_subject = self.overlap(other) >= _SAME_SUBJECT
        return is_same_subject and (self.disagrees(other) or self.swaps_a_term(other))
