"""Missions and their moves."""

from cortex.workspace.operations.base import Operations


class MissionOperations(Operations):
    pass
