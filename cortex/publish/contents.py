"""The site's sections, in the order of its navigation."""

from cortex.publish.page import Section
from cortex.publish.sections import (
    assets,
    atoms,
    browse,
    changelog,
    divergence,
    governance,
    home,
    machines,
    missions,
    notes,
    privileges,
    projects,
    search,
)

SECTIONS = (
    Section(home.pages),
    Section(browse.pages, "Browse"),
    Section(privileges.pages, "Privileges"),
    Section(governance.pages, "Governance"),
    Section(projects.pages, "Projects"),
    Section(missions.pages, "Missions", publish="missions"),
    Section(notes.knowledge, "Knowledge", publish="knowledge"),
    Section(notes.memory, "Memory", publish="memory"),
    Section(divergence.pages, "Divergence"),
    Section(changelog.pages, "Changelog"),
    Section(atoms.pages),
    Section(search.files),
    Section(machines.files),
    Section(assets.files),
)
