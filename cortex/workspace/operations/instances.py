"""Installing releases, and following their drift."""

from cortex.workspace.operations.base import Operations


class InstanceOperations(Operations):
    pass
