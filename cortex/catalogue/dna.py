"""A profile's DNA: nine figures from 0 to 1 that describe how it is put together."""

from collections import Counter
from dataclasses import dataclass

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import BlocType, Relation, Weight


@dataclass(frozen=True, slots=True)
class Dna:
    spe: float
    """Specialisation: the share of its blocs that are in its commonest category."""
    auto: float
    """Autonomy: the share of its blocs that are skills or tools."""
    div: float
    """Diversity: how many of the five bloc types it has."""
    exp: float
    """Expertise: expertise blocs, among its expertise and skill blocs."""
    core: float
    """Focus: the share of its blocs that are core."""
    met: float
    """Method: the share of its blocs that are methodes."""
    stab: float
    """Stability: days since its first release, up to a year."""
    pop: float
    """Popularity: its variants, up to ten."""
    sec: float
    """Sectors: those that it covers, up to five."""


def profile_dna(profile: Atom, variants: int, days_released: float) -> Dna:
    equipped = [use for use in profile.used(Relation.EQUIPE_DE) if use.target]
    blocs = [use.target for use in equipped if use.target]
    types = Counter(bloc.bloc_type for bloc in blocs if bloc.bloc_type)
    categories = Counter(bloc.category for bloc in blocs if bloc.category)
    expertise, skills = types[BlocType.EXPERTISE], types[BlocType.SKILL]
    return Dna(
        spe=_share(max(categories.values(), default=0), len(blocs)),
        auto=_share(skills + types[BlocType.TOOL], len(blocs)),
        div=_share(len(types), len(BlocType)),
        exp=_share(expertise, expertise + skills),
        core=_share(sum(use.weight is Weight.CORE for use in equipped), len(blocs)),
        met=_share(types[BlocType.METHODE], len(blocs)),
        stab=_share(days_released, 365),
        pop=_share(variants, 10),
        sec=_share(len(set(profile.values.get("sectors", ()))), 5),
    )


def _share(part: float, whole: float) -> float:
    return round(min(1.0, max(0.0, part / whole)), 4) if whole else 0.0
