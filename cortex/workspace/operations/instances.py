"""Installing releases, and following their drift."""

from pathlib import Path
from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.instances.drift import ProjectDrift
    from cortex.workspace.delivery import Delivery
    from cortex.workspace.exporting import Export
    from cortex.workspace.installing import Installation
    from cortex.workspace.updating import Update


class InstanceOperations(Operations):
    def install(
        self,
        *references: str,
        target: str | None = None,
        source: str | Path | None = None,
        project: str | None = None,
        allow_loss: bool = False,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Installation":
        """Pin each `ID[@VERSION]` and write its files. With none, restore every pin.

        `source` is `URL_OR_PATH[#REF]`; a relative path starts from the workspace.
        """
        from cortex.workspace import installing

        if not references:
            return installing.restore(self._context, project, discard_edits, dry_run)
        where = None if source is None else str(source)
        return installing.install(
            self._context, references, target, where, project, allow_loss, discard_edits, dry_run
        )

    def uninstall(
        self,
        *ids: str,
        target: str | None = None,
        project: str | None = None,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Installation":
        """Remove these pins, with each unedited file that they wrote and no other pin uses."""
        from cortex.workspace import installing

        return installing.uninstall(self._context, ids, target, project, discard_edits, dry_run)

    def drift(self, *ids: str, project: str | None = None, offline: bool = False) -> "ProjectDrift":
        """How these pins, or all, differ from their catalogues and from the files on disk."""
        from cortex.workspace import updating

        return updating.drift(self._context, ids, project, offline)

    def update(
        self,
        *ids: str,
        target: str | None = None,
        project: str | None = None,
        major: bool = False,
        allow_loss: bool = False,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Update":
        """Move these pins, or all, to newer releases, and merge local edits. All move, or none."""
        from cortex.workspace import updating

        return updating.update(
            self._context, ids, target, project, major, allow_loss, discard_edits, dry_run
        )

    def show_as(self, reference: str, host: str, *, project: str | None = None) -> "Delivery":
        """Exactly what an agent on this host receives for `ID[@VERSION]`. Nothing is written."""
        from cortex.workspace.delivery import deliver
        from cortex.workspace.projects import project_to_read

        named = None if project is None else project_to_read(self._context, project)
        return deliver(self._context.state(), reference, host, named)

    def export_marketplace(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        owner: str | None = None,
        allow_loss: bool = False,
        dry_run: bool = False,
    ) -> "Export":
        """Write the latest releases as a Claude plugin marketplace."""
        from cortex.workspace import exporting

        return exporting.export_marketplace(self._context, folder, name, owner, allow_loss, dry_run)
