"""Puts the machine's other cores to work, on jobs that give plain data and change only caches.

`concurrent.futures` takes a tenth of a warm `validate` to import, and would pickle each job.
"""

import contextlib
import gc
import marshal
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_PROCESSES = 8


def _processes_for(jobs: int, worth_one: int) -> int:
    """Only a fork gets its data for free, and it is safe only on Linux, with no other thread."""
    if sys.platform != "linux" or jobs < 2 * worth_one or not _is_only_thread():
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), jobs // worth_one, _MOST_PROCESSES))


def _is_only_thread() -> bool:
    """The system also knows of libraries' own threads, which `threading` does not."""
    try:
        return len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def parallel_map(
    work: Callable[[Sequence[T]], list[Any]], jobs: Sequence[T], worth_one: int = 40
) -> list[Any]:
    """As `work(jobs)`. It takes `worth_one` jobs to pay for a process."""
    count = _processes_for(len(jobs), worth_one)
    shares: list[Callable[[], Any]] = [partial(work, jobs[share::count]) for share in range(count)]
    results: list[Any] = [None] * len(jobs)
    with contextlib.ExitStack() as stack:
        shares[1:] = [stack.enter_context(in_background(share)) for share in shares[1:]]
        for share, result in enumerate(shares):
            results[share::count] = result()
    return results


@contextlib.contextmanager
def in_background(work: Callable[[], T], is_worth_it: bool = True) -> Iterator[Callable[[], T]]:
    """Starts the work in another process if it can, and gives the way to wait for the result."""
    child = pipe = None
    if is_worth_it and _processes_for(2, 1) > 1:
        with contextlib.suppress(OSError):
            child, pipe = _fork(work)
    try:
        yield work if pipe is None else partial(_collect, pipe, work)
    finally:
        if child is not None and pipe is not None:
            os.close(pipe)
            with contextlib.suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _fork(work: Callable[[], Any]) -> tuple[int, int]:
    reading, writing = os.pipe()
    # Ctrl-C is for the parent alone, which ends its children.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        if child := os.fork():
            return child, reading
        try:
            os.close(reading)
            gc.freeze()
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(work()))
        finally:
            os._exit(0)
    except OSError:
        os.close(reading)
        raise
    finally:
        os.close(writing)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _collect(pipe: int, work: Callable[[], T]) -> T:
    with open(pipe, "rb", buffering=0, closefd=False) as file:
        data = file.readall()
    with contextlib.suppress(EOFError, ValueError):
        result: T = marshal.loads(data)
        return result
    # What the other process failed at is done again here, where a fault can be raised.
    return work()
