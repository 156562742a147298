"""The projects, with their pins and drift."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.catalogue.projects import read_projects
from cortex.instances.instance import load_instances
from cortex.publish.page import Page
from cortex.publish.site import Site


def pages(site: Site) -> Iterator[Page]:
    yield Page("projects/", "Projects", "projects.html", lambda: _values(site))


def _values(site: Site) -> Mapping[str, Any]:
    projects = read_projects(site.state.tree)[0].values()
    return {"projects": [(p, load_instances(site.state.tree, p.id)[0]) for p in projects]}
