"""Say what a code, a change rule or a term means."""

import textwrap

import click

from cortex.cli.options import format_option
from cortex.cli.terminal import print_json, show, show_text, styled
from cortex.codes import explain


@click.command("explain")
@click.argument("code")
@format_option()
def command(code: str, form: str) -> None:
    """Describe the code of a finding or a refusal, a rule that a change cites, or a term.

    \b
    Example:
      cortex explain privilege-gained
      cortex explain souche
    """
    result = explain(code)
    if form == "json":
        print_json(result)
        return
    show(f"{styled(result.code, 'bold')} ({result.kind})")
    for paragraph in filter(None, (result.summary, result.fix)):
        show_text("\n" + textwrap.fill(paragraph, 88))
    for title, example in (("Before:", result.before), ("After:", result.after)):
        if example:
            show_text(f"\n{title}\n{textwrap.indent(example.rstrip(), '    ')}")
