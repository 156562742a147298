"""The chance that a strategy's next attempt succeeds.

It is the mean of a beta distribution. Each outcome counts for a little less with every later one of
its strategy. The prior starts from what the other strategies of the domain have done, and that
fades at the same rate.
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
    # Beyond these bounds, the fading could outweigh an outcome and turn its effect round.
    borrowed = min(max(domain.mean(0.5), 0.05), 0.95) - 0.5
    newness = 1 - (1 - _RETENTION) * own.weight
    return unit(own.mean(0.5 + newness * borrowed))
