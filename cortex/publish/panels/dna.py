"""A profile's DNA as a radar chart."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType
from cortex.publish.site import Site
from cortex.workspace.views import view

_RADIUS = 100
_AXES = {
    "spe": ("Specialisation", "The share of its blocs in its commonest category."),
    "auto": ("Autonomy", "The share of its blocs that are skills or tools."),
    "div": ("Diversity", "How many of the five bloc types it has."),
    "exp": ("Expertise", "Expertise blocs, among its expertise and skill blocs."),
    "core": ("Focus", "The share of its blocs that are core."),
    "met": ("Method", "The share of its blocs that are methodes."),
    "stab": ("Stability", "Days since its first release, up to a year."),
    "pop": ("Popularity", "Its variants, up to ten."),
    "sec": ("Sectors", "The sectors that it covers, up to five."),
}


class Axis(NamedTuple):
    name: str
    about: str
    value: float


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is not AtomType.PROFILE:
        return None
    dna = view(site.state, atom, site.now).dna
    axes = [Axis(name, about, getattr(dna, key)) for key, (name, about) in _AXES.items()]
    return {"axes": axes, "radar": radar([axis.value for axis in axes])}


def radar(figures: list[float]) -> Mapping[str, Any]:
    """The points that the `radar` macro draws, for figures from 0 to 1."""
    return {**_web(len(figures)), "shape": _outline(figures), "dots": _points(figures)}


@cache
def _web(axes: int) -> Mapping[str, Any]:
    return {
        "rings": [_outline([quarter / 4] * axes) for quarter in range(1, 5)],
        "spokes": _points([1] * axes),
        "labels": _points([1.12] * axes),
    }


def _points(lengths: Sequence[float]) -> list[tuple[float, float]]:
    turns = ((2 * math.pi * n / len(lengths), _RADIUS * each) for n, each in enumerate(lengths))
    return [(round(r * math.sin(a), 1), round(-r * math.cos(a), 1)) for a, r in turns]


def _outline(lengths: Sequence[float]) -> str:
    return " ".join(f"{x},{y}" for x, y in _points(lengths))
