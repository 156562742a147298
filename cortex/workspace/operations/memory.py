"""Memory, knowledge and search."""

from cortex.workspace.operations.base import Operations


class MemoryOperations(Operations):
    pass
