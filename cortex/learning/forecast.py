"""The chance that a strategy's next attempt succeeds.

It is the mean of a beta distribution. Each outcome counts for a little less with every later one of
its strategy, and the prior is what the other strategies of the domain have done.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from cortex.learning.facts import unit

# Lower, and the chance follows luck. Higher, and it is slow to see a strategy stop working.
_RETENTION = 0.95
_PRIOR_WEIGHT = 2


@dataclass(frozen=True, slots=True)
class Recent:
    """Outcomes, weighed by how recent they are."""

    score: float = 0.0
    weight: float = 0.0

    def after(self, score: float) -> "Recent":
        return Recent(_RETENTION * self.score + score, _RETENTION * self.weight + 1)

    def mean(self, prior: float) -> float:
        return (self.score + _PRIOR_WEIGHT * prior) / (self.weight + _PRIOR_WEIGHT)


def chance(own: Recent, others: Iterable[Recent]) -> float:
    others = list(others)
    domain = Recent(sum(each.score for each in others), sum(each.weight for each in others))
    return unit(own.mean(domain.mean(0.5)))
