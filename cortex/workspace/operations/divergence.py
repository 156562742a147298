"""Snapshots, divergence and cross-pollination."""

from cortex.workspace.operations.base import Operations


class DivergenceOperations(Operations):
    pass
