"""The rules in force."""

from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.workspace.governing import Governance


class GovernanceOperations(Operations):
    @property
    def governance(self) -> "Governance":
        """Lists the rules in force, and judges an event by them."""
        from cortex.workspace.governing import Governance

        return Governance(self._context)
