"""Prints the levels that the classifier gives to real edits, and to edits made from real files.

    python -m benchmarks.classifier EDITS.jsonl[.xz] [FOLDER...]

Each line of EDITS has `path`, `before`, `after` and `fact`. Each FOLDER is a collection of
instruction files, from which edits of the two rarest kinds are generated.

The manual's figures are from 1,512 edits in the histories of wshobson/agents and
VoltAgent/awesome-claude-code-subagents (both MIT), each with a fact derived by script. The folders
are those two, PatrickJS/awesome-cursorrules and a part of github/awesome-copilot. The sample lacks
side files, so text that gives way to a new link to one is taken to have moved there; without that,
36 body edits are major. For agreement, a model read the major body edits and 39 random minor ones.
"""

import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import yaml

from cortex import Refusal, Workspace, detect_change_type

_COLUMNS = ("none", "patch", "minor", "major", "unreadable")
_HEADER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
_ALLOWLIST = re.compile(r"^tools:.*\n(?:[ \t\-\[\]].*\n)*", re.MULTILINE)


class Edit(NamedTuple):
    fact: str
    path: str
    before: str
    after: str


def recorded_edits(file: Path) -> Iterator[Edit]:
    data = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
    for row in map(json.loads, data.splitlines()):
        yield Edit(row["fact"], row["path"], row["before"], row["after"])


def generated_edits(folder: Path) -> Iterator[Edit]:
    """The edits are made with PyYAML and a pattern, so they owe nothing to Cortex's reader."""
    for atom in Workspace.open(folder).list():
        text = (folder / atom.path).read_text(encoding="utf-8")
        if not (header := _HEADER.match(text)):
            continue
        path, rest = f".claude/{atom.path}", text[header.end() :]
        if atom.type == "profile" and _ALLOWLIST.search(header[1]):
            without = _ALLOWLIST.sub("", header[1])
            yield Edit("allowlist-deleted (generated)", path, text, f"---\n{without}---\n{rest}")
        for restyled in _restyled(header[1]):
            yield Edit("yaml-style-only (generated)", path, text, f"---\n{restyled}---\n{rest}")


def _restyled(header: str) -> Iterator[str]:
    try:
        fields: dict[str, Any] = yaml.load(header, yaml.BaseLoader)
    except yaml.YAMLError:
        return
    yield yaml.safe_dump(fields, sort_keys=True, width=40)
    yield "# A comment\n" + yaml.safe_dump(fields, default_style='"', allow_unicode=True)
    if isinstance(tools := fields.get("tools"), str) and "(" not in tools:
        as_list = [tool.strip() for tool in reversed(tools.split(","))]
        yield yaml.safe_dump({**fields, "tools": as_list}, default_flow_style=None)


@click.command(help=__doc__)
@click.argument("edits", type=click.Path(exists=True, path_type=Path))
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--majors", metavar="FACT", help="Also print why each edit of this fact is major.")
def main(edits: Path, folders: tuple[Path, ...], majors: str | None) -> None:
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for edit in (*recorded_edits(edits), *(e for f in folders for e in generated_edits(f))):
        try:
            result = detect_change_type(edit.before, edit.after, edit.path)
        except Refusal:
            table[edit.fact]["unreadable"] += 1
            continue
        table[edit.fact][result.level or "none"] += 1
        for reason in result.reasons if edit.fact == majors else ():
            if reason.level == "major":
                click.echo(f"{edit.path}: {reason.rule}: {reason.message}")
    click.echo(f"| Fact | Edits | {' | '.join(_COLUMNS)} |\n{'|---' * (len(_COLUMNS) + 2)}|")
    for fact, levels in sorted(table.items()):
        cells = " | ".join(str(levels[column]) for column in _COLUMNS)
        click.echo(f"| {fact} | {levels.total()} | {cells} |")


if __name__ == "__main__":
    main()
