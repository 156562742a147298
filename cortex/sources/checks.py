"""What a maintainer must know for a release to be installable everywhere."""

import posixpath
import re
from collections.abc import Collection, Iterator

from cortex.layout import portable
from cortex.problems import Finding, error, warning
from cortex.releases.ledger import record_owner, release_path
from cortex.versions.state import State

_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f]')


def unportable_names(state: State) -> list[Finding]:
    """It rests on the catalogue's paths and releases alone."""
    held, found = state.catalogue.contents.side_paths(), []
    released = state.history.side_paths() if held else ()
    gone = {path.casefold(): path for path in released if path not in state.tree.entries}
    for main, side_paths in held.items():
        seen = {main.casefold(): main}
        for path in side_paths:
            name, folded = path.rpartition("/")[2], path.casefold()
            if _is_not_for_windows(path) or portable(name) != name:
                found.append(_unportable(path, "Windows cannot hold a file of this name"))
            elif (other := seen.setdefault(folded, path)) != path:
                found.append(_unportable(path, f"macOS and Windows take this for {other}"))
            elif was := gone.get(folded):
                found.append(
                    _unportable(path, f"it was released as {was}, which git on macOS may keep")
                )
    return found


def _is_not_for_windows(path: str) -> bool:
    return bool(_NOT_ON_WINDOWS.search(path)) or "./" in f"{path}/" or " /" in f"{path}/"


def lost_content(state: State, final: Collection[str]) -> Iterator[Finding]:
    """A record names its side files by their blobs, so git must get each one as it was.

    `final` are the paths of records that are committed for certain.
    """
    git, history = state.repository, state.history
    for identifier in sorted(filter(None, {*map(record_owner, history.records.keys() - final)})):
        atom, standing = state.catalogue.outlines.get(identifier), history.living(identifier)
        if not (git and atom and standing and atom.side_paths and standing.hash != atom.hash):
            continue
        release = history.current(identifier)
        now = {file.sha256 for file in state.catalogue.atoms[identifier].source.side_files}
        edited = [f for f in release.files if f.blob and f.sha256 not in now] if release else []
        if not edited or git.has_committed(release_path(identifier, standing.version)):
            continue
        for file in edited:
            if not git.ask("log", "-1", "--all", "--format=%H", f"--find-object={file.blob}"):
                message = f"this changed after the bump, so {standing.version} has lost its content"
                hint = 'Run "cortex bump" again, and commit the file with the new record.'
                path = posixpath.join(atom.folder or "", file.path)
                yield error("content-missing", message, path, 1, hint)


def _unportable(path: str, message: str) -> Finding:
    return warning("unportable-name", message, path, 1, "Rename it.")
