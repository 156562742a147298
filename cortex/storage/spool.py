"""Keeps the bulk of a large result in a temporary file, which has no name and goes with it.

A result must stay as it is when the workspace changes, so its texts cannot be read from there.
"""

import contextlib
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import IO, Any, SupportsBytes, TypeVar

T = TypeVar("T")
_HELD_BYTES = 16 * 2**20


class Spool:
    """The first values stay in memory, and so do all from the moment that the disk is full."""

    def __init__(self) -> None:
        self._size = 0
        self._has_failed = False

    def keep(self, data: bytes) -> SupportsBytes:
        self._size += len(data)
        if data and self._size > _HELD_BYTES and not self._has_failed:
            try:
                start = self._file.tell()
                self._file.write(data)
                self._file.flush()
                return _Part(self, start, start + len(data))
            except OSError:
                self._has_failed = True
        return data

    def stow(self, holder: T, name: str) -> T:
        """The same object, whose `stowable` field of this name may now be in the file."""
        import pickle

        if isinstance(part := self.keep(pickle.dumps(getattr(holder, name))), _Part):
            object.__setattr__(holder, name, part)
        return holder

    def read(self, start: int, end: int) -> bytes:
        """A mapping has no position for threads and forks to share."""
        import mmap

        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            return whole[start:end]

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile

        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _close, file)
        return file


def stowable(name: str) -> Callable[[type[T]], type[T]]:
    """For a dataclass with slots. Its field of this name reads the same, wherever it is kept."""

    def decorate(kind: type[T]) -> type[T]:
        setattr(kind, name, _Field(getattr(kind, name)))
        return kind

    return decorate


def _close(file: IO[bytes]) -> None:
    # After a failed write it would try that again, and nobody wants the content now.
    with contextlib.suppress(OSError):
        file.close()


class _Part:
    __slots__ = ("_end", "_spool", "_start")

    def __init__(self, spool: Spool, start: int, end: int) -> None:
        self._spool, self._start, self._end = spool, start, end

    def __bytes__(self) -> bytes:
        return self._spool.read(self._start, self._end)


class _Loaded(tuple[Any, ...]):
    """It knows where it came from, so that `replace` leaves it in the file."""

    part: _Part | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


class _Field:
    def __init__(self, slot: Any) -> None:
        self._slot = slot

    def __get__(self, holder: object, kind: type | None = None) -> Any:
        if not isinstance(kept := self._slot.__get__(holder, kind), _Part):
            return kept
        import pickle

        if isinstance(value := pickle.loads(bytes(kept)), tuple):
            value = _Loaded(value)
            value.part = kept
        return value

    def __set__(self, holder: object, value: Any) -> None:
        self._slot.__set__(holder, (value.part or value) if isinstance(value, _Loaded) else value)
