"""How each version of a bloc has fared as a task's strategy."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.learning.track_record import track_records
from cortex.publish.site import Site


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    records = track_records(site.state.tree).get(atom.id)
    return {"records": records} if records else None
