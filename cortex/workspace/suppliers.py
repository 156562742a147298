"""Opens each catalogue that an operation needs, once, and closes them all at its end."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cortex.catalogue.projects import project_path
from cortex.instances import pinning
from cortex.instances.files import InstalledFile
from cortex.instances.governing import governance_for
from cortex.instances.instance import HERE, Instance, Provenance
from cortex.instances.supplier import Supplier, quotes_governance
from cortex.instances.targets import Target
from cortex.storage.remotes import Address, open_remote
from cortex.versions.release import Release
from cortex.versions.state import State
from cortex.workspace.context import Context
from cortex.workspace.projects import Projects


class Suppliers(contextlib.ExitStack):
    """Open what is needed before taking the workspace's lock: a clone can be slow."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._open: dict[Provenance, Supplier] = {}

    @property
    def own(self) -> Supplier:
        return self.of(Provenance())

    def named(self, source: str | None) -> Supplier:
        """The catalogue at `URL_OR_PATH[#REF]`, or this workspace's."""
        if source is None:
            return self.own
        root = self._context.root
        address = Address.parse(source, root)
        if address.is_path and address.location:
            address = replace(address, location=_recorded_path(address.location, root))
        return self._supplier(address)

    def of(self, provenance: Provenance) -> Supplier:
        return self._supplier(Address(provenance.url, provenance.ref, provenance.folder))

    def content(self, instance: Instance, file: InstalledFile) -> bytes:
        return pinning.content(instance, file, lambda: self._holding(instance.source))

    def governance(
        self,
        project: str,
        supplier: Supplier,
        releases: Iterable[Release],
        target: Target | None,
        installed: Sequence[Instance],
    ) -> tuple[Release, ...]:
        if not quotes_governance(releases, target):
            return ()
        exists = (self._context.root / project_path(project)).exists()
        packs = Projects(self._context).show(project).governance if exists else ()
        ours = [instance for instance in installed if instance.project == project]
        return governance_for((supplier, self.own), packs, ours)

    def _holding(self, provenance: Provenance) -> Supplier:
        """Where a pin's side files are. Its branch may be gone, so its commit is asked for."""
        followed = replace(provenance, commit=None)
        if followed in self._open or provenance.ref is None or provenance.commit is None:
            return self.of(provenance)
        return self.of(replace(provenance, ref=provenance.commit))

    def _supplier(self, address: Address) -> Supplier:
        key = Provenance(address.url, address.ref, address.folder)
        if key not in self._open:
            if key == Provenance():
                commit, state = self._context.repository.find_commit("HEAD"), self._context.state()
            else:
                remote = self.enter_context(open_remote(address, self._context.root))
                commit, state = remote.commit, State(remote.tree, remote.repository)
            self._open[key] = Supplier(replace(key, commit=commit), state)
        return self._open[key]


def _recorded_path(location: str, root: Path) -> str:
    if "\0" not in location and os.path.realpath(root / location) == os.path.realpath(root):
        return HERE
    path = Path(os.path.normpath(location)).as_posix()
    # "./-x" and "./host:x" are paths only with their first two characters.
    return path if Address(path).is_path and not path.startswith("-") else location
