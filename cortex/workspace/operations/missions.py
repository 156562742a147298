"""Missions and their moves."""

from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.workspace.missions import Missions


class MissionOperations(Operations):
    @property
    def missions(self) -> "Missions":
        """Contracts, ODMs and tasks: create, move, report, waive, show, list, board and next."""
        from cortex.workspace.missions import Missions

        return Missions(self._context)
