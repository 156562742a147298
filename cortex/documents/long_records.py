"""A record with one mapping that is too large to hold in memory.

Each entry of that mapping has a line of its own, and the file is a record like any other.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

from cortex.documents.records import FORMAT, canonical_json, read_record
from cortex.problems import Refusal


def write_long_record(
    content: Mapping[str, Any], key: str, entries: Iterable[tuple[str, Any]]
) -> Iterator[bytes]:
    """The file, in parts. `entries` are those of the mapping under `key`, sorted by name."""
    record = {"format": FORMAT, **content}
    checksum = _Checksum(record, key)
    yield _encoded(record, indent=2).removesuffix(b"\n}") + b",\n" + _opening(key)
    for number, (name, value) in enumerate(entries):
        checksum.add(name, value)
        yield (b",\n    " if number else b"\n    ") + _encoded({name: value})[1:-1]
    yield b'\n  },\n  "checksum": "%b"\n}\n' % checksum.result().encode()


def read_long_record(path: Path, key: str) -> dict[str, Any]:
    """As `read_record`, but unless the file was laid out anew, entries are read when wanted."""
    with contextlib.suppress(ValueError, RecursionError), path.open("rb") as file:
        return _scanned(path, file, key)
    return read_record(path.read_bytes())


def _scanned(path: Path, file: BinaryIO, key: str) -> dict[str, Any]:
    """Raises ValueError for whatever is not as it was written, so that `read_record` judges it."""
    head = b"".join(_lines_before(file, _opening(key)))
    record = json.loads(head + _opening(key) + b"}}")
    checksum, places, has_more = _Checksum(record, key), {}, True
    for line in _lines_before(file, b"  },"):
        if not has_more:
            raise ValueError
        checksum.add(*(entry := _entry(line)))
        places[entry[0]] = file.tell() - len(line), crc32(line)
        has_more = line.rstrip().endswith(b",")
    if places and has_more:
        raise ValueError
    ending = json.loads(b"{" + file.read())
    if record.get("format") != FORMAT or ending != {"checksum": checksum.result()}:
        raise ValueError
    return {**record, key: _Entries(path, places)}


class _Entries(Mapping[str, Any]):
    def __init__(self, path: Path, places: Mapping[str, tuple[int, int]]) -> None:
        self._path = path
        self._places = places

    def __getitem__(self, name: str) -> Any:
        start, mark = self._places[name]
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            file.seek(start)
            if crc32(line := file.readline()) == mark:
                return _entry(line)[1]
        message = f"{self._path.name} changed while Cortex was reading it"
        raise Refusal("workspace-busy", 409, message, "Try again.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class _Checksum:
    """That of the record's canonical form, in which keys are sorted."""

    def __init__(self, record: Mapping[str, Any], key: str) -> None:
        before = canonical_json({name: record[name] for name in record if name < key} | {key: {}})
        after = canonical_json({name: record[name] for name in record if name > key})
        self._hash = hashlib.sha256(before.removesuffix(b"}}"))
        self._ending = b"}}" if after == b"{}" else b"}," + after[1:]
        self._comma = b""

    def add(self, name: str, value: Any) -> None:
        self._hash.update(self._comma + canonical_json({name: value})[1:-1])
        self._comma = b","

    def result(self) -> str:
        self._hash.update(self._ending)
        return f"sha256:{self._hash.hexdigest()}"


def _lines_before(file: BinaryIO, last: bytes) -> Iterator[bytes]:
    for line in file:
        if line.rstrip() == last:
            return
        yield line
    raise ValueError


def _entry(line: bytes) -> tuple[str, Any]:
    [(name, value)] = json.loads(b"{" + line.rstrip().removesuffix(b",") + b"}").items()
    return name, value


def _opening(key: str) -> bytes:
    return b'  "%b": {' % key.encode()


def _encoded(value: object, indent: int | None = None) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")
