"""Opens whatever a user names as a side: a ref, a snapshot, an export, a path or a URL."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cortex.context.context import Context, find_root
from cortex.divergence.side import Ancestor, Lesson, Side, common_ancestor, is_shallow
from cortex.divergence.snapshots import Export, read_export
from cortex.documents.records import canonical_json, digest
from cortex.layout import SETTINGS_PATH
from cortex.learning.views import world_patterns
from cortex.memory.note import Kind
from cortex.notes.survey import notes_where
from cortex.pins.instance import load_instances
from cortex.problems import Refusal
from cortex.secrets import redact
from cortex.sources.remotes import Address, open_remote
from cortex.storage.git_trees import CommitTree
from cortex.storage.repository import Repository
from cortex.storage.tree import Subtree, Tree
from cortex.storage.working_tree import WorkingTree
from cortex.versions.state import State

WORKING_TREE = "the working tree"
_LESSON_KINDS = {Kind.PATTERN: "pattern", Kind.BLOCAGE: "blocker", Kind.CONVENTION: "convention"}
_CIRCUMSTANCES = frozenset(
    {"id", "content", "createdAt", "sessionId", "branch", "agentId", "validFrom"}
)


@dataclass(frozen=True, slots=True)
class Pair:
    a: Side
    b: Side
    ancestor: Side | None
    notice: str | None
    """Why there may be an ancestor that was not found."""


@contextlib.contextmanager
def open_pair(context: Context, a: str | Path, b: str | Path | None) -> Iterator[Pair]:
    with open_side(context, a) as first, open_side(context, b) as second:
        ancestor = None
        if common := common_ancestor(second, first):
            # The settings of a fork that has them say what to leave out of the one that has none.
            first, second = _lent(first, second), _lent(second, first)
            ancestor = _lent(_lent(_ancestor_side(common), first), second)
            ancestor.state.like = second.state
        first.state.like = second.state
        yield Pair(first, second, ancestor, None if ancestor else _cut_short(first, second))


@contextlib.contextmanager
def open_side(context: Context, name: str | Path | None) -> Iterator[Side]:
    """A ref comes before a path of the same name: `./NAME` is always the path."""
    repository, text = context.repository, str(name)
    if name is None:
        yield side_of(WORKING_TREE, context.state(), repository.find_commit("HEAD"))
    elif not text.strip() or "\0" in text:
        hint = "Name a branch, tag, commit, file, folder or git URL."
        raise Refusal("unknown-ref", 404, "a side's name is empty, or is not text", hint)
    elif isinstance(name, str) and (commit := repository.find_commit(name)):
        yield side_of(name, context.state_at(commit), commit)
    elif os.path.isfile(path := context.root / os.path.expanduser(text)):
        yield open_export(context, path).side
    elif os.path.isdir(path) and not (path / "objects").is_dir():
        other = Repository(_workspace_at(path.resolve(), context.root.resolve()))
        head = other.find_commit("HEAD")
        yield side_of(path.resolve().name, State(WorkingTree(other), other), head)
    elif (
        (address := Address.parse(text, context.root)).is_path
        and not address.ref
        and not os.path.exists(path)
    ):
        if repository.exists and repository.is_shallow():
            repository.commit(text)  # It refuses, with the command that fetches the rest.
        message = f'"{text}" is no branch, tag, commit, file, folder or git URL'
        raise Refusal("unknown-ref", 404, message, 'See "git branch --all" and "git tag".')
    else:
        with open_remote(address, context.root) as remote:
            shown = Path(remote.url).name if address.is_path else remote.url
            shown += f"#{remote.ref}" if remote.ref else ""
            yield replace(
                side_of(shown, State(remote.tree, remote.repository), remote.commit),
                folder=remote.folder,
            )


def open_export(context: Context, path: Path) -> Export:
    repository = context.repository if context.repository.exists else None
    return read_export(path, repository)


def side_at(side: Side, commit: str) -> Side:
    """The same workspace at another commit of its repository."""
    repository = side.state.repository
    assert repository is not None
    return _side_in(repository, commit, side.folder)


def _ancestor_side(ancestor: Ancestor) -> Side:
    repository = ancestor.holder.state.repository
    assert repository is not None
    prefix = repository.prefix
    if prefix.rstrip("/") == ancestor.place:
        return _side_in(repository, ancestor.commit, "")
    if prefix:
        repository = Repository(repository.folder.resolve().parents[prefix.count("/") - 1])
    return _side_in(repository, ancestor.commit, ancestor.place)


def _workspace_at(folder: Path, own_root: Path) -> Path:
    """The workspace that a folder is in, unless it is the user's own; or the one that it holds."""
    root = find_root(folder)
    if root == folder and not (folder / SETTINGS_PATH).is_file() and (folder / ".git").exists():
        listing = Repository(folder).ask("ls-files", "-z") or ""
        named = (path for path in listing.split("\0") if path.endswith(f"/{SETTINGS_PATH}"))
        found = [path for path in named if (folder / path).is_file()]
        return (folder / found[0]).parent if len(found) == 1 else folder
    return folder if root == own_root else root


def _cut_short(*sides: Side) -> str | None:
    for side in filter(is_shallow, sides if all(side.commit for side in sides) else ()):
        return (
            f"No common ancestor was found, but {side.name} is in a shallow clone:"
            ' run "git fetch --unshallow" there.'
        )
    return None


def _side_in(repository: Repository, commit: str, folder: str) -> Side:
    tree: Tree = CommitTree(repository, commit, [folder] if folder else [])
    if folder:
        tree = Subtree(tree, folder)
    return side_of(commit, State(tree, repository), commit)


def side_of(name: str, state: State, commit: str | None) -> Side:
    lessons = list(_lessons(state.tree))
    shared = Counter(lesson.id for _, lesson in lessons)
    # Notes' ids are unique within a project only.
    named = (
        replace(x, id=f"{project}/{x.id}") if shared[x.id] > 1 else x for project, x in lessons
    )
    pinned = frozenset(instance.id for instance in load_instances(state.tree)[0])
    return Side(name, state, {lesson.id: lesson for lesson in named}, commit, pinned)


def _lessons(tree: Tree) -> Iterator[tuple[str, Lesson]]:
    for note in notes_where(
        tree, lambda kind, category: kind in _LESSON_KINDS or category == "pattern"
    ):
        is_pattern = note.kind is Kind.KNOWLEDGE and note.fields.get("category") == "pattern"
        if kind := "pattern" if is_pattern else _LESSON_KINDS.get(note.kind):
            fields = {key: value for key, value in note.fields.items() if key not in _CIRCUMSTANCES}
            yield (
                note.project,
                Lesson(note.id, kind, note.content, digest(canonical_json(fields))),
            )
    for pattern in world_patterns(tree):
        text = redact(pattern.statement)
        yield (
            pattern.project_id,
            Lesson(pattern.id, "world pattern", text, digest(pattern.domain.encode())),
        )


def _lent(side: Side, lender: Side) -> Side:
    if SETTINGS_PATH in side.state.tree.entries or SETTINGS_PATH not in lender.state.tree.entries:
        return side
    return replace(side, state=State(side.state.tree, side.state.repository, lender.state.settings))
