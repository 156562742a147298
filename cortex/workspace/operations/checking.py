"""Checking a workspace."""

from pathlib import Path

from cortex.workspace import validation
from cortex.workspace.operations.base import Operations


class CheckingOperations(Operations):
    def validate(self, *paths: str | Path) -> validation.Validation:
        """Check the whole catalogue, and report on these paths, or on all."""
        return validation.validate(self._context, paths)
