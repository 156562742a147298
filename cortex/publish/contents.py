"""The site's sections, in the order of its navigation."""

from cortex.publish.page import Section
from cortex.publish.sections import (
    assets,
    atoms,
    browse,
    changelog,
    home,
    machines,
    privileges,
    projects,
    search,
)

SECTIONS = (
    Section(home.pages),
    Section(browse.pages, "Browse"),
    Section(privileges.pages, "Privileges"),
    Section(projects.pages, "Projects"),
    Section(changelog.pages, "Changelog"),
    Section(atoms.pages),
    Section(search.files),
    Section(machines.files),
    Section(assets.files),
)
