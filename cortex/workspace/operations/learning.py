"""The learning loop."""

from cortex.workspace.operations.base import Operations


class LearningOperations(Operations):
    pass
