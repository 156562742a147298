"""Each rule by axis, with where it is enforced."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.catalogue.projects import read_projects
from cortex.catalogue.terms import AtomType
from cortex.publish.page import Page
from cortex.publish.rules import AXES, all_rules, is_own, is_published
from cortex.publish.site import Site, grouped


def pages(site: Site) -> Iterator[Page]:
    about = "The rules that Cortex enforces, and the advice that agents read."
    yield Page("governance/", "Governance", "governance.html", lambda: _values(site), about)


def _values(site: Site) -> Mapping[str, Any]:
    rules = site.once(all_rules)
    shown = sorted((r for r in rules if is_published(site, r)), key=lambda r: not r.enforced_by)
    by_axis = grouped(shown, lambda rule: rule.axis or "")
    governance = (atom for atom in site.atoms.values() if atom.type is AtomType.GOVERNANCE)
    return {
        "axes": {AXES[axis]: by_axis[axis] for axis in AXES if axis in by_axis},
        "uncovered": [name for axis, (name, _) in AXES.items() if axis and axis not in by_axis],
        "withheld": sorted({rule.id for rule in rules if not is_published(site, rule)}),
        "packs": [atom for atom in governance if atom.is_composite],
        "choosers": [p for p in read_projects(site.state.tree)[0].values() if p.governance],
        "is_own": is_own,
    }
