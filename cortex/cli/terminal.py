"""Writes to the terminal. Users' text stays text: it can neither move the cursor nor hide."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

import click

from cortex.jsonable import jsonable

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_STYLES = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "bold": 1, "dim": 2, "struck": "9;31"}
# Styles travel as a mark that no file can hold, and become escapes once the text is safe.
_MARK = f"\ue000{os.urandom(6).hex()}:"
_STYLE = re.compile(f"{_MARK}([0-9;]+)m")


def styled(text: object, style: str) -> str:
    return f"{_MARK}{_STYLES[style]}m{text}{_MARK}0m"


def has_colour(err: bool = False) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    stream = sys.stderr if err else sys.stdout
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.getenv("TERM") != "dumb")


def show(text: str = "", err: bool = False) -> None:
    safe = _UNSAFE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
    colour = has_colour(err)
    click.echo(_STYLE.sub("\x1b[\\1m" if colour else "", safe), err=err, color=colour)


def show_lines(lines: Iterable[str], err: bool = False) -> None:
    if text := "\n".join(lines):
        show(text, err)


def notice(text: str) -> None:
    show(text, err=True)


def print_json(result: object) -> None:
    text = json.dumps(jsonable(result), indent=2, ensure_ascii=False)
    text = _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text)
    click.echo(text.encode("utf-8", "backslashreplace"))


def one_line(text: str, most: int = 1000) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def table(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    """Rows in aligned columns. The last is not padded."""
    lengths = [[len(_STYLE.sub("", cell)) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for row, sizes in zip(rows, lengths, strict=True):
        cells = (cell + " " * (w - n) for cell, w, n in zip(row, widths, sizes, strict=True))
        yield (indent + "  ".join(cells)).rstrip()


@contextlib.contextmanager
def working(message: str) -> Iterator[None]:
    """A spinner for long work, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status(message):
        yield
