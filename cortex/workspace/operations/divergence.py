"""Snapshots, divergence and cross-pollination.

A side is a branch, tag, commit or snapshot; an exported file or a folder; or `URL[#REF]`.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.divergence.promotion import Promotion
    from cortex.divergence.scoring import Divergence
    from cortex.divergence.signals import Signals
    from cortex.workspace.snapshots import Snapshots


class DivergenceOperations(Operations):
    @property
    def snapshots(self) -> "Snapshots":
        from cortex.workspace.snapshots import Snapshots

        return Snapshots(self._context)

    def diverge(self, a: str | Path, b: str | Path | None = None) -> "Divergence":
        """How far apart two sides are, and in what. `b` is the working tree unless it is given."""
        from cortex.workspace import diverging

        return diverging.diverge(self._context, a, b)

    def pollinate(
        self, a: str | Path, b: str | Path | None = None, *, all: bool = False, meaning: bool = True
    ) -> "Signals":
        """What two sides made independently. Without `meaning`, only copies are looked for."""
        from cortex.workspace import diverging

        return diverging.pollinate(self._context, a, b, all, meaning)

    def similar(
        self, id: str | None = None, *, all: bool = False, meaning: bool = True
    ) -> "Signals":
        """The atoms of this catalogue that are like one another, or like this one."""
        from cortex.workspace import diverging

        return diverging.similar(self._context, id, all, meaning)

    def promote(
        self, id: str, source: str | Path, *, theirs: bool = False, dry_run: bool = False
    ) -> "Promotion":
        """Bring an atom and what it needs from a side. `theirs` replaces ours, with no merge."""
        from cortex.workspace import diverging

        return diverging.promote(self._context, id, source, theirs, dry_run)
