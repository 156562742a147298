"""Prints how well search finds notes and atoms, through the public operations.

    python -m benchmarks.retrieval FOLDER

FOLDER holds conversations.json.xz (LoCoMo) and tools.json.xz (ToolE). The first is a list of
{notes, questions: [{query, evidence}]}, and the second is {tools, questions: [{query, tool}]}.

Each conversation is imported into a workspace of its own, a note for each turn, and the figure is
the mean share of a question's evidence in the top 10. Each of the 199 tools becomes a bloc, with
its name as the label, and one query in twenty is asked.
"""

import json
import lzma
import math
import re
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from cortex import Workspace

_SETTINGS = {"model": "format: 1\n", "keywords": "format: 1\nsearch:\n  model: none\n"}


def load(file: Path) -> Any:
    return json.loads(lzma.decompress(file.read_bytes()))


def workspace_in(root: Path, method: str = "model") -> Workspace:
    root.mkdir(exist_ok=True)
    (root / "cortex.yml").write_text(_SETTINGS[method])
    workspace = Workspace.open(root)
    # Otherwise the figure for keywords would be printed as the model's.
    if method == "model" and (notice := workspace.search_method().notice):
        raise click.ClickException(notice)
    return workspace


def import_notes(workspace: Workspace, notes: list[dict[str, Any]]) -> None:
    workspace.memory.import_notes("\n".join(map(json.dumps, notes)).encode())


def recall(evidence: list[str], found: list[str]) -> float:
    return len(set(evidence) & set(found)) / len(set(evidence))


def recalls(root: Path, conversation: dict[str, Any]) -> dict[str, list[float]]:
    """By method, the share of each question's evidence that is in the top 10."""
    import_notes(workspace_in(root), conversation["notes"])
    shares = {}
    for method in _SETTINGS:
        search = workspace_in(root, method).memory.search
        shares[method] = [
            recall(question["evidence"], [hit.id for hit in search(question["query"], limit=10)])
            for question in conversation["questions"]
        ]
    return shares


def write_tools(root: Path, tools: dict[str, Any]) -> dict[str, str]:
    """Each tool as a bloc, with its name as the label. Gives the ids by name."""
    ids = {name: re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") for name in tools["tools"]}
    (blocs := root / "catalogue" / "blocs").mkdir(parents=True)
    for name, description in tools["tools"].items():
        fields = {"id": ids[name], "type": "bloc", "blocType": "skill", "label": name}
        header = json.dumps(fields | {"description": description}, ensure_ascii=False)
        text = f"---\n{header}\n---\n\n{description}\n"
        (blocs / f"{ids[name]}.md").write_text(text, encoding="utf-8")
    return ids


def gains(root: Path, tools: dict[str, Any]) -> dict[str, list[float]]:
    """By method, each question's nDCG@5."""
    ids, scores = write_tools(root, tools), {}
    for method in _SETTINGS:
        search = workspace_in(root, method).search
        scores[method] = [
            sum(
                1 / math.log2(rank + 1)
                for rank, hit in enumerate(search(question["query"], limit=5), 1)
                if hit.id == ids[question["tool"]]
            )
            for question in tools["questions"]
        ]
    return scores


def _row(name: str, scores: dict[str, list[float]]) -> None:
    figures = " | ".join(f"{fmean(values):.3f}" for values in scores.values())
    click.echo(f"| {name} | {len(scores['model'])} | {figures} |")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["notes", "atoms"]), help="Run one of the two.")
def main(folder: Path, only: str | None) -> None:
    click.echo("| Measure | Questions | With the model | Keywords alone |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        if only != "atoms":
            every: dict[str, list[float]] = {method: [] for method in _SETTINGS}
            for number, conversation in enumerate(load(folder / "conversations.json.xz"), 1):
                shares = recalls(Path(scratch, str(number)), conversation)
                _row(f"Conversation {number}, recall@10", shares)
                every = {method: every[method] + shares[method] for method in every}
            _row("Notes, recall@10", every)
        if only != "notes":
            _row("Atoms, nDCG@5", gains(Path(scratch, "tools"), load(folder / "tools.json.xz")))


if __name__ == "__main__":
    main()
