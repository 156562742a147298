"""The rules in force."""

from cortex.workspace.operations.base import Operations


class GovernanceOperations(Operations):
    pass
