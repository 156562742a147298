"""A workspace at one moment: its settings, releases and atoms, each read when first needed."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cortex.catalogue.catalogue import Catalogue, load_catalogue, load_settings
from cortex.catalogue.identity import Known
from cortex.catalogue.projects import installed_paths
from cortex.documents.settings import Settings
from cortex.problems import Finding, remark
from cortex.releases.history import History, load_history
from cortex.releases.levels import parse_version
from cortex.storage.cache_file import fingerprint
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree


class Scope(NamedTuple):
    """The only files that are catalogued, and the only ids whose records are read."""

    paths: frozenset[str]
    identifiers: frozenset[str]


class State:
    def __init__(
        self,
        tree: Tree,
        repository: Repository | None = None,
        settings: Settings | None = None,
        earlier: Sequence[Known] = (),
        scope: Scope | None = None,
    ) -> None:
        """`repository` holds the side files of old releases.

        In a comparison, both sides have the same `settings`, whatever their trees say. `earlier`
        are the other side's atoms, so that they keep their ids even if never released.
        """
        self.tree = tree
        self.repository = repository
        self._settings = settings
        self._earlier = earlier
        self._scope = scope
        self.like: State | None = None
        """A state with many of the same files. It is read first, to save time on this one."""
        self.voucher: State | None = None
        """Whose records are believed when they say that a file is clean, if not this state's."""

    @cached_property
    def settings(self) -> Settings:
        return self._settings or load_settings(self.tree)

    @cached_property
    def history(self) -> History:
        def read_blobs(ids: Iterable[str]) -> Mapping[str, bytes]:
            return self.repository.read_blobs(ids) if self.repository else {}

        like = self.like.history if self.like else None
        return load_history(self.tree, read_blobs, like, self._scope and self._scope.identifiers)

    @cached_property
    def catalogue(self) -> Catalogue:
        history, past = self.history, self.history.past
        installed = installed_paths(self.tree)
        if installed or self._earlier:
            paths = {entry.path for entry in history.known}
            # An installed copy is no new atom, but no instance record can hide a released one.
            installed -= paths
            others = [e for e in self._earlier if e.id not in history.standings]
            if others := [entry for entry in others if entry.path not in paths]:
                mark = fingerprint((past.mark, list(map(tuple, others))))
                past = past._replace(mark=mark, atoms=lambda: [*history.known, *others])
        like = self.like.catalogue if self.like else None
        if self.voucher:
            voucher = self.voucher
            past = past._replace(screened=lambda: voucher.history.past.screened())
        only = self._scope and self._scope.paths
        catalogue = load_catalogue(self.tree, self.settings, past, installed, like, only)
        return catalogue.with_findings(_check_declared_versions(catalogue))

    @property
    def is_read(self) -> bool:
        return "catalogue" in self.__dict__

    @property
    def has_cache(self) -> bool:
        """Whether an earlier command has kept what it read of this workspace."""
        cache = self.tree.cache("catalogue")
        return bool(cache and cache.others("catalogue.*"))

    @cached_property
    def unreleased(self) -> frozenset[str]:
        """The ids of the atoms that differ from their last release, or use one that does."""
        found: set[str] = set()
        standings = self.history.standings
        for atom in self.catalogue.outlines.values():
            release = standings.get(atom.id)
            if (
                release is None
                or release.hash != atom.hash
                or release.type != atom.kind
                or not release.has_linked(self.catalogue.contents.linked_mark(atom.id))
                or (atom.is_valid_yaml and not release.is_valid_yaml)
                or (
                    (atom.uses or release.uses)
                    and release.uses != {used: self.version(used) for used in atom.uses}
                )
                or not found.isdisjoint(atom.uses)
            ):
                found.add(atom.id)
        return frozenset(found)

    def forget(self) -> None:
        """Free the releases and the atoms. They are read again if they are wanted."""
        for name in ("history", "catalogue"):
            self.__dict__.pop(name, None)
        gc.collect()  # Their parts refer to one another.

    def version(self, identifier: str) -> str | None:
        standing = self.history.living(identifier)
        return standing.version if standing else None


def _check_declared_versions(catalogue: Catalogue) -> Iterator[Finding]:
    for path, text, line in catalogue.contents.declared_versions():
        if parse_version(text) is None:
            message = f'"{text}" is not a semantic version, so Cortex leaves it alone'
            yield remark("invalid-version", message, path, line, "Write it as in 1.2.0.")
