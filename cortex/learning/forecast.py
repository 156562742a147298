"""The chance that a strategy's next attempt succeeds.

It is the mean of a beta distribution. Each outcome counts for a little less with every later one of
its strategy. The prior starts from what the other strategies of the domain have done, and that
fades at the same rate.

## The forecast

Each figure is kept for a project and a domain, between 0 and 1, to three places.

- The probability is `(weighted scores + 2 * prior) / (weights + 2)`. An outcome's weight starts at
  1, and shrinks by 5% with each later outcome of its strategy. `sample_size` counts those outcomes.
- The prior is the same estimate over the domain's other strategies, from 0.5 and kept between 0.05
  and 0.95. Its distance from 0.5 shrinks by 5% with each of the strategy's own outcomes.
- The difference between the probability and the score feeds moving averages at rate 0.2: both
  calibration errors, and what the attribution moves.
- The risk is `0.35 * complexity + 0.25 * stakes + 0.2 * min(1, unknowns / 6) + 0.08 * calibration
  error + 0.06 * review pressure + 0.03 * world uncertainty + 0.03 * capability uncertainty`. Stakes
  are 0.15, 0.4, 0.7 or 1, from low to critical.
- A strategy whose probability, with nothing borrowed, is under 0.5 is `avoid_until_revalidated`.
- `exploration_required` is set when the normalised entropy of the strategies' uses is under 0.35,
  and this one has two uses.
- `advisor_required` is set by critical stakes, a risk from 0.62, a review pressure from 0.45, or a
  failed strategy.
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
