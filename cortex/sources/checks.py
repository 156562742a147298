"""What a maintainer must know for a release to be installable everywhere."""

import posixpath
import re
from collections.abc import Iterator

from cortex.layout import portable
from cortex.problems import Finding, error, warning
from cortex.releases.ledger import release_path
from cortex.versions.state import State

_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ](?:/|$)')


def side_file_findings(state: State) -> Iterator[Finding]:
    for atom in (each for each in state.catalogue.outlines.values() if each.side_paths):
        seen = {atom.path.casefold(): atom.path}
        for path in atom.side_paths:
            name = posixpath.basename(path)
            if _NOT_ON_WINDOWS.search(path) or portable(name) != name:
                yield _unportable(path, "Windows cannot hold a file of this name")
            elif (other := seen.setdefault(path.casefold(), path)) != path:
                yield _unportable(path, f"macOS and Windows take this for {other}")
        standing = state.history.living(atom.id)
        if standing and standing.hash != atom.hash:
            yield from _since_release(state, atom.id, atom.folder or "")


def _since_release(state: State, identifier: str, folder: str) -> Iterator[Finding]:
    """A record names its side files by their blobs, so git must get each one as it was."""
    if (release := state.history.current(identifier)) is None:
        return
    tree, git = state.tree, state.repository
    released = {posixpath.join(folder, file.path): file for file in release.files}
    gone = {path.casefold(): path for path in released if path not in tree.entries}
    for path in state.catalogue.outlines[identifier].side_paths:
        if was := gone.get(path.casefold()):
            yield _unportable(path, f"it was released as {was}, which git on macOS may keep")
    now = {file.sha256 for file in state.catalogue.atoms[identifier].source.side_files}
    edited = [path for path, file in released.items() if file.blob and file.sha256 not in now]
    record = release_path(identifier, release.version)
    if not (edited and git and git.exists) or git.has_committed(record):
        return
    for path in edited:
        if not git.ask("log", "-1", "--all", "--format=%H", f"--find-object={released[path].blob}"):
            message = f"this changed after the bump, so {release.version} has lost its content"
            hint = 'Run "cortex bump" again, and commit the file with the new record.'
            yield error("content-missing", message, path, 1, hint)


def _unportable(path: str, message: str) -> Finding:
    return warning("unportable-name", message, path, 1, "Rename it.")
