"""The export format: JSON Lines, one note a line, with its events under `noteEvents`."""

import json
import math
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cortex.documents.text import decode, unix_lines
from cortex.limits import FILE
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk

EVENTS_KEY = "noteEvents"

_HINT = 'Write one JSON object on each line, as in {"content": "Retries live in the client"}.'
# Some readers split lines at these, a terminal obeys others, and UTF-8 cannot hold the last.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TABLE_ROW = re.compile(r"[^{\[\n][^\n]*?[,;\t]")
_DECODER_GAPS = " \t\n\xa0\ufeff"


def write_lines(entries: Iterable[Mapping[str, Any]]) -> bytes:
    text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    return _encoded(text)


def write_array(entries: Iterable[Mapping[str, Any]]) -> bytes:
    return _encoded(json.dumps(list(entries), ensure_ascii=False, indent=2) + "\n")


def write_export(file: Path, data: bytes) -> None:
    """It takes the place of an earlier export, and of no other file."""
    if not file.is_file():
        file.write_bytes(data)
        return
    try:
        is_export = all(
            {"id", "createdAt"} <= e.keys() for _, e in read_lines(FILE.read_file(file))
        )
    except Unreadable:
        is_export = False
    if not is_export:
        message = f"{file.name} exists, and is not an export"
        raise Refusal("path-taken", 409, message, "Name another file, or delete that one.")
    disk.replace_file(file.resolve(), data, stat.S_IMODE(file.stat().st_mode))


def read_lines(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line. They may also be indented, or in an array. Raises Unreadable."""
    text = unix_lines(decode(data).text).rstrip(_DECODER_GAPS + "\x1a")
    position, end = len(text) - len(text.lstrip(_DECODER_GAPS)), len(text)
    if text[position : position + 1] == "[" and text.endswith("]"):
        position, end = position + 1, end - 1
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=_number, parse_constant=_number
    )
    line, counted = 1, 0
    while position < end:
        if text[position] in _DECODER_GAPS + ",":
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        _refuse_other_formats(text, position, line)
        try:
            entry, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as fault:
            cause = "it is nested too deep" if isinstance(fault, RecursionError) else fault
            message = f"this is not valid JSON: {getattr(fault, 'msg', cause)}".removesuffix(" at")
            raise Unreadable("invalid-json", message, line, _HINT) from None
        if not isinstance(entry, dict):
            raise Unreadable("invalid-json", "this is not a JSON object", line, _HINT)
        yield line, entry


def _refuse_other_formats(text: str, position: int, line: int) -> None:
    if text.startswith("<<<<<<< ", position):
        hint = "Finish the merge: keep one side and delete the markers."
        raise Unreadable("conflict-markers", "a merge conflict starts here", line, hint)
    if line == 1 and _TABLE_ROW.match(text, position):
        message = "this looks like a table (CSV), and an import is JSON Lines"
        raise Unreadable("invalid-json", message, line, _HINT)


def _encoded(text: str) -> bytes:
    escaped = _ESCAPED.sub(lambda found: json.dumps(found[0])[1:-1], text)
    return escaped.encode()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number
