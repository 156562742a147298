"""Finds a model in a folder or on the Hugging Face Hub, and loads it once for the process."""

import contextlib
import threading
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortex.search.model import Model

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_int8.onnx", "onnx/model.onnx")
_TOKENIZER = "tokenizer.json"
_RETRY_SECONDS = 300

_lock = threading.Lock()
_loaded: "dict[str | Path, Model]" = {}
_failed: dict[str, tuple[float, str]] = {}
_rations: list[set[str]] = []


class NoModel(Exception):
    """Its message is the cause, and what to do about it."""


@contextlib.contextmanager
def one_download(name: str) -> Iterator[None]:
    """Within the block, this process tries to download this model once, and no other."""
    _rations.append({name})
    try:
        yield
    finally:
        _rations.pop()


def load_model(source: str | Path) -> "Model":
    """The model in a folder, or the one of this name on the Hub."""
    with _lock:
        if source not in _loaded:
            _loaded[source] = _load(source)
        return _loaded[source]


def _load(source: str | Path) -> "Model":
    try:
        files = _in_folder(source) if isinstance(source, Path) else _from_hub(source)
        from cortex.search.model import Model

        return Model(str(source), *files)
    except NoModel:
        raise
    except ImportError:
        line = 'in your clone of Cortex, run pip install ".[agents]"'
        raise NoModel(f"search by meaning needs the agents extra: {line}") from None
    except Exception as fault:  # Neither onnxruntime nor tokenizers has a base class of its own.
        raise NoModel(f"the model {source} cannot be loaded: {_first_line(fault)}") from None


def _in_folder(folder: Path) -> tuple[Path, Path]:
    places = (place for name in _WEIGHTS for place in (folder / name, folder / Path(name).name))
    weights = next((place for place in places if place.is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise NoModel(f"{folder} is not a folder with a model.onnx and a {_TOKENIZER}")
    return weights, folder / _TOKENIZER


def _from_hub(name: str) -> tuple[Path, Path]:
    if not all(map(find_spec, _LIBRARIES)):
        raise ImportError
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file) for file in (_TOKENIZER, *_WEIGHTS)]
    weights = next((file for file in cached[1:] if isinstance(file, str)), None)
    if weights and isinstance(cached[0], str):
        return Path(weights), Path(cached[0])
    if _rations and name not in _rations[-1]:
        cause = _failed[name][1] if name in _failed else f"the model {name} is not downloaded"
        raise NoModel(f'{cause}. Run "cortex search" once, or restart the server')
    for ration in _rations[-1:]:
        ration.remove(name)
    # A process with no network must not wait for it at every search.
    if name not in _failed or time.monotonic() > _failed[name][0]:
        try:
            return _download(name)
        except Exception as fault:  # The client lets its HTTP library's errors through.
            cause = f"the model {name} cannot be downloaded: {_first_line(fault)}"
            _failed[name] = time.monotonic() + _RETRY_SECONDS, cause
    raise NoModel(_failed[name][1])


def _download(name: str) -> tuple[Path, Path]:
    """The client draws its progress bar on standard error, if that is a terminal."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    tokenizer = Path(hf_hub_download(name, _TOKENIZER))
    for file in _WEIGHTS:
        try:
            return Path(hf_hub_download(name, file)), tokenizer
        except LocalEntryNotFoundError:
            raise
        except EntryNotFoundError:
            continue
    raise NoModel(f"it has no {_WEIGHTS[-1]}")


def _first_line(fault: Exception) -> str:
    return (str(fault).strip() or type(fault).__name__).splitlines()[0][:200]
