"""The limits on what is read. A size is checked before the file or the message is."""

import os
from typing import BinaryIO, NamedTuple

from cortex.problems import Unreadable

_MIB = 1024 * 1024
OPENING_BYTES = 64 * 1024


class TooLarge(Unreadable):
    opening = b""
    """The first lines, by which the kind of file can be told."""


class Limit(NamedTuple):
    size: int
    subject: str
    hint: str

    def check(self, size: int) -> None:
        if size > self.size:
            raise self.exceeded()

    def exceeded(self, opening: bytes = b"") -> "TooLarge":
        message = f"it is over {self.size // _MIB} MiB, which is the limit for {self.subject}"
        fault = TooLarge("limit-exceeded", message, hint=self.hint)
        fault.opening = opening.rpartition(b"\n")[0]
        return fault

    def read(self, stream: BinaryIO) -> bytes:
        data = stream.read(self.size + 1)
        self.check(len(data))
        return data

    def read_file(self, path: str | os.PathLike[str]) -> bytes:
        with open(path, "rb") as file:
            self.check(size := os.fstat(file.fileno()).st_size)
            # A pipe has no size.
            return file.read() if size else self.read(file)

    def read_start(self, path: str | os.PathLike[str]) -> bytes:
        """All of a file within the limit. Of a larger one, just enough for `check` to refuse it."""
        with open(path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, self.size) + 1)


DOCUMENT = Limit(2 * _MIB, "a document", "Move the bulk into another file, or exclude this one.")
FILE = Limit(128 * _MIB, "any file", "Keep it elsewhere, or exclude it in cortex.yml.")
IMPORT = Limit(32 * _MIB, "an import", "Split it into several files.")
HOOK_EVENT = Limit(16 * _MIB, "a hook's event", "Write the content in several calls.")
MESSAGE = Limit(4 * _MIB, "a request", "Send less at a time.")
