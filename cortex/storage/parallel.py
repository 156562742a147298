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
# What a process and its forks may take together.
_MEMORY = 950 * 2**20
_MOST_IN_A_ROUND = 16_000
_FORKS_IN_A_START = 12
# A part is at least this fraction of one process's share, since it may start a git of its own.
# That also keeps the parts of all processes within the 256 that `_queue` can number.
_FINEST_SHARE = 16
_WORKER = """import gc, marshal, pathlib, pickle, sys
gc.disable()
work = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
sys.stdout.buffer.write(marshal.dumps(work(0)))"""

_Done = dict[int, list[Any]]
"""The results of some parts of a list of jobs, by each part's number."""


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_PROCESSES)


def _can_fork() -> bool:
    """It is safe only on Linux, with no other thread: not even one of a library's own."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def _room_for_forks() -> int:
    """Each may come to copy a quarter of this process."""
    with open("/proc/self/statm", "rb") as status:
        size = int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 4 * (_MEMORY - size) // size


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
    if can_fork and len(jobs) > _MOST_IN_A_ROUND:
        # A fork holds its results and a copy of all that it has touched, until it ends.
        halves = jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]
        return [each for half in halves for each in parallel_map(work, half, worth_one)]
    if can_fork:
        count = min(_cores(), len(jobs) // worth_one, 1 + _room_for_forks())
    else:
        count = min(_cores(), len(jobs) // (worth_one * _FORKS_IN_A_START))
    if count < 2:
        return work(jobs)
    parts = _parts(jobs, count, max(worth_one, len(jobs) // (_FINEST_SHARE * count)))
    take_parts = partial(_take_parts, work, parts)
    with contextlib.ExitStack() as stack:
        queue = stack.enter_context(_queue(len(parts)))
        if can_fork:
            forks = (in_background(partial(take_parts, queue)) for _ in range(count - 1))
            helpers = list(map(stack.enter_context, forks))
        else:
            helpers = stack.enter_context(_in_new_pythons(take_parts, queue, count - 1))
        done = take_parts(queue)
        for wait in helpers:
            done |= wait() if len(done) < len(parts) else {}
    # What another process failed at is done again here, where a fault can be raised.
    return [each for n, part in enumerate(parts) for each in done.get(n) or work(part)]


def _parts(jobs: Sequence[T], count: int, least: int) -> list[Sequence[T]]:
    """Ever shorter, so that the processes end together however their speeds differ.

    Neighbours stay together, since a fork copies each page of memory that it touches.
    """
    parts, start = [], 0
    while start < len(jobs):
        size = max(least, (len(jobs) - start) // (2 * count))
        parts.append(jobs[start : start + size])
        start += size
    return parts


@contextlib.contextmanager
def _queue(length: int) -> Iterator[int]:
    """A pipe that holds each number as one byte, which only one of its readers gets."""
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as pipe:
            pipe.write(bytes(range(length)))
        yield reading


def _take_parts(
    work: Callable[[Sequence[T]], list[Any]], parts: Sequence[Sequence[T]], queue: int
) -> _Done:
    return {number: work(parts[number]) for (number,) in iter(partial(os.read, queue, 1), b"")}


@contextlib.contextmanager
def in_background(work: Callable[[], T], is_worth_it: bool = True) -> Iterator[Callable[[], T]]:
    """Starts the work in another process if it can, and gives the way to wait for the result.

    If that process fails, the work is done again in this one, where a fault can be raised.
    """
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
def _in_new_pythons(
    take_parts: Callable[[int], _Done], queue: int, count: int
) -> Iterator[list[Callable[[], _Done]]]:
    """The way to wait for each. Its standard input is the queue."""
    import pickle
    import tempfile
    from subprocess import DEVNULL, PIPE, Popen

    waits: list[Callable[[], _Done]] = []
    with contextlib.ExitStack() as stack:
        # What cannot be sent, such as a local function, is left to this process.
        with contextlib.suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            job = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "job")
            with open(job, "wb") as file:
                pickle.dump(take_parts, file)
            # -P keeps the workspace's own files from being imported.
            command = [sys.executable, "-P", "-c", _WORKER, job]
            for _ in range(count):
                child = Popen(command, stdin=queue, stdout=PIPE, stderr=DEVNULL)
                stack.callback(stack.enter_context(child).kill)
                assert child.stdout
                waits.append(partial(_collect, child.stdout.fileno(), dict))
        yield waits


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


def _collect(pipe: int, otherwise: Callable[[], T]) -> T:
    """`otherwise` gives the result if the other process has failed."""
    with open(pipe, "rb", buffering=0, closefd=False) as file:
        data = file.readall()
    with contextlib.suppress(EOFError, ValueError):
        result: T = marshal.loads(data)
        return result
    return otherwise()
