"""How far the catalogue is from other sides, and what both made for themselves."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.divergence.score import Difference
from cortex.publish.page import Page
from cortex.publish.panels import radar
from cortex.publish.site import Comparison, Site
from cortex.releases.levels import Reason

_TOOLS = ("tools", "disallowedTools", "allowed-tools")
_AXES = {
    "topology": "All atoms, and the links between them.",
    "catalogue": "Blocs and plain atoms.",
    "profiles": "The agents.",
    "governance": "Rules, advice and packs.",
    "learning": "Lessons, which are counted and never shown.",
}


def divergence_pages(site: Site) -> Iterator[Page]:
    if _refs(site):
        about = "How far this catalogue has drifted from others, and what is worth bringing home."
        yield Page(
            "divergence/", "Divergence", "divergence.html", lambda: _divergence_values(site), about
        )


def comparisons(site: Site) -> list[Comparison]:
    return [site.compare(ref) for ref in _refs(site)]


def _refs(site: Site) -> list[str]:
    return list(dict.fromkeys(site.state.settings.section("divergence").get("refs", ())))


def _divergence_values(site: Site) -> Mapping[str, Any]:
    return {"sides": [_side(site, each) for each in site.once(comparisons)], "axes": _AXES}


def _side(site: Site, comparison: Comparison) -> Mapping[str, Any]:
    if (report := comparison.divergence) is None:
        return {"name": comparison.name, "report": None, "excuse": comparison.excuse}
    # A lesson's id is made of its first words, and notes are private.
    atoms = [each for each in report.differences if each.kind not in comparison.lesson_kinds]
    return {
        "name": comparison.name,
        "report": report,
        "radar": radar([axis.score / 100 for axis in report.axes.values()]),
        "differences": [(each, _reasons(site, each)) for each in atoms],
        "signals": [signal for signal in comparison.signals if signal.b.id in site.atoms],
    }


def _reasons(site: Site, difference: Difference) -> list[Reason]:
    """The other side's text is not ours to publish, so only changes of tools are spelt out."""
    reasons = () if difference.id in site.left_out else difference.reasons
    brief = (r if r.field in _TOOLS else Reason(r.rule, r.level, None, "") for r in reasons)
    return list(dict.fromkeys(brief))
