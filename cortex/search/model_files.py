"""Finds a model in a folder or in the Hugging Face cache, and loads it once for the process."""

import contextlib
import threading
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortex.search.model import Model

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")

_lock = threading.Lock()
_loaded: "dict[str | Path, Model]" = {}
_allowed: list[set[str]] = []


class NoModel(Exception):
    """Its message is the cause, and what to do about it."""


@contextlib.contextmanager
def one_download(name: str) -> Iterator[None]:
    """Within the block, this process tries to download this model once, and no other."""
    _allowed.append({name})
    try:
        yield
    finally:
        _allowed.pop()


def load_model(source: str | Path, wait: bool = False) -> "Model":
    """The model in a folder, or the one of this name on the Hub.

    One that is not here yet is downloaded in the background, unless the caller chooses to wait.
    """
    if source in _loaded:
        return _loaded[source]
    if not all(map(find_spec, _LIBRARIES)):
        line = 'in your clone of Cortex, run pip install ".[agents]"'
        raise NoModel(f"search by meaning needs the agents extra: {line}")
    from cortex.search.download import first_line

    try:
        files = _in_folder(source) if isinstance(source, Path) else _from_hub(source, wait)
        from cortex.search.model import Model

        with _lock:
            if source not in _loaded:
                _loaded[source] = Model(str(source), *files)
            return _loaded[source]
    except NoModel:
        raise
    except Exception as fault:  # Neither onnxruntime nor tokenizers has a base class of its own.
        raise NoModel(f"the model {source} cannot be loaded: {first_line(fault)}") from None


def _in_folder(folder: Path) -> tuple[Path, Path]:
    from cortex.search.download import TOKENIZER, WEIGHTS

    places = (place for name in WEIGHTS for place in (folder / name, folder / Path(name).name))
    weights = next((place for place in places if place.is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise NoModel(f"{folder} is not a folder with a model.onnx and a {TOKENIZER}")
    return weights, folder / TOKENIZER


def _from_hub(name: str, wait: bool) -> tuple[Path, Path]:
    from cortex.search import download

    pinned = f"{name}@{DEFAULT_REVISION}" if name == DEFAULT_MODEL else name
    if wait and not _allowed and not download.cached(pinned):
        download.download(pinned)
    if files := download.cached(pinned):
        return files
    if cause := download.last_failure(pinned):
        raise NoModel(f"the model {name} cannot be downloaded: {cause}")
    how = '"cortex search --wait-for-model" waits for it'
    if _allowed and name not in _allowed[-1]:
        raise NoModel(f"the model {name} is not downloaded yet; {how}")
    for names in _allowed[-1:]:
        names.discard(name)
    download.start_download(pinned)
    raise NoModel(f"the model {name} is being downloaded in the background; {how}")
