"""A workspace's search indexes and embedding model, and the search for atoms."""

import contextlib
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from cortex.catalogue.catalogue import Outline
from cortex.context.context import Context
from cortex.context.views import installed
from cortex.documents.settings import Settings
from cortex.layout import SETTINGS_PATH, STATE_FOLDER
from cortex.model.atom import Atom
from cortex.model.terms import AtomType
from cortex.problems import Refusal
from cortex.search.embedder import Embedder, Progress
from cortex.search.index import FolderIndex, Index, Read, digest
from cortex.search.item import Item
from cortex.search.model_files import DEFAULT_MODEL, NoModel, load_model, one_download
from cortex.search.ranking import Weights
from cortex.storage import disk
from cortex.storage.cache_file import checkout_mark, code_mark

T = TypeVar("T", bound=Index)

_lock = threading.Lock()

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[\w.-]+)?")
# A task and a description seldom use the same words.
_ATOM_WEIGHTS = Weights(meaning=0.7, coverage=0)
_OPENING = 600


def folder_index(context: Context, folder: str, read: Read, suffix: str = ".md") -> FolderIndex:
    """The index of a folder's files. `read` gets each path relative to that folder."""
    place = disk.inside(context.root, folder)
    return shared_index(context, folder, lambda file: FolderIndex(place, read, file, suffix))


def shared_index(context: Context, name: str, make: Callable[[Path | None], T]) -> T:
    """One index of this name for the whole process. `make` gets the file to keep it in."""
    with _lock:
        shared = _open(context.root, folder := cache_folder(context))
        if name not in shared:
            shared[name] = make(folder and _index_file(folder, name))
        index: T = shared[name]
        return index


def cache_folder(context: Context) -> Path | None:
    """None outside a workspace, or if it cannot be written.

    No clone or archive can foresee the name, so a database that arrives with one is never opened.
    """
    if not (context.root / SETTINGS_PATH).exists():
        return None
    try:
        state = disk.state_folder(context.root)
        if not (mark := checkout_mark(context.root)):
            return None
        folder = state / f"search-{digest(mark.encode())}"
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            for other in set(state.glob(f"search-{'?' * 32}")) - {folder}:
                shutil.rmtree(other, ignore_errors=True)
    except (OSError, Refusal):
        return None
    return folder


def drop_caches_with(context: Context, texts: Iterable[str]) -> None:
    """Deletes each index and cache that has one of the texts. A database keeps deleted rows."""
    wanted = [text.encode(errors="surrogatepass") for text in texts]
    state = disk.inside(context.root, STATE_FOLDER)
    with _lock:
        _open.cache_clear()
        for pattern in ("search-*/*-*.db*", "cache/*", "hook/*"):
            for file in state.glob(pattern):
                with contextlib.suppress(OSError, Refusal):
                    data = disk.inside(state, file.relative_to(state).as_posix()).read_bytes()
                    if any(text in data for text in wanted):
                        file.unlink()


def _index_file(folder: Path, name: str) -> Path:
    """Other code may read a file differently, so each installation has an index of its own."""
    stem = digest(os.fsencode(name))
    file = folder / f"{stem}-{code_mark()[:16]}.db"
    with contextlib.suppress(OSError):
        if not file.exists():
            # The newest stays: an agent's server and a shell may well run two installations.
            for old in sorted(folder.glob(f"{stem}-*.db"), key=os.path.getmtime)[:-1]:
                old.unlink()
    return file


@lru_cache(maxsize=8)
def _open(root: Path, folder: Path | None) -> dict[str, Any]:
    return {}


@dataclass(frozen=True, slots=True)
class SearchMethod:
    """How a search is done: by keywords and meaning (`hybrid`), or by `keywords` alone."""

    mode: Literal["hybrid", "keywords"]
    model: str | None = None
    notice: str | None = None
    """Why there is no model."""
    embedder: Embedder | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class AtomHit:
    id: str
    score: float
    """From 0 to 1."""
    type: str
    bloc_type: str | None
    label: str
    description: str
    status: str
    path: str


def search_method(
    context: Context,
    settings: Settings | None = None,
    progress: Progress | None = None,
    *,
    wait: bool = False,
) -> SearchMethod:
    """The model that the settings name, or the reason that there is none as yet."""
    name = (settings or context.settings()).section("search").get("model", DEFAULT_MODEL)
    if name.lower() in ("none", "off", "false"):
        cause = f'"search.model" is {name} in {SETTINGS_PATH}'
    else:
        folder = context.root / os.path.expanduser(name)
        try:
            model = load_model(
                name if _HUB_NAME.fullmatch(name) and not folder.is_dir() else folder, wait
            )
        except NoModel as fault:
            cause = str(fault)
        else:
            cache = cache_folder(context)
            embedder = Embedder(model, cache and cache / "vectors.db", progress or progress_bar)
            return SearchMethod("hybrid", name, None, embedder)
    return SearchMethod("keywords", None, f"Searched by keywords only: {cause}")


def only_the_first_download(context: Context) -> contextlib.AbstractContextManager[None]:
    """For a server: it tries once for the model that it starts with, so no request adds a fetch."""
    try:
        name = context.settings().section("search").get("model", DEFAULT_MODEL)
    except Refusal:
        name = ""
    return one_download(name)


def search_atoms(context: Context, query: str, limit: int = 5) -> list[AtomHit]:
    """The atoms that best suit a description of a task."""
    if limit < 1:
        raise Refusal("invalid-value", 422, f"the limit cannot be {limit}", "Ask for 1 or more.")
    state = context.state()
    atoms, pinned = state.catalogue.atoms, installed(state)

    def item(identifier: str) -> Item:
        return _item(pinned[identifier].atom if identifier in pinned else atoms[identifier])

    def hit(identifier: str, score: float) -> AtomHit:
        if held := pinned.get(identifier):
            return replace(_hit(held.atom, score), path=held.path)
        return _hit(atoms[identifier], score)

    index = shared_index(context, "atoms", Index)
    stamps = {identifier: each.atom.hash for identifier, each in pinned.items()}
    snapshot = index.following(_stamps(state.catalogue.outlines) | stamps, item)
    embedder = search_method(context, state.settings).embedder
    hits = snapshot.search(query, embedder, limit=limit, weights=_ATOM_WEIGHTS)
    return [hit(each.item.id, each.score) for each in hits]


@contextlib.contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """On standard error, if that is a terminal and the work is long enough to see."""
    if total < 50 or not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def _stamps(outlines: Mapping[str, Outline]) -> dict[str, str]:
    """An atom's text comes from its own file and place, and from the profile it derives from."""
    stamps: dict[str, str] = {}
    for each in outlines.values():
        parents = [
            stamps[i] for i in each.uses if i in stamps and outlines[i].kind == AtomType.PROFILE
        ]
        stamps[each.id] = digest(ascii((each.path, each.dialect, each.hash, parents)).encode())
    return stamps


def _item(atom: Atom) -> Item:
    """The description says when to use an atom, so it outweighs the body."""
    summary = atom.description or atom.body[:_OPENING]
    names = [atom.id, *atom.tags, atom.famille or "", atom.sous_famille or ""]
    return Item(atom.id, summary, atom.label, detail=" ".join([*names, atom.body]))


def _hit(atom: Atom, score: float) -> AtomHit:
    about = atom.label, atom.description, atom.status, atom.path
    return AtomHit(atom.id, score, atom.type, atom.bloc_type, *about)
