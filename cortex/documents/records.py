"""The JSON files that Cortex writes once: their format number, layout and checksum.

A long record holds one large mapping. Each entry has a line of its own, so that it can be read
without the rest.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

from cortex.documents.text import decode
from cortex.problems import Refusal, Unreadable

FORMAT = 1
_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
_ESCAPES = ((b"\\", b"\\\\"), (b'"', b'\\"'), (b"\n", b"\\n"), (b"\t", b"\\t"))
_NOT_CONTROLS = bytes(range(32, 256))
_SOURCE, _EMPTY = b'\n  "source": "', b'"source":""'
_RESTORE = "Restore it from git: a record is written once and never edited."


def canonical_json(value: object) -> bytes:
    """Sorted keys, no spaces, UTF-8."""
    text = value.get("body") if type(value) is dict else None
    if type(value) is dict and type(text) is str and (quoted := _quoted(text)):
        # If this stands just once, it is the place of the text.
        parts = _encoded(value | {"body": 0}).split(b'"body":0')
        if len(parts) == 2:
            return b"".join((parts[0], b'"body":"', quoted, b'"', parts[1]))
    return _encoded(value)


def _encoded(value: object) -> bytes:
    return _ENCODER.encode(value).encode("utf-8", "surrogatepass")


def _quoted(text: str) -> bytes | None:
    """A long text as JSON has it, several times sooner. None if it has a rare character."""
    data = text.encode("utf-8", "surrogatepass")
    for character, escape in _ESCAPES:
        if character in data:
            data = data.replace(character, escape)
    return None if data.translate(None, _NOT_CONTROLS) else data


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def write_record(content: Mapping[str, Any]) -> bytes:
    record = {"format": FORMAT, **content}
    record["checksum"] = digest(canonical_json(record))
    text = json.dumps(record, ensure_ascii=False, indent=2) + "\n"
    return text.encode("utf-8", "backslashreplace")


def read_record(data: bytes) -> dict[str, Any]:
    """A record's content. Reformatting a record is harmless; changing a value is not."""
    try:
        record = json.loads(decode(data).text)
    except (ValueError, RecursionError) as fault:
        conflict = b"\n=======" in data
        cause = "holds a merge conflict" if conflict else "is not valid JSON"
        hint = "Keep the side that the main branch has." if conflict else _RESTORE
        line = getattr(fault, "lineno", 1)
        raise Unreadable("record-altered", f"the record {cause}", line, hint) from None
    if not isinstance(record, dict):
        raise Unreadable("record-altered", "the record is not a JSON object", 1, _RESTORE)
    check_format(record.get("format"))
    if record.pop("checksum", None) != digest(canonical_json(record)):
        raise Unreadable("record-altered", "the record does not match its checksum", 1, _RESTORE)
    return record


def skim_record(data: bytes) -> dict[str, Any]:
    """As `read_record`, but `source` may be left empty, which saves most of the time.

    In a record that is as Cortex wrote it, the source is already in its canonical form.
    """
    from msgspec import json as native

    start, end = data.find(_SOURCE) + len(_SOURCE), data.rfind(b'",\n  "checksum": ')
    with contextlib.suppress(ValueError, RecursionError):
        record = native.decode(data[:start] + data[end:]) if len(_SOURCE) < start < end else None
        if isinstance(record, dict) and record.get("format") == FORMAT:
            checksum = record.pop("checksum", None)
            before, after = native.encode(record, order="sorted").split(_EMPTY)
            if checksum == digest(b"".join((before, _EMPTY[:-1], data[start:end], b'"', after))):
                return record
    return read_record(data)


def check_format(number: object, line: int = 1) -> None:
    if str(number).isdecimal() and float(str(number)) > FORMAT:
        message = f"the file has format {number}, and this Cortex reads up to format {FORMAT}"
        raise Unreadable("format-too-new", message, line, "Upgrade Cortex.")


def write_long_record(
    content: Mapping[str, Any], key: str, entries: Iterable[tuple[str, Any]]
) -> Iterator[bytes]:
    """The file, in parts. `entries` are those of the mapping under `key`, sorted by name."""
    record = {"format": FORMAT, **content}
    checksum = _Checksum(record, key)
    yield _readable_json(record, indent=2).removesuffix(b"\n}") + b",\n" + _opening(key)
    for number, (name, value) in enumerate(entries):
        checksum.add(name, value)
        yield (b",\n    " if number else b"\n    ") + _readable_json({name: value})[1:-1]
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


def _readable_json(value: object, indent: int | None = None) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")
