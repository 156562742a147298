"""Print how the atoms are linked, as Mermaid or JSON."""

import re
from collections.abc import Iterator

import click

from cortex.catalogue.graph import Graph
from cortex.cli.options import complete_id, format_option, open_workspace
from cortex.cli.terminal import one_line, print_json, show_lines

_SHAPES = {"profile": '(["{}"])', "famille": '{{{{"{}"}}}}', "sous_famille": '{{{{"{}"}}}}'}


@click.command("graph")
@click.argument("identifier", metavar="[ID]", required=False, shell_complete=complete_id)
@format_option(default="mermaid")
def command(identifier: str | None, form: str) -> None:
    """Print the whole graph, or ID with all that it uses and all that uses it.

    The edges are equipe_de (is equipped with), derived_from, composes, belongs_to_famille (family)
    and belongs_to_sous_famille (sub-family).

    \b
    Example:
      cortex graph code-reviewer --format json
    """
    graph = open_workspace().graph(identifier)
    if form == "json":
        print_json(graph)
    else:
        show_lines(_mermaid(graph))


def _mermaid(graph: Graph) -> Iterator[str]:
    yield "flowchart LR"
    # Numbered, because an id such as `end` is a keyword to Mermaid.
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    for node in graph.nodes:
        text = node.label if ":" in node.id else node.id
        safe = re.sub(r"[^\w .-]", lambda found: f"#{ord(found[0])};", one_line(text))
        yield "  " + names[node.id] + _SHAPES.get(node.type, '["{}"]').format(safe)
    for edge in graph.edges:
        arrow = "-.->" if edge.weight == "support" else "-->"
        yield f"  {names[edge.from_]} {arrow}|{edge.type}| {names[edge.to]}"
