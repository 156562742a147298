"""Gets a model from the Hugging Face Hub. Run as a program, it does so in the background."""

import contextlib
import hashlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import constants, try_to_load_from_cache

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_int8.onnx", "onnx/model.onnx")
TOKENIZER = "tokenizer.json"
_RETRY_SECONDS = 300
_DEADLINE_SECONDS = 900


def cached(name: str) -> tuple[Path, Path] | None:
    """The weights and the tokenizer of `owner/name` or `owner/name@revision`."""
    repository, _, revision = name.partition("@")
    tokenizer, *weights = (
        try_to_load_from_cache(repository, file, revision=revision or None)
        for file in (TOKENIZER, *WEIGHTS)
    )
    found = next((file for file in weights if isinstance(file, str)), None)
    return (Path(found), Path(tokenizer)) if found and isinstance(tokenizer, str) else None


def download(name: str) -> None:
    """A failure is left for `last_failure`. No token of the user's is sent."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    repository, _, revision = name.partition("@")
    try:
        hf_hub_download(repository, TOKENIZER, revision=revision or None, token=False)
        for file in WEIGHTS:
            try:
                hf_hub_download(repository, file, revision=revision or None, token=False)
                return
            except LocalEntryNotFoundError:
                raise
            except EntryNotFoundError:
                continue
        _fail(name, f"it has no {WEIGHTS[-1]}")
    except Exception as fault:  # The client lets its HTTP library's errors through.
        _fail(name, first_line(fault))


def start_download(name: str) -> None:
    """In a process of its own, which outlives a short command. Raises OSError."""
    with contextlib.suppress(Timeout):
        with _lock(name):
            pass
        nothing, folder = subprocess.DEVNULL, _file(name, "lock").parent
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, name],
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            cwd=folder,
            env={**os.environ, "HF_HUB_CACHE": str(folder.parent)},
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()


def last_failure(name: str) -> str | None:
    """Why it failed, if that was so lately that another try is not worth making."""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    with contextlib.suppress(OSError):
        if time.time() - (file := _file(name, "failed")).stat().st_mtime < _RETRY_SECONDS:
            return file.read_text(encoding="utf-8")
    return None


def first_line(fault: Exception) -> str:
    return (str(fault).strip() or type(fault).__name__).splitlines()[0][:200]


def _fail(name: str, cause: str) -> None:
    (file := _file(name, "failed")).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(cause, encoding="utf-8")


def _lock(name: str) -> FileLock:
    (file := _file(name, "lock")).parent.mkdir(parents=True, exist_ok=True)
    return FileLock(file, timeout=0)


def _file(name: str, kind: str) -> Path:
    key = hashlib.sha256(f"{constants.ENDPOINT} {name}".encode()).hexdigest()[:16]
    return Path(constants.HF_HUB_CACHE, ".locks", f"cortex-{key}.{kind}").absolute()


def _main(name: str) -> None:
    with contextlib.suppress(Timeout), _lock(name):
        (work := threading.Thread(target=download, args=[name], daemon=True)).start()
        work.join(_DEADLINE_SECONDS)
        if work.is_alive():
            _fail(name, "its host is too slow")


if __name__ == "__main__":
    _main(sys.argv[1])
