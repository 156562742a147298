"""What a short statement says, apart from its wording. It imports little, for the hook."""

from typing import NamedTuple

_SAME_SUBJECT = 0.6
_USE = "us"
"""The stem of "use"."""


class Gist(NamedTuple):
    terms: frozenset[str]
    """The stems of its words, without the commonest."""
    figures: frozenset[str]
    """In their smallest units, so that an hour is sixty minutes."""
    qualifiers: frozenset[str]
    """The small words that turn a statement round, such as `not`."""
    subject: frozenset[str]
    """The terms that say what it is about: without its units, its switches or its reason."""
    roles: frozenset[str]
    """Where it relates two things, each term with `<` or `>` for its side."""
    choices: frozenset[str]
    """As `KIND:WORD`, its names and the words that rule one another out, such as weekdays."""

    def overlap(self, other: "Gist") -> float:
        return _dice(self.terms, other.terms)

    def disagrees(self, other: "Gist") -> bool:
        return (
            self._has_other_figures(other)
            or _differ(self.choices, other.choices)
            or self.qualifiers != other.qualifiers
            or self._reverses(other)
        )

    def swaps_a_term(self, other: "Gist") -> bool:
        return len(self.terms - other.terms) == len(other.terms - self.terms) == 1

    def may_contradict(self, other: "Gist") -> bool:
        """Whether the two speak of one thing, and say different things of it."""
        ours, theirs = self.subject, other.subject
        is_close = _dice(ours, theirs) >= _SAME_SUBJECT
        is_turned = self.qualifiers != other.qualifiers
        if len(ours - theirs) == len(theirs - ours) == 1:
            # With a second difference, or with a figure, each is about a thing of its own.
            is_choice = ours & theirs == {_USE} or _differ(self.choices, other.choices)
            is_plain = not (is_turned or self.figures or other.figures)
            return is_plain and bool(ours & theirs) and (is_close or is_choice)
        if self._has_other_figures(other):
            return is_close or bool(ours and theirs and (ours <= theirs or theirs <= ours))
        return is_close and (is_turned or self._reverses(other))

    def _has_other_figures(self, other: "Gist") -> bool:
        return bool(self.figures - other.figures and other.figures - self.figures)

    def _reverses(self, other: "Gist") -> bool:
        moved = self.roles - other.roles
        return all(
            any(role[0] == was and now + role[1:] in other.roles - self.roles for role in moved)
            for was, now in ("<>", "><")
        )


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _differ(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether each has a value that the other lacks, of one kind."""
    ours, theirs = (
        {each.partition(":")[0] for each in only} for only in (first - second, second - first)
    )
    return not ours.isdisjoint(theirs)
