"""A workspace's search indexes and embedding model, and the search for atoms."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from cortex.catalogue.atom import Atom
from cortex.catalogue.outline import Outline
from cortex.catalogue.terms import AtomType
from cortex.documents.settings import Settings
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.search import Embedder, Index, Item, Progress
from cortex.search.index import digest
from cortex.search.model_files import DEFAULT_MODEL, NoModel, load_model, one_download
from cortex.search.ranking import Weights
from cortex.storage.lazy import LazyMapping
from cortex.workspace.context import Context
from cortex.workspace.indexes import cache_folder, shared_index

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[\w.-]+)?")
# A task and a description seldom use the same words.
_ATOM_WEIGHTS = Weights(meaning=0.7, coverage=0)
_OPENING = 600
_MOST_HELD = 1000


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
    atoms = state.catalogue.atoms

    def item(identifier: str) -> Item:
        # A first search reads every atom, and need not hold them all at once.
        if isinstance(atoms, LazyMapping) and len(atoms.made) > _MOST_HELD:
            atoms.made.clear()
        return _item(atoms[identifier])

    index = shared_index(context, "atoms", Index)
    snapshot = index.following(_stamps(state.catalogue.outlines), item)
    embedder = search_method(context, state.settings).embedder
    hits = snapshot.search(query, embedder, limit=limit, weights=_ATOM_WEIGHTS)
    return [_hit(atoms[hit.item.id], hit.score) for hit in hits]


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
