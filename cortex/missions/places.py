"""Where a mission's documents and events are kept."""

import re
from dataclasses import dataclass

from cortex.catalogue.projects import PROJECTS
from cortex.missions.lifecycle import Kind
from cortex.storage.tree import Tree

_OWNED = re.compile(rf"{PROJECTS}/([^/]+)/(?:missions|events)/([^_./][^/]*)/.+\.(?:md|json)")
_DOCUMENT = re.compile(r"contract\.md|(odm|task)s/([^./][^/]*)\.md")


@dataclass(frozen=True, slots=True, order=True)
class Place:
    project: str
    mission: str

    @property
    def documents(self) -> str:
        return f"{PROJECTS}/{self.project}/missions/{self.mission}"

    @property
    def events(self) -> str:
        return f"{PROJECTS}/{self.project}/events/{self.mission}"

    def document(self, kind: Kind, identifier: str) -> str:
        name = "contract" if kind is Kind.CONTRACT else f"{kind}s/{identifier}"
        return f"{self.documents}/{name}.md"

    def report(self, task: str, number: int) -> str:
        return f"{self.documents}/reports/{task}/{number}.md"

    def subjects(self, tree: Tree) -> list[tuple[Kind, str]]:
        """The kind and id of each document, from its path alone."""
        names = (path.removeprefix(f"{self.documents}/") for path in tree.under(self.documents))
        return [
            (Kind(found[1]), found[2]) if found[1] else (Kind.CONTRACT, self.mission)
            for found in filter(None, map(_DOCUMENT.fullmatch, names))
        ]


def places(tree: Tree, project: str | None = None) -> list[Place]:
    """The missions of one project or of all, with those of which only events are left."""
    paths = tree.under(f"{PROJECTS}/{project}" if project else PROJECTS)
    return sorted({Place(found[1], found[2]) for found in map(_OWNED.fullmatch, paths) if found})
