"""Edits that an agent proposes."""

from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.workspace.proposing import Proposal


class ProposalOperations(Operations):
    def propose(
        self,
        id: str,
        text: str,
        *,
        old: str | None = None,
        file: str | None = None,
        content_hash: str | None = None,
        dry_run: bool = False,
    ) -> "Proposal":
        """Put `text` in place of the passage `old`, or of the whole file, in the working tree.

        The file is the atom's own, or its Markdown side `file`. Rules, settings and hooks are
        refused, as is an edit that brings an error, or one to an atom whose hash has changed.
        """
        from cortex.workspace.proposing import propose

        return propose(self._context, id, text, old, file, content_hash, dry_run)
