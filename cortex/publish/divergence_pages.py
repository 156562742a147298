"""Compares the catalogue with each side that `divergence.refs` names, and shows how far each is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cortex.divergence.score import Difference, diverge
from cortex.divergence.signals import Recommendation, pollinate
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal, Unreadable, warning
from cortex.publish.page import Page
from cortex.publish.panels import radar
from cortex.publish.site import Comparison, Site, web_address
from cortex.releases.levels import Reason
from cortex.secrets import redact
from cortex.storage.tree import Tree
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

_TOOLS = ("tools", "disallowedTools", "allowed-tools")
_AXES = {
    "topology": "All atoms, and the links between them.",
    "catalogue": "Blocs and plain atoms.",
    "profiles": "The agents.",
    "governance": "Rules, advice and packs.",
    "learning": "Lessons, which are counted and never shown.",
}

_REF = re.compile(r"\w(?!.*\.\.)[\w./@^~+{}-]*")
_UNREADABLE = "It cannot be read. The build’s output says why."
_UNKNOWN = "No branch, tag, commit, file or folder has this name. A shallow clone may lack it."
_ELSEWHERE = (
    "It is no branch, tag, commit or file of this workspace. "
    "A live server reads nothing else, but “cortex site build” does."
)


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


def compare(workspace: Workspace, tree: Tree, ref: str, look_outside: bool) -> Comparison:
    name = side_name(ref)
    if (side := ref if look_outside else _within(workspace, tree, ref)) is None:
        return Comparison(name, excuse=_ELSEWHERE)
    try:
        with DoorAccess(workspace).open_pair(side) as pair:
            signals = pollinate(pair.a, pair.b, pair.ancestor, None)
            return Comparison(
                name,
                replace(diverge(pair.a, pair.b, pair.ancestor), notice=pair.notice),
                tuple(s for s in signals if s.recommendation is not Recommendation.IGNORE),
                frozenset(each.kind for s in (pair.a, pair.b) for each in s.lessons.values()),
            )
    except (Refusal, Unreadable) as fault:
        code, cause, hint = fault.code, fault.message, fault.hint
    except OSError as fault:
        code, cause, hint = "unreachable-source", str(fault.strerror), "Check your access to it."
    message = f"the site does not compare with {name}: {cause}"
    problem = warning(code, message, SETTINGS_PATH, _line(tree, ref), hint)
    excuse = _UNKNOWN if code == "unknown-ref" else _UNREADABLE
    return Comparison(name, excuse=excuse, problem=problem)


def side_name(ref: str) -> str:
    """A URL loses its credentials, and a path all but its last part."""
    location, mark, branch = ref.rpartition("#") if re.search("#[^@]*$", ref) else (ref, "", "")
    if _REF.fullmatch(location):
        name = location
    elif re.search(r"://|@", location.removeprefix("file://")):
        name = web_address(location) or "another repository"
    else:
        name = re.split(r"[/\\]", location.rstrip("/\\"))[-1]
    return redact(f"{name or 'another folder'}{mark}{branch}")


def _within(workspace: Workspace, tree: Tree, ref: str) -> str | Path | None:
    """A form of the side that can be taken for no URL, and no path out of the workspace."""
    if commit := DoorAccess(workspace).find_commit(ref):
        return commit
    path = ref.removeprefix("./")
    return workspace.root / path if path in tree.entries and not tree.is_link(path) else None


def _line(tree: Tree, ref: str) -> int:
    before, found, _ = (tree.get(SETTINGS_PATH) or b"").rpartition(ref.encode(errors="replace"))
    return before.count(b"\n") + 1 if found else 1
