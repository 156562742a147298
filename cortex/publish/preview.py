"""Serves the site, and builds it again when the workspace changes."""

import contextlib
import gc
import hashlib
import logging
import os
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from cortex.problems import Refusal
from cortex.publish.build import Built, build_site
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

_SECONDS = 0.5

_HOST = "127.0.0.1"


@contextlib.contextmanager
def watching(workspace: Workspace, server: LiveReloadServer, since: bytes) -> Iterator[None]:
    """The server watches one file, which changes when the `stamp` does, starting from `since`.

    Given the workspace itself, it would scan `.git` and `node_modules` twice a second, and take
    the caches that a build writes for a reason to build again.
    """
    stop = threading.Event()

    def poll(signal: Path, seen: bytes) -> None:
        while not stop.wait(_SECONDS):
            with contextlib.suppress(Refusal, OSError):
                if (now := stamp(workspace)) != seen:
                    seen = now
                    signal.write_bytes(os.urandom(8))

    with tempfile.TemporaryDirectory() as folder:
        signal = Path(folder, "catalogue")
        signal.touch()
        server.watch(str(signal))
        thread = threading.Thread(target=poll, args=(signal, since), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def stamp(workspace: Workspace) -> bytes:
    """It changes with any file that git does not ignore."""
    digest = hashlib.sha256()
    for path in sorted(DoorAccess(workspace).files().entries):
        with contextlib.suppress(OSError):
            status = os.lstat(workspace.root / path)
            digest.update(
                ascii((path, status.st_mtime_ns, status.st_size, status.st_mode)).encode()
            )
    return digest.digest()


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
