"""The atoms that share much of an atom's wording."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType
from cortex.divergence.signals import Recommendation, similar
from cortex.publish.site import Site, grouped

_MOST = 8
_SHORT_BODY = 100
_last: dict[object, Mapping[str, list["Likeness"]]] = {}


class Likeness(NamedTuple):
    id: str
    reason: str


def similar_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    found = site.once(likenesses).get(atom.id)
    return {"found": found[:_MOST], "has_more": len(found) > _MOST} if found else None


def likenesses(site: Site) -> Mapping[str, list[Likeness]]:
    """A server reads the site afresh for each page, and most often finds the same atoms."""
    key = tuple((atom.id, atom.hash) for atom in site.atoms.values())
    if (found := _last.get(key)) is None:
        _last.clear()
        found = _last[key] = _compared(site)
    return found


def _compared(site: Site) -> Mapping[str, list[Likeness]]:
    """Pairs grow as the square of the copies, so a few of each text stand for the rest."""
    copies = grouped(site.in_turn(site.atoms.values()), _digest).values()
    found = defaultdict(list)
    for signal in similar((atom for same in copies for atom in same[: _MOST + 2]), None, None):
        if signal.recommendation is not Recommendation.IGNORE:
            found[signal.a.id].append(Likeness(signal.b.id, signal.reason))
            found[signal.b.id].append(Likeness(signal.a.id, signal.reason))
    for same in copies:
        found.update({atom.id: found[same[0].id] for atom in same[_MOST + 2 :]})
    return found


def _digest(atom: Atom) -> str:
    return hashlib.sha256(_text(atom).encode(errors="surrogatepass")).hexdigest()


def _text(atom: Atom) -> str:
    """Equal only for atoms that `similar` cannot tell apart."""
    body = atom.source.document.body
    if atom.type is AtomType.PROFILE and atom.dialect == "cortex":
        return atom.path
    return body if len(body) >= _SHORT_BODY else f"{atom.description}\n{body}"
