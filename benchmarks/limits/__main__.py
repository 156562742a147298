"""Tries each stated limit at its value, just over it and far over it, in capped processes.

python -m benchmarks.limits [--misstate] [NAME...]

Each command or server gets 1 GiB of memory and 60 seconds of CPU. At a limit it must take or show
everything. Over it, it must refuse by name, or cut where the limit says. The awkward inputs stay
within the limits, and are shaped to be slow. The exit status is 1 if any case fails.

--misstate tries the checks themselves: it claims that each limit is one less, and then one more,
and fails unless that is noticed. Servers listen on 127.0.0.1 alone.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.limits import awkward, documents, hook, notes, review, rules, servers, site
from benchmarks.limits.trial import Limit, Trial

LIMITS = {
    name: limit
    for group in (documents, site, notes, servers, hook, rules, review)
    for name, limit in group.LIMITS.items()
}


def _tried(check: Callable[[Trial], bool], size: int, most: int) -> tuple[Trial, bool]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), size, most)
        try:
            return trial, check(trial)
        except (OSError, ValueError, LookupError) as fault:
            trial.said = f"{fault!r} after {trial.said}"
            return trial, False


def _around(limit: Limit) -> Iterator[tuple[Trial, bool]]:
    for size in (limit.most, limit.most + 1, int(limit.most * limit.far)):
        yield _tried(limit.check, size, limit.most)


def _misstated(limit: Limit) -> Iterator[tuple[Trial, bool]]:
    for size, most in ((limit.most, limit.most - 1), (limit.most + 1, limit.most + 1)):
        trial, has_held = _tried(limit.check, size, most)
        yield trial, not has_held


def main() -> None:
    names = [word for word in sys.argv[1:] if word != "--misstate"]
    misstate, failed = "--misstate" in sys.argv, False
    for name in names or (LIMITS if misstate else (*LIMITS, *awkward.INPUTS)):
        if name in LIMITS:
            results = list((_misstated if misstate else _around)(LIMITS[name]))
        else:
            results = [_tried(awkward.INPUTS[name], 0, 0)]
        costs = [cost for trial, _ in results for cost in trial.costs]
        worst, memory = max(costs), max(cost.mebibytes for cost in costs)
        print(f"{name:22} {memory:4} MiB {worst.seconds:5.1f} s  ({worst.command})", flush=True)
        for trial in (trial for trial, has_held in results if not has_held):
            print(f"  FAILED at {trial.size:,}: {trial.said[:400]!r}", flush=True)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
