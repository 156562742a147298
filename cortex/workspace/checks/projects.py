"""Checks the projects' own documents."""

from cortex.catalogue.projects import read_projects
from cortex.problems import Finding
from cortex.versions.state import State


def findings(state: State) -> list[Finding]:
    return read_projects(state.tree)[1]
