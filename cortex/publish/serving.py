"""Serves the site of a workspace that has no `mkdocs.yml`."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from cortex.problems import Refusal
from cortex.publish.building import Built, build_site
from cortex.publish.watching import watching
from cortex.workspace.workspace import Workspace


def serve_site(workspace: Workspace, port: int, report: Callable[[Built | Refusal], None]) -> None:
    """Runs until it is interrupted. After an edit that is refused, the last pages stay up."""
    logging.getLogger("mkdocs").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as out:

        def rebuild() -> None:
            try:
                report(build_site(workspace, Path(out)))
            except Refusal as refusal:
                report(refusal)

        server = LiveReloadServer(rebuild, "127.0.0.1", port, out)
        with watching(workspace, server):
            report(build_site(workspace, Path(out)))
            try:
                server.serve()  # type: ignore[no-untyped-call]
            finally:
                server.shutdown()
