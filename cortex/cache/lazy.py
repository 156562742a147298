"""Values that are made when they are asked for.

The texts of a large catalogue do not fit in memory together, so only the latest few are held.
"""

from collections.abc import Callable, Collection, ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")
_TEXTS_HELD = 1500


def recent(read: Callable[..., T]) -> Callable[..., T]:
    """The same function, which remembers its latest results."""
    return lru_cache(_TEXTS_HELD)(read)


def is_full(held: Collection[object]) -> bool:
    """Whether it is time to let go of these, each of which holds a text."""
    return len(held) >= _TEXTS_HELD


class LazyMapping(Mapping[str, T]):
    def __init__(self, keys: Collection[str], make: Callable[[list[str]], Mapping[str, T]]) -> None:
        """`make` gives the values of some keys, and may give those of others with them."""
        self._keys = keys
        self._make = make
        self.made: dict[str, T] = {}

    def __getitem__(self, key: str) -> T:
        made = self.made
        return made[key] if key in made or key not in self._keys else self.some([key])[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def values(self) -> ValuesView[T]:
        return self.some(self._keys).values()

    def items(self) -> ItemsView[str, T]:
        return self.some(self._keys).items()

    def some(self, keys: Collection[str]) -> dict[str, T]:
        """Those that have yet to be made are made in one go."""
        made = self.made
        if missing := [key for key in keys if key not in made]:
            made |= self._make(missing)
        return {key: made[key] for key in keys}


class RecentMapping(LazyMapping[T]):
    """For values that hold a text. One that has been let go is made again."""

    def each(self, keys: Sequence[str]) -> Iterator[T]:
        """They are made a batch at a time."""
        for start in range(0, len(keys), _TEXTS_HELD):
            yield from self.some(keys[start : start + _TEXTS_HELD]).values()

    def some(self, keys: Collection[str]) -> dict[str, T]:
        if is_full(self.made):
            self.made = {key: self.made[key] for key in keys if key in self.made}
        return super().some(keys)
