"""The slow half of a search: the walk along associations, kept for a while as a resource."""

import os
import threading
from collections.abc import Sequence
from typing import Any

from cortex.jsonable import jsonable
from cortex.problems import Refusal
from cortex.workspace.workspace import Workspace

WALKS = "cortex://walks/"
LATEST = f"{WALKS}latest"
_KEPT = 128
_NOTES = 50


class Walk:
    def __init__(self, workspace: Workspace, project: str, starts: Sequence[str]) -> None:
        self.uri = WALKS + os.urandom(8).hex()
        self.is_announced = False
        self._workspace, self._project, self._starts = workspace, project, starts
        self._lock = threading.Lock()
        self._found: dict[str, Any] | None = None

    def result(self) -> dict[str, Any]:
        """It is walked once, by the background or by a reader who comes first."""
        with self._lock:
            if self._found is None:
                memory = self._workspace.memory
                reached = memory.walk(*self._starts, limit=_NOTES, project=self._project)
                self._found = jsonable(
                    {"uri": self.uri, "from": self._starts, "results": [*reached]}
                )
            return self._found


class Walks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._walks: dict[str, Walk] = {}
        self._lock = threading.Lock()

    def add(self, project: str, starts: Sequence[str]) -> Walk:
        walk = Walk(self._workspace, project, starts)
        with self._lock:
            self._walks[walk.uri] = walk
            if len(self._walks) > _KEPT:
                del self._walks[next(iter(self._walks))]
        return walk

    def announced(self) -> list[str]:
        with self._lock:
            return [uri for uri, walk in self._walks.items() if walk.is_announced]

    def read(self, uri: str) -> dict[str, Any]:
        with self._lock:
            walk = self._walks.get(next(reversed(self._walks), "") if uri == LATEST else uri)
        if walk is None and uri != LATEST:
            hint = f"The server keeps the last {_KEPT}. Search again."
            raise Refusal("unknown-resource", 404, f"there is no walk {uri}", hint)
        return walk.result() if walk else {"results": []}
