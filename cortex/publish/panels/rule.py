"""What a governance atom denies and where that is enforced, or that it is advice."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType
from cortex.publish.rules import AXES, all_rules, is_own
from cortex.publish.site import Site
from cortex.workspace.governing import RuleView

FIELDS = ("event", "deny", "message")
"""The keys under `rule` that this panel shows."""


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is not AtomType.GOVERNANCE or not (rule := site.once(_by_path).get(atom.path)):
        return None
    return {"rule": rule, "axis": AXES[rule.axis][0] if rule.axis else None}


def _by_path(site: Site) -> Mapping[str, RuleView]:
    return {rule.path: rule for rule in site.once(all_rules) if is_own(rule)}
