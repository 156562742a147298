"""Keeps the bulk of a large result in a temporary file, which has no name and goes with it.

A result must stay as it is when the workspace changes, so its texts cannot be read from there.
"""

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, SupportsBytes, TypeVar

from cortex.problems import Refusal

T = TypeVar("T")
_HELD_BYTES = 16 * 2**20


class Spool:
    """The first values that it is given stay in memory, as they are."""

    def __init__(self) -> None:
        self._size = 0

    def content(self, data: bytes) -> SupportsBytes:
        self._size += len(data)
        return self._write(data) if data and self._size > _HELD_BYTES else data

    def sequence(self, items: Sequence[T]) -> Sequence[T]:
        import pickle

        kept = self.content(pickle.dumps(tuple(items)))
        return _Items(kept, len(items)) if isinstance(kept, _Part) else items

    def read(self, start: int, end: int) -> bytes:
        """A mapping has no position for threads and forks to share."""
        import mmap

        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            return whole[start:end]

    def _write(self, data: bytes) -> "_Part":
        try:
            start = self._file.tell()
            self._file.write(data)
            self._file.flush()
        except OSError as fault:
            message = f"cannot write a temporary file: {fault.strerror or fault}"
            hint = "Free some space, or set TMPDIR to a folder that has more."
            raise Refusal("cannot-write", 409, message, hint) from None
        return _Part(self, start, start + len(data))

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile

        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _close, file)
        return file


def _close(file: IO[bytes]) -> None:
    # After a failed write it would try that again, and nobody wants the content now.
    with contextlib.suppress(OSError):
        file.close()


@dataclass(frozen=True, slots=True, eq=False)
class _Part:
    spool: Spool
    start: int
    end: int

    def __bytes__(self) -> bytes:
        return self.spool.read(self.start, self.end)

    def __eq__(self, other: object) -> bool:
        return bytes(self) == other

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


class _Items(Sequence[T]):
    """It stands for a tuple."""

    def __init__(self, part: _Part, length: int) -> None:
        self._part, self._length = part, length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self._loaded()[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._loaded())

    def __eq__(self, other: object) -> bool:
        return self._loaded() == other

    def __repr__(self) -> str:
        return repr(self._loaded())

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._loaded(),)

    def _loaded(self) -> tuple[T, ...]:
        import pickle

        items: tuple[T, ...] = pickle.loads(bytes(self._part))
        return items
