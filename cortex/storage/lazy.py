"""A mapping whose values are read from their files when they are first wanted."""

from collections.abc import Callable, Collection, ItemsView, Iterator, Mapping, ValuesView
from typing import TypeVar

T = TypeVar("T")


class LazyMapping(Mapping[str, T]):
    def __init__(self, keys: Collection[str], make: Callable[[list[str]], Mapping[str, T]]) -> None:
        """`make` gives the values of some keys, and may give those of others with them."""
        self._keys = keys
        self._make = make
        self.made: dict[str, T] = {}

    def __getitem__(self, key: str) -> T:
        if key not in self.made and key in self._keys:
            self.made |= self._make([key])
        return self.made[key]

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
        if missing := [key for key in keys if key not in self.made]:
            self.made |= self._make(missing)
        return {key: self.made[key] for key in keys}
