"""Tells MkDocs' server when the workspace has changed."""

import contextlib
import hashlib
import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from cortex.problems import Refusal
from cortex.workspace.workspace import Workspace, context_of

_SECONDS = 0.5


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
    for path in sorted(context_of(workspace).working_tree().entries):
        with contextlib.suppress(OSError):
            status = os.lstat(workspace.root / path)
            digest.update(
                ascii((path, status.st_mtime_ns, status.st_size, status.st_mode)).encode()
            )
    return digest.digest()
