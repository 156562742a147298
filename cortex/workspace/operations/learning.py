"""The learning loop."""

from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.workspace.learning import Learning


class LearningOperations(Operations):
    @property
    def learning(self) -> "Learning":
        """The learning loop on this workspace's records: preflight, feedback and status."""
        from cortex.workspace.learning import Learning

        return Learning(self._context)
