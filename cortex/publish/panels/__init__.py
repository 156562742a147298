"""The parts of an atom's page. A new one is a module here, and a row in `PANELS`."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from cortex.catalogue.atom import Atom
from cortex.publish.panels import (
    body,
    dna,
    facts,
    header,
    identity,
    install,
    relations,
    rule,
    similar,
    tools,
    track_record,
)
from cortex.publish.site import Site


class Panel(NamedTuple):
    column: Literal["main", "side"]
    template: str
    """Its name in `site/theme/cortex/panels/`. It has `atom`, and its own values as `panel`."""
    values: Callable[[Site, Atom], Mapping[str, Any] | None]
    """Gives None for an atom that has no such panel."""


PANELS = (
    Panel("main", "identity.html", identity.values),
    Panel("main", "rule.html", rule.values),
    Panel("main", "equipment.html", relations.equipment),
    Panel("main", "tools.html", tools.values),
    Panel("main", "body.html", body.values),
    Panel("main", "members.html", relations.members),
    Panel("main", "side-files.html", body.side_files),
    Panel("main", "track-record.html", track_record.values),
    Panel("main", "lineage.html", relations.lineage),
    Panel("main", "dna.html", dna.values),
    Panel("main", "header.html", header.values),
    Panel("side", "install.html", install.values),
    Panel("side", "facts.html", facts.values),
    Panel("side", "relations.html", relations.values),
    Panel("side", "similar.html", similar.values),
    Panel("side", "contents.html", body.contents),
)
