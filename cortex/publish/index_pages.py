"""The pages about the whole catalogue: home, browse, privileges, governance and projects."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from cortex.catalogue.projects import Project, read_projects
from cortex.install.drift import InstanceDrift, offline_drift
from cortex.model.atom import Atom
from cortex.model.terms import AtomType
from cortex.pins.instance import HERE, load_instances
from cortex.powers.power import Kind
from cortex.problems import Finding
from cortex.publish.filters import filters, holder_facets
from cortex.publish.history import rows
from cortex.publish.page import Page, famille_folder
from cortex.publish.powers import POWERS, Holder, holders
from cortex.publish.site import AXES, Site, all_rules, grouped, is_own, is_published, web_address

_RELEASES = 6
_FAMILLES = 18


def home_pages(site: Site) -> Iterator[Page]:
    about = site.settings.get("description", "")
    yield Page("", site.name, "home.html", lambda: _home_values(site), about)


def _home_values(site: Site) -> Mapping[str, Any]:
    breaking = [release for release in site.releases if release.is_breaking]
    largest = sorted(site.by_famille, key=lambda name: -len(site.by_famille[name]))
    return {
        "recent": rows(site, site.releases[:_RELEASES]),
        "breaking": rows(site, breaking[:_RELEASES]),
        "familles": largest[:_FAMILLES],
        "shells": sum(Kind.SHELL in holder.by_kind for holder in site.once(holders).values()),
    }


def browse_pages(site: Site) -> Iterator[Page]:
    yield Page("browse/", "Browse", "browse.html", lambda: {"filters": filters(site)})
    yield Page("familles/", "Familles (families)", "familles.html")
    yield Page("types/", "Types", "types.html")
    for kind, atoms in site.by_kind.items():
        values = partial(_index, {"": atoms}, kind.about, {"type": kind.key})
        yield Page(f"types/{kind.key}/", kind.plural, "index.html", values, kind.about)
    for name, atoms in site.by_famille.items():
        groups = dict(sorted(grouped(atoms, lambda atom: atom.sous_famille or "").items()))
        values = partial(_index, groups, "A famille (family) of atoms.", {"famille": name})
        yield Page(famille_folder(name), name, "index.html", values)


def _index(groups: dict[str, list[Atom]], about: str, chosen: dict[str, str]) -> dict[str, object]:
    return {"groups": groups, "about": about, "filter": chosen}


def privilege_pages(site: Site) -> Iterator[Page]:
    about = "What the agents may do, and where that is granted."
    yield Page(
        "privileges/", "Privileges", "privileges.html", lambda: _privileges_values(site), about
    )


def _privileges_values(site: Site) -> Mapping[str, Any]:
    def reach(holder: Holder) -> tuple[object, ...]:
        kinds = holder.by_kind
        return not holder.is_changed, [kind not in kinds for kind in POWERS], holder.name

    ranked = sorted(site.once(holders).values(), key=reach)
    return {
        "filters": filters(site, "plugin", "host", "power", "release", "type"),
        "rows": [(holder, holder_facets(site, holder)) for holder in ranked],
    }


def governance_pages(site: Site) -> Iterator[Page]:
    about = "The rules that Cortex enforces, and the advice that agents read."
    yield Page(
        "governance/", "Governance", "governance.html", lambda: _governance_values(site), about
    )


def _governance_values(site: Site) -> Mapping[str, Any]:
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


def project_pages(site: Site) -> Iterator[Page]:
    about = "What each project has installed, and how it has drifted."
    yield Page("projects/", "Projects", "projects.html", lambda: _projects_values(site), about)


def project_label(site: Site, identifier: str) -> str:
    project = site.once(_read)[0].get(identifier)
    return project.label if project else identifier


def _read(site: Site) -> tuple[dict[str, Project], list[Finding]]:
    return read_projects(site.state.tree)


def _projects_values(site: Site) -> Mapping[str, Any]:
    projects, findings = site.once(_read)
    faults = (*findings, *load_instances(site.state.tree)[1])
    pins = grouped(offline_drift(site.state), lambda pin: pin.project)
    return {
        "projects": {p: [_row(site, pin) for pin in pins.get(i, ())] for i, p in projects.items()},
        "unread": sorted({fault.path for fault in faults if fault.is_error}),
    }


def _row(site: Site, pin: InstanceDrift) -> Mapping[str, Any]:
    """Only the fields' names: their values are in the atom's history, if that may be shown."""
    is_ours = pin.source == HERE
    return {
        "pin": pin,
        "source": None if is_ours else web_address(pin.source) or "another catalogue",
        "fields": [] if pin.id in site.left_out else [change.field for change in pin.fields],
        "yanked": is_ours and site.state.history.yanked(pin.id, pin.pinned),
    }
