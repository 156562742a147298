"""The options that the commands for notes share."""

import contextlib
import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import F, dry_run_option, format_option, project_option, standard_input
from cortex.cli.render.findings import plan_lines
from cortex.cli.terminal import print_json, show_lines
from cortex.limits import DOCUMENT

if TYPE_CHECKING:
    from cortex.notes.writes import Recorded


def stacked(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def reads(function: F) -> F:
    return stacked(project_option, format_option())(function)


def writes(function: F) -> F:
    return stacked(project_option, dry_run_option, format_option())(function)


def records(function: "Callable[..., tuple[Recorded, str]]") -> Callable[..., None]:
    """Makes a command of a function that writes an event, and gives it with the line to print."""

    @functools.wraps(function)
    def run(agent_id: str | None, form: str, **options: Any) -> None:
        from cortex.context.context import RequestContext, in_request

        with in_request(RequestContext(actor=agent_id)):
            recorded, done = function(**options)
        if form == "json":
            print_json(recorded)
        else:
            show_lines(plan_lines(recorded.plan) if options["dry_run"] else [done])

    return stacked(agent_option("Who does it."), writes)(run)


def choosing(limit: int | None, *filters: Callable[[Any], Any]) -> Callable[[F], F]:
    """The options of a search or a list, round the filters that are the command's own."""
    names = "--archived", "--include-archived", "include_archived"
    archived = click.option(*names, is_flag=True, help="Take in the ARCHIVE tier too.")
    tags = tags_option("Only those with this tag.")
    return stacked(limit_option(limit), *filters, tags, archived, reads)


def query_argument(function: F) -> F:
    """QUERY, which needs no quotes."""
    return click.argument(
        "query", metavar="QUERY", nargs=-1, required=True, callback=lambda _, __, w: " ".join(w)
    )(function)


def agent_option(about: str) -> Callable[[F], F]:
    return click.option("--agent", "--agent-id", "agent_id", metavar="NAME", help=about)


def tags_option(about: str) -> Callable[[F], F]:
    return _list_option("tag", "TAG", about)


def files_option(function: F) -> F:
    about = "A file that it is about, or a folder as dir/, from the top of the workspace."
    return _list_option("file", "PATH", about)(function)


def supersedes_option(function: F) -> F:
    about = "An older note, whose validity this one ends."
    return click.option("--supersedes", metavar="ID", help=about)(function)


def limit_option(default: int | None) -> Callable[[F], F]:
    kind, about = click.IntRange(min=1), "The most to list."
    return click.option("--limit", type=kind, default=default, show_default=True, help=about)


def pairs_option(name: str, destination: str, about: str) -> Callable[[F], F]:
    return click.option(
        name, destination, metavar="KEY=VALUE", multiple=True, callback=_pairs, help=about
    )


def text_argument(function: F) -> F:
    """TEXT, where `-` stands for standard input."""

    def read(_: click.Context, __: click.Parameter, value: str) -> str:
        if value != "-":
            return value
        from cortex.documents.text import decode_document, unix_lines
        from cortex.problems import Unreadable

        try:
            text = decode_document(standard_input(DOCUMENT)).text
        except Unreadable as fault:
            raise fault.refusal("standard input") from None
        return unix_lines(text).strip("\n")

    return click.argument("text", callback=read)(function)


def destination(function: F) -> F:
    """Where an export goes: `file`, or `output`."""
    option = click.option("-o", "--output", metavar="FILE", help="The file to write.")
    return stacked(click.argument("file", required=False), option)(function)


def _list_option(name: str, metavar: str, about: str) -> Callable[[F], F]:
    def split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
        from cortex.documents.lists import typed_list

        return [entry for value in values for entry in typed_list(value)]

    names = f"--{name}", f"--{name}s", f"{name}s"
    return click.option(*names, metavar=metavar, multiple=True, callback=split, help=about)


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """A value that opens with a bracket or a brace is JSON."""
    pairs: dict[str, Any] = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise click.BadParameter(f'"{pair}" is not of the form KEY=VALUE')
        pairs[key] = value
        if value.startswith(("[", "{")):
            with contextlib.suppress(ValueError, RecursionError):
                pairs[key] = json.loads(value)
    return pairs
