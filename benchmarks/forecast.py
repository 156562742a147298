"""Prints how close the learning loop's chance comes to the truth, on simulated strategies.

python -m benchmarks.forecast [RUNS]
"""

import random
from collections.abc import Iterable
from datetime import UTC, datetime
from statistics import fmean

import click

from cortex.learning.experience import Ledger
from cortex.learning.loop import feedback, preflight

ODDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
STORIES = {
    "One failure and four successes, eight times over": [False, True, True, True, True] * 8,
    "One failure, then twenty successes": [False] + [True] * 20,
    "25 successes, then 12 failures": [True] * 25 + [False] * 12,
}


def chance_after(outcomes: Iterable[bool], others: Iterable[bool] = ()) -> float:
    """`others` are the earlier outcomes of another strategy in the domain."""
    ledger, now, chance = Ledger(), datetime.now(UTC), 0.5
    for name, passed in (*(("other", e) for e in others), *(("own", e) for e in outcomes)):
        task, _ = preflight(ledger, {"task": {"goal": "Ship it", "strategy_id": name}}, now)
        evidence = [{"kind": "test", "summary": "It was tried", "passed": passed}]
        outcome = "success" if passed else "failure"
        request = {"task_id": task.id, "outcome": outcome, "evidence": evidence}
        chance = feedback(ledger, request, now)[1]["next_preflight_effect"][
            "expected_success_probability"
        ]
    return chance


def mean_error(runs: int) -> float:
    """After 50 outcomes, over `runs` strategies for each of the odds."""
    draw = random.Random(0).random
    return fmean(abs(chance_after(draw() < p for _ in range(50)) - p) for p in ODDS * runs)


@click.command(help=__doc__)
@click.argument("runs", default=50)
def main(runs: int) -> None:
    click.echo("| Measure | Figure |\n|---|---|")
    click.echo(f"| Mean error after 50 outcomes, odds from 0.2 to 0.9 | {mean_error(runs):.3f} |")
    for story, outcomes in STORIES.items():
        click.echo(f"| {story} | {chance_after(outcomes):.3f} |")
    beside = chance_after([True] * 25 + [False] * 12, others=[True] * 15)
    click.echo(f"| The same, after 15 successes of another strategy | {beside:.3f} |")


if __name__ == "__main__":
    main()
