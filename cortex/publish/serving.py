"""Serves the site of a workspace that has no `mkdocs.yml`."""

import gc
import logging
import os
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from cortex.problems import Refusal
from cortex.publish.building import Built, build_site
from cortex.publish.watching import stamp, watching
from cortex.workspace.workspace import Workspace

_HOST = "127.0.0.1"


def serve_site(workspace: Workspace, port: int, report: Callable[[Built | Refusal], None]) -> None:
    """Runs until it is interrupted. After an edit that is refused, the last pages stay up."""
    _check_free(port)
    logging.getLogger("mkdocs").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as out:

        def rebuild() -> None:
            try:
                report(_built(workspace, Path(out)))
            except Refusal as refusal:
                report(refusal)

        server = LiveReloadServer(rebuild, _HOST, port, out)
        # The watcher comes after: its thread would slow the build, and keep it to one core.
        before = stamp(workspace)
        report(_built(workspace, Path(out)))
        with watching(workspace, server, before):
            try:
                server.serve()  # type: ignore[no-untyped-call]
            finally:
                server.shutdown()


def _built(workspace: Workspace, out: Path) -> Built:
    """An edit can stop a build halfway, and then it starts again."""
    while True:
        before = stamp(workspace)
        # The last build's catalogue is held by cycles, and would stay beside the new one.
        gc.collect()
        try:
            return build_site(workspace, out)
        except Refusal:
            if stamp(workspace) == before:
                raise


def _check_free(port: int) -> None:
    """MkDocs' server finds out only after the first build, once its address has been given."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as fault:
        message = f"cannot listen on {_HOST}:{port}: {os.strerror(fault.errno or 0)}"
        raise Refusal("system-error", 409, message, "Choose another --port.") from None
