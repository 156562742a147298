"""Writes to the terminal. Users' text stays text: it can neither move the cursor nor hide."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import click

from cortex.cli.json_parts import json_parts
from cortex.secrets import redact

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# The runners of GitHub and Azure obey these, wherever in a job's output they come from.
_ORDER = r"(?<=#)#(?=\[\w|vso\[)"
_ORDER_LINE = r"(?m)^([^\S\n]*+):(?=:[\w-]+(?: [^\n]*)?::)"
_BYTES_AT_ONCE = 2**20
_STYLES = {
    "reset": 0,
    "red": 31,
    "green": 32,
    "yellow": 33,
    "cyan": 36,
    "bold": 1,
    "dim": 2,
    "struck": "9;31",
}
# Styles travel as marks that no file can foresee, and become escapes once the text is safe.
_PRIVATE_USE = 0xE000
_MARK = "".join(chr(_PRIVATE_USE + byte) for byte in os.urandom(6))
_MARKS = {style: _MARK + chr(_PRIVATE_USE + number) for number, style in enumerate(_STYLES)}
_ESCAPES = {_MARKS[style]: f"\x1b[{code}m" for style, code in _STYLES.items()}
_STYLE = re.compile(f"{_MARK}.")


def styled(text: object, style: str) -> str:
    return f"{_MARKS[style]}{text}{_MARKS['reset']}"


def has_colour(err: bool = False) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    stream = sys.stderr if err else sys.stdout
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.getenv("TERM") != "dumb")


def show_text(text: str, err: bool = False, *, is_for_runner: bool = False) -> None:
    """Text of many lines, such as a document. All that is printed as text passes through here."""
    safe = _UNSAFE.sub(lambda found: f"<U+{ord(found[0]):04X}>", redact(text))
    colour = has_colour(err)
    safe = _STYLE.sub(lambda found: _ESCAPES.get(found[0], "") if colour else "", safe)
    if "::" in safe and not is_for_runner:
        safe = re.sub(_ORDER_LINE, r"\1<U+003A>", safe)
    click.echo(re.sub(_ORDER, "<U+0023>", safe) if "##" in safe else safe, err=err, color=colour)


def show_lines(lines: Iterable[str], err: bool = False) -> None:
    """Each stays one line, whatever name or message is in it."""
    if text := "\n".join(line.replace("\n", "<U+000A>") for line in lines):
        show_text(text, err)


def show(line: str = "", err: bool = False) -> None:
    show_text(line.replace("\n", "<U+000A>"), err)


def notice(line: str) -> None:
    show(line, err=True)


def reveal(text: str, err: bool = False) -> None:
    """For a token that Cortex has just made, which is the one secret that it ever prints."""
    click.echo(text, err=err)


def print_json(result: object) -> None:
    """Most go in one write, which a reader that stops early cannot break."""
    waiting = b""
    for text in json_parts(result):
        text = _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text)
        text = re.sub(_ORDER, r"\\u0023", text) if "##" in text else text
        if len(waiting) > _BYTES_AT_ONCE:
            click.echo(waiting, nl=False)
            waiting = b""
        waiting += text.encode("utf-8", "backslashreplace")
    click.echo(waiting)


def one_line(text: str, most: int = 1000) -> str:
    line = " ".join(text.split())
    # Once it is cut short, a credential may no longer be known for one.
    return line if len(line) <= most else redact(line)[: most - 1].rstrip() + "…"


def table(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    """Rows in aligned columns. The last is not padded."""
    widths = [max(_width(row[n]) for row in rows) for n in range(len(rows[0]) if rows else 0)]
    for row in rows:
        cells = (cell + " " * (w - _width(cell)) for cell, w in zip(row, widths, strict=True))
        yield (indent + "  ".join(cells)).rstrip()


def _width(cell: str) -> int:
    return len(_STYLE.sub("", cell) if _MARK in cell else cell)


@contextlib.contextmanager
def working(message: str) -> Iterator[None]:
    """A spinner for long work, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status(message):
        yield


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives the function that takes a stage, what is done and the total. On a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = "{task.description}", BarColumn(), MofNCompleteColumn()
    # A thread that redraws it would keep the work from being shared among processes.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", visible=False)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total, visible=True, refresh=True
        )
