"""Shares the rendering of a large site between the machine's cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

_WORTH_A_PROCESS = 300
_MOST_PROCESSES = 8
_BATCH = 40
_inherited: list[Callable[[str], bytes]] = []


def rendered(
    read: Callable[[str], bytes], paths: Sequence[str], samples: Iterable[str] = ()
) -> Iterator[bytes]:
    """`read` of each path, in order. `samples` has a path of each kind that there are many of."""
    # Only a fork gets the catalogue for free, and it is safe only on Linux, with no other thread.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    processes = min(cores, len(paths) // _WORTH_A_PROCESS, _MOST_PROCESSES)
    if processes < 2 or threading.active_count() > 1:
        yield from map(read, paths)
        return
    # What all pages share is worked out for the first that needs it, so once if before the fork.
    for path in samples:
        read(path)
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(processes, fork, _start, (read,))
    try:
        yield from pool.map(_read, paths, chunksize=_BATCH)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(read: Callable[[str], bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The catalogue outlives the process, so looking for garbage in it is time lost.
    gc.freeze()
    gc.set_threshold(50_000)
    _inherited.append(read)


def _read(path: str) -> bytes:
    return _inherited[0](path)
