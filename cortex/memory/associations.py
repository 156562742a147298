"""Follows associations further than a search does."""

import heapq
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from cortex.memory.events import Story


class Trail(NamedTuple):
    end: str
    strength: float
    via: tuple[str, ...]


def walk(
    stories: Mapping[str, Story], existing: Container[str], starts: Iterable[str], depth: int
) -> Iterator[Trail]:
    """Each note within `depth` steps once, by its strongest trail, and the strongest first."""
    given = set(starts)
    waiting: list[tuple[float, int, str, tuple[str, ...]]] = [(-1, 0, i, ()) for i in sorted(given)]
    fewest_steps: dict[str, int] = {}
    while waiting:
        negated, steps, here, via = heapq.heappop(waiting)
        # A weaker trail is still worth following if it is shorter, since it can go further.
        if steps >= fewest_steps.get(here, depth + 1):
            continue
        fewest_steps[here] = steps
        if here not in given:
            given.add(here)
            yield Trail(here, round(-negated, 4), via)
        for (other, _), strength in stories.get(here, Story()).links.items():
            if strength and steps < depth and other in existing:
                heapq.heappush(waiting, (negated * strength, steps + 1, other, (*via, here)))
