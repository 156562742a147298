"""The parts of an atom's page. A new one is a function here, and a row in `PANELS`."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from cortex.context.governance import RuleView
from cortex.context.views import view
from cortex.divergence.signals import Recommendation, similar
from cortex.documents.spelling import fold
from cortex.jsonable import jsonable
from cortex.learning.views import track_records
from cortex.model.atom import Atom
from cortex.model.terms import RELATION_FIELDS, AtomType, Relation, Weight
from cortex.pins.instance import HERE, load_instances
from cortex.publish.fleet_pages import runs_panel
from cortex.publish.index_pages import project_label
from cortex.publish.install_panel import install_panel
from cortex.publish.page import Place
from cortex.publish.powers import holder_of
from cortex.publish.prose import Prose
from cortex.publish.site import AXES, KINDS, Site, all_rules, grouped, is_own, kind_of

_MOST = 8
_SHORT_BODY = 100
_last: dict[object, Mapping[str, list["Likeness"]]] = {}

LABELS = {
    "role": "Role",
    "mission": "Mission",
    "mindset": "Mindset",
    "responsibilities": "Responsibilities",
    "scopeIn": "In scope",
    "scopeOut": "Out of scope",
    "sectors": "Sectors",
    "keywords": "Keywords",
}

FIELDS = ("event", "deny", "message")
"""The keys under `rule` that this panel shows."""

_SHOWN_ELSEWHERE = {
    fold(key)
    for key in (
        *("id", "type", "blocType", "label", "name", "description", "status", "tags", "model"),
        *("famille", "sousFamille", "contributor", "origin", "version", "versionSemver"),
        *("tools", "disallowedTools", "preapprovedTools", "permissionMode"),
        *LABELS,
        *RELATION_FIELDS.values(),
    )
}

_RADIUS = 100
_AXES = {
    "spe": ("Specialisation", "The share of its blocs in its commonest category."),
    "auto": ("Autonomy", "The share of its blocs that are skills or tools."),
    "div": ("Diversity", "How many of the five bloc types it has."),
    "exp": ("Expertise", "Expertise blocs, among its expertise and skill blocs."),
    "core": ("Focus", "The share of its blocs that are core."),
    "met": ("Method", "The share of its blocs that are methods."),
    "stab": ("Stability", "Days since its first release, up to a year."),
    "pop": ("Popularity", "Its variants, up to ten."),
    "sec": ("Sectors", "The sectors that it covers, up to five."),
}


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
    copies = grouped(site.atoms.values(), _digest).values()
    found: dict[str, list[Likeness]] = defaultdict(list)
    for signal in similar((atom for same in copies for atom in same[: _MOST + 2]), None, None):
        if signal.recommendation is not Recommendation.IGNORE:
            for one, other in ((signal.a, signal.b), (signal.b, signal.a)):
                if len(found[one.id]) <= _MOST:
                    found[one.id].append(Likeness(other.id, signal.reason))
    for same in copies:
        found.update({atom.id: found[same[0].id] for atom in same[_MOST + 2 :]})
    return found


def _digest(atom: Atom) -> str:
    return hashlib.sha256(_text(atom).encode(errors="surrogatepass")).hexdigest()


def _text(atom: Atom) -> str:
    """Equal only for atoms that `similar` cannot tell apart."""
    body = atom.source.document.body
    if atom.type is AtomType.PROFILE and atom.dialect.is_native:
        return atom.path
    return body if len(body) >= _SHORT_BODY else f"{atom.description}\n{body}"


def identity_panel(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    # A host's agent has only a name and a description, and they head the page already.
    if atom.type is not AtomType.PROFILE or not atom.dialect.is_native:
        return None
    given = {key: atom.values[key] for key in LABELS if atom.values.get(key)}
    given |= {key: ", ".join(given[key]) for key in ("sectors", "keywords") if key in given}
    return {"rows": {LABELS[key]: value for key, value in given.items()}}


def rule_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is not AtomType.GOVERNANCE or not (rule := site.once(_by_path).get(atom.path)):
        return None
    return {"rule": rule, "axis": AXES[rule.axis][0] if rule.axis else None}


def _by_path(site: Site) -> Mapping[str, RuleView]:
    return {rule.path: rule for rule in site.once(all_rules) if is_own(rule)}


def header_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    fields = {key: v for key, v in atom.values.items() if fold(key) not in _SHOWN_ELSEWHERE}
    if rule_panel(site, atom):
        fields.pop("axis", None)
        fields |= {key: v for key, v in fields.pop("rule", {}).items() if key not in FIELDS}
    rows = {
        key: as_words(value)
        for key, value in {**atom.extras, **fields}.items()
        if value not in (None, "", [], {}) and (key, value) != ("name", atom.label)
    }
    return {"rows": rows} if rows else None


def as_words(value: object) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(jsonable(value), ensure_ascii=False)
    return line if len(line) <= 70 else json.dumps(jsonable(value), ensure_ascii=False, indent=2)


def uses_panel(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    return {"ids": list(dict.fromkeys(use.id for use in atom.uses))} if atom.uses else None


def used_by_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    users = [user.id for user in site.users(atom)]
    pins = {
        (project, project_label(site, project), version): None
        for project, version in site.once(_pins).get(atom.id, ())
    }
    return {"ids": users, "pins": list(pins)} if users or pins else None


def _pins(site: Site) -> Mapping[str, list[tuple[str, str]]]:
    """For each atom that a pin holds, on its own account or not: the project and the version."""
    found = defaultdict(list)
    for pin in load_instances(site.state.tree)[0]:
        for record in (*pin.records, *pin.governance) if pin.source.url == HERE else ():
            found[record.id].append((pin.project, record.version))
    return found


def equipment_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return _by_kind(site, atom, Relation.EQUIPE_DE)


def members_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return _by_kind(site, atom, Relation.COMPOSES)


def lineage_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    line = [atom]
    while (parent := site.atoms.get(line[0].values.get("derivedFrom", ""))) is not None:
        line.insert(0, parent)
    variants = [user for user in site.users(atom) if user.values.get("derivedFrom") == atom.id]
    return {"line": line, "variants": variants} if variants or len(line) > 1 else None


def _by_kind(site: Site, atom: Atom, relation: Relation) -> Mapping[str, Any] | None:
    shown = (use for use in atom.used(relation) if use.id in site.atoms)
    uses = sorted(shown, key=lambda use: use.weight is not Weight.CORE)
    groups = grouped(uses, lambda use: kind_of(site.atoms[use.id]).key)
    return {"groups": {KINDS[k]: groups[k] for k in KINDS if k in groups}} if groups else None


def powers_panel(site: Site, atom: Atom) -> Mapping[str, Any]:
    used = sorted(set(site.state.catalogue.dependencies([atom.id])) - {atom.id})
    return {
        "holder": holder_of(site, atom.id),
        "denied": sorted(atom.tool_lists.denied),
        "through": [holder for each in used if (holder := holder_of(site, each)).powers],
    }


def body_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return {"prose": site.once(_bodies)(atom.id)} if atom.body else None


def contents_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    headings = site.once(_bodies)(atom.id).headings
    return {"headings": headings} if headings else None


def side_files_panel(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    places = [Place(atom, file) for file in atom.source.side_files]
    return {"places": places} if places else None


def _bodies(site: Site) -> Callable[[str], Prose]:
    """Two panels of one page share a parse."""

    @lru_cache(maxsize=1)
    def body(identifier: str) -> Prose:
        return Prose(site, site.atoms[identifier].body, site.atoms[identifier].path)

    return body


def track_record_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    records = track_records(site.state.tree).get(atom.id)
    return {"records": records} if records else None


class Axis(NamedTuple):
    name: str
    about: str
    value: float


def dna_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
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


def facts_panel(site: Site, atom: Atom) -> Mapping[str, Any]:
    return {
        "release": site.state.history.current(atom.id),
        "origin": atom.origin if atom.dialect.is_native else None,
        "edit": site.origin.edit_link(atom.path),
        "contributor": atom.values.get("contributor") or _plugin_author(site, atom),
    }


def _plugin_author(site: Site, atom: Atom) -> str | None:
    """A plugin names its author once, in its manifest, and not in each of its files."""
    plugins = (user for user in site.users(atom) if user.dialect.members)
    author = next((name for each in plugins if (name := each.values.get("contributor"))), None)
    return f"{author} (of its plugin)" if author else None


class Panel(NamedTuple):
    column: Literal["main", "side"]
    template: str
    """Its name in `site/theme/cortex/panels/`. It has `atom`, and its own values as `panel`."""
    values: Callable[[Site, Atom], Mapping[str, Any] | None]
    """Gives None for an atom that has no such panel."""
    shortcut: str = ""
    """Its link in the bar that stays in view on a phone."""


PANELS = (
    Panel("main", "identity.html", identity_panel),
    Panel("main", "rule.html", rule_panel),
    Panel("main", "powers.html", powers_panel, "Powers"),
    Panel("main", "runs.html", runs_panel, "Runs"),
    Panel("main", "equipment.html", equipment_panel),
    Panel("main", "body.html", body_panel),
    Panel("main", "members.html", members_panel),
    Panel("main", "side-files.html", side_files_panel),
    Panel("main", "track-record.html", track_record_panel),
    Panel("main", "lineage.html", lineage_panel),
    Panel("main", "dna.html", dna_panel),
    Panel("main", "header.html", header_panel),
    Panel("side", "install.html", install_panel, "Install"),
    Panel("side", "facts.html", facts_panel, "About"),
    Panel("side", "used-by.html", used_by_panel, "Used by"),
    Panel("side", "relations.html", uses_panel),
    Panel("side", "similar.html", similar_panel),
    Panel("side", "contents.html", contents_panel, "Contents"),
)
