"""The projects, with their pins and drift."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.catalogue.projects import Project, read_projects
from cortex.instances.drift import InstanceDrift
from cortex.instances.instance import HERE, load_instances
from cortex.problems import Finding
from cortex.publish.origin import web_address
from cortex.publish.page import Page
from cortex.publish.site import Site, grouped
from cortex.workspace.pins import offline_drift


def pages(site: Site) -> Iterator[Page]:
    about = "What each project has installed, and how it has drifted."
    yield Page("projects/", "Projects", "projects.html", lambda: _values(site), about)


def project_label(site: Site, identifier: str) -> str:
    project = site.once(_read)[0].get(identifier)
    return project.label if project else identifier


def _read(site: Site) -> tuple[dict[str, Project], list[Finding]]:
    return read_projects(site.state.tree)


def _values(site: Site) -> Mapping[str, Any]:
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
