"""Reviews the files that a host loads as atoms, though the catalogue does not list them.

An install or an export wrote them, or they lie in another atom's folder. A record cannot vouch for
them, since whoever writes the file can write the record too.
"""

from collections.abc import Iterator, Sequence

from cortex.catalogue.projects import EXPORT_RECORD, installed_paths
from cortex.documents.settings import Settings
from cortex.hosts.files import is_in_host_folder
from cortex.hosts.registry import DIALECTS
from cortex.model.source import Candidate, Claim
from cortex.storage.tree import SelectedTree
from cortex.versions.change import Change, sides
from cortex.versions.comparison import compare_states, paired_states
from cortex.versions.state import State


def unlisted_changes(old: State, new: State, paths: Sequence[str]) -> Iterator[Change]:
    installed = installed_paths(old.tree) | installed_paths(new.tree)
    # An export that the base has is a copy of releases, which were reviewed.
    exports = (path.removesuffix(EXPORT_RECORD) for path in old.tree.named(EXPORT_RECORD))
    trusted = tuple(folder for folder in exports if not is_in_host_folder(folder))
    chosen = {
        path for path in installed if not (path.startswith(trusted) or path.endswith(EXPORT_RECORD))
    }
    chosen |= {path for path in paths if _is_at_home(path)}
    if chosen := {path for path in chosen if not new.settings.excludes(path)}:
        before, after = (
            {o.path for o in state.catalogue.outlines.values()} for state in (old, new)
        )
        chosen -= after | (before - new.tree.entries.keys())
    if chosen.isdisjoint(paths):
        return
    was, now = (SelectedTree(state.tree, chosen) for state in (old, new))
    released = {standing.hash for standing in old.history.standings.values()}
    for change in compare_states(*paired_states(was, now, None, Settings())).changes:
        _, atom = sides(change)
        if not (atom and atom.hash in released and atom.path in installed):
            yield change


def _is_at_home(path: str) -> bool:
    if not (path.endswith((".md", ".toml")) and is_in_host_folder(path)):
        return False
    candidate = Candidate(path, None, b"")
    is_notice = candidate.name.startswith("README")
    return not is_notice and any(d.claims(candidate) is Claim.HOME for d in DIALECTS.values())
