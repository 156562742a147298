"""Compares names as people type them, and suggests the one that they meant."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


_SEPARATORS = re.compile(r"[\s_-]+")


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """One form for `sousFamille`, `sous_famille` and `Sous-Famille`."""
    return _SEPARATORS.sub("", unaccented(name).casefold())


class Speller:
    """Finds the likest of many names, as difflib would, without comparing most of them."""

    def __init__(self, known: Iterable[str]) -> None:
        self._names = {fold(name): name for name in sorted(known, reverse=True)}
        self._bits: dict[tuple[str, int], int] = {}
        self._letters = [
            (self._letters_of(name, self._bits), len(name), name) for name in self._names
        ]

    def closest(self, name: str, cutoff: float = 0.75) -> str | None:
        word = fold(name[:200])
        letters, size = self._letters_of(word, dict(self._bits)), len(word)
        # Two names cannot match in more places than they have letters in common.
        bounds = [
            (bound, other)
            for theirs, length, other in self._letters
            if (bound := 2 * (letters & theirs).bit_count() / (size + length or 1)) >= cutoff
        ]
        best = (cutoff, "")
        for bound, other in sorted(bounds, reverse=True):
            if bound < best[0]:
                break
            from difflib import SequenceMatcher

            best = max(best, (SequenceMatcher(None, other, word).ratio(), other))
        return self._names[best[1]] if best[1] else None

    @staticmethod
    def _letters_of(name: str, bits: dict[tuple[str, int], int]) -> int:
        """A bit for the first `a`, another for the second, and so on."""
        seen, letters = dict.fromkeys(name, 0), 0
        for letter in name:
            seen[letter] += 1
            letters |= bits.get(key := (letter, seen[letter])) or bits.setdefault(
                key, 1 << len(bits)
            )
        return letters


def closest(name: str, known: Iterable[str] | Speller, cutoff: float = 0.75) -> str | None:
    if not isinstance(known, Speller):
        known = _recent_speller(names) if len(names := tuple(known)) < 100 else Speller(names)
    return known.closest(name, cutoff)


_recent_speller = lru_cache(maxsize=64)(Speller)


def did_you_mean(name: str, known: Iterable[str] | Speller, otherwise: str = "") -> str:
    match = closest(name, known)
    return f'Did you mean "{match}"?' if match else otherwise


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names for a sentence. A long list says how many it leaves out."""
    names = list(names)
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def quoted(text: str, most: int = 90) -> str:
    """Users' text for a message: on one line, and not too long."""
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= most else f'"{line[: most - 1].rstrip()}…"'
