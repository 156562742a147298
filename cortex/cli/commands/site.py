"""Publish the catalogue as a static site."""

import click

from cortex.cli.options import format_option, from_start, open_workspace
from cortex.cli.render.findings import finding_lines
from cortex.cli.terminal import notice, print_json, show, show_lines, working
from cortex.documents.spelling import counted


@click.group("site")
def command() -> None:
    """Publish the catalogue as a static site.

    \b
    Example:
      cortex site build
    """


@command.command()
@click.option(
    "--out", type=click.Path(file_okay=False), metavar="DIR", help="The default is build/site."
)
@format_option()
def build(out: str | None, form: str) -> None:
    """Build the site. It needs no mkdocs.yml, and clears only a folder that it made.

    \b
    Example:
      cortex site build --out public
    """
    from cortex.publish.building import build_site

    with working("Building the site"):
        result = build_site(open_workspace(), from_start(out) if out else None)
    if form == "json":
        print_json(result)
    else:
        show_lines(finding_lines(result.problems), err=True)
        show(f"Built the site of {counted(result.atoms, 'atom')}: {result.index}")


@command.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The port."
)
def serve(port: int) -> None:
    """Serve the site on 127.0.0.1, and rebuild it when a file changes.

    \b
    Example:
      cortex site serve --port 8080
    """
    from cortex.publish.building import serve_site

    notice(f"Serving on http://127.0.0.1:{port}/ (Ctrl-C stops it)")
    serve_site(open_workspace(), port)
