"""Puts the machine's other cores to work, on jobs that give plain data and change only caches.

`concurrent.futures` takes a tenth of a warm `validate` to import, and would pickle each job. Where
it cannot fork, it would also run the calling program's main module again.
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
_FORKS_IN_A_START = 12
_WORKER = """import gc, marshal, pickle, sys
gc.disable()
sys.stdout.buffer.write(marshal.dumps(pickle.load(sys.stdin.buffer)()))"""


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_PROCESSES)


def _can_fork() -> bool:
    """It is safe only on Linux, with no other thread: not even one of a library's own."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def parallel_map(
    work: Callable[[Sequence[T]], list[Any]],
    jobs: Sequence[T],
    worth_one: int = 40,
    is_portable: bool = False,
) -> list[Any]:
    """As `work(jobs)`. It takes `worth_one` jobs to pay for a fork.

    Where there is no fork, only work that `is_portable` is shared: it can be done in a new Python.
    """
    if len(jobs) < 2 * worth_one or not ((can_fork := _can_fork()) or is_portable):
        return work(jobs)
    start = in_background if can_fork else _in_new_python
    count = max(1, min(_cores(), len(jobs) // (worth_one * (1 if can_fork else _FORKS_IN_A_START))))
    shares: list[Callable[[], Any]] = [partial(work, jobs[share::count]) for share in range(count)]
    results: list[Any] = [None] * len(jobs)
    with contextlib.ExitStack() as stack:
        shares[1:] = [stack.enter_context(start(share)) for share in shares[1:]]
        for share, result in enumerate(shares):
            results[share::count] = result()
    return results


@contextlib.contextmanager
def in_background(work: Callable[[], T], is_worth_it: bool = True) -> Iterator[Callable[[], T]]:
    """Starts the work in another process if it can, and gives the way to wait for the result."""
    child = pipe = None
    if is_worth_it and _cores() > 1 and _can_fork():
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


@contextlib.contextmanager
def _in_new_python(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    import pickle
    import subprocess
    import tempfile

    # -P keeps the workspace's own files from being imported.
    command, pipe, nowhere = (
        [sys.executable, "-P", "-c", _WORKER],
        subprocess.PIPE,
        subprocess.DEVNULL,
    )
    wait = work
    with contextlib.ExitStack() as stack:
        # What cannot be sent, such as a local function, is done here.
        with contextlib.suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            pickle.dump(work, job := stack.enter_context(tempfile.TemporaryFile()))
            job.seek(0)
            child = subprocess.Popen(command, stdin=job, stdout=pipe, stderr=nowhere)
            stack.callback(stack.enter_context(child).kill)
            wait = partial(_collect, child.stdout.fileno(), work) if child.stdout else work
        yield wait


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
