"""Compares names as people type them, and suggests the one that they meant."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_-]+")


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """One form for `sousFamille`, `sous_famille` and `Sous-Famille`."""
    return _SEPARATORS.sub("", unaccented(name).casefold())


def closest(name: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    by_folded = {fold(candidate): candidate for candidate in sorted(known, reverse=True)}
    matches = difflib.get_close_matches(fold(name[:200]), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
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
