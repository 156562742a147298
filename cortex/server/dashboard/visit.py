"""What a page of the dashboard is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from cortex.catalogue.projects import Project, ProjectStatus, read_projects
from cortex.publish.site import Site
from cortex.workspace.workspace import Workspace


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    site: Site
    actor: str | None
    query: Mapping[str, str]

    @cached_property
    def projects(self) -> list[Project]:
        """The active ones first, and the archived last."""
        found = read_projects(self.site.state.tree)[0].values()
        return sorted(found, key=lambda each: (list(ProjectStatus).index(each.status), each.id))

    def is_active(self, project: str) -> bool:
        return all(p.status is ProjectStatus.ACTIVE for p in self.projects if p.id == project)
