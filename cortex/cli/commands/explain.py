"""Say what a code, a change rule or a term means."""

import textwrap

import click

from cortex.cli.options import format_option
from cortex.cli.terminal import print_json, show, show_text, styled
from cortex.codes import english, explain, terms


@click.command("explain")
@click.argument("code", required=False)
@format_option()
def command(code: str | None, form: str) -> None:
    """Describe the code of a finding or a refusal, a rule that a change cites, or a term.

    With no CODE, list the terms.

    \b
    Example:
      cortex explain privilege-gained
      cortex explain souche
    """
    if code is None:
        if form == "json":
            return print_json(list(terms().values()))
        return show_text(textwrap.fill(", ".join(map(english, sorted(terms(), key=str.lower))), 88))
    result = explain(code)
    if form == "json":
        return print_json(result)
    show(f"{styled(result.code, 'bold')} ({result.kind})")
    for paragraph in filter(None, (result.summary, result.fix)):
        show_text("\n" + textwrap.fill(paragraph, 88))
    for title, example in (("Before:", result.before), ("After:", result.after)):
        if example:
            show_text(f"\n{title}\n{textwrap.indent(example.rstrip(), '    ')}")
    return None
