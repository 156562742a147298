"""List the rules in force, and try a tool call against them."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from cortex.cli.options import format_option, open_workspace, project_option, standard_input
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, styled, table
from cortex.documents.spelling import counted
from cortex.governance.rulebook import EVENTS, TOOL_CALL
from cortex.hosts import NAMES, hook_of
from cortex.limits import DOCUMENT
from cortex.problems import Refusal, Unreadable

if TYPE_CHECKING:
    from cortex.context.governance import RuleView


@click.group("governance")
def command() -> None:
    """List the rules in force, and try a tool call against them.

    \b
    Example:
      cortex governance list
    """


@command.command("list")
@project_option
@format_option()
def list_rules(project: str | None, form: str) -> None:
    """Say of each rule in force where it is enforced, or that it is advice.

    \b
    Example:
      cortex governance list --project storefront
    """
    rules = open_workspace().governance.list(project=project)
    if form == "json":
        return print_json(rules)
    if not rules:
        return notice('No rule is in force. Write one with "cortex new governance ID".')
    titles = [styled(title, "bold") for title in ("RULE", "AXIS", "FROM", "EVENT", "ENFORCED BY")]
    show_lines(table([titles, *map(_row, rules)]))
    for rule in (rule for rule in rules if rule.fault):
        notice(f"{rule.path}: {one_line(rule.fault or '')}")
    if any(rule.source == "HEAD" for rule in rules):
        notice("A rule from HEAD holds until its change is committed.")
    return None


@command.command()
@click.option("--tool", metavar="NAME", help="The tool that is called.")
@click.option("--input", "tool_input", metavar="JSON", help="Its input. The default is {}.")
@click.option("--profile", metavar="ID", help="The profile of the agent that calls it.")
@click.option(
    "--event", type=click.Choice(list(EVENTS)), default=TOOL_CALL, help="The default is tool.call."
)
@project_option
@format_option()
def check(
    tool: str | None,
    tool_input: str | None,
    profile: str | None,
    event: str,
    project: str | None,
    form: str,
) -> None:
    """Judge a tool call without making it. A denial exits with 1.

    Without --tool, the event's variables are read as JSON from standard input. So is the event
    that Claude Code gives a hook.

    \b
    Example:
      cortex governance check --tool Bash --input '{"command": "git push --force"}'
      echo '{"note": {"content": "Hi"}}' | cortex governance check --event memory.store
    """
    if tool is not None:
        variables = {"tool": {"name": tool, "input": _object(tool_input or "{}", "--input")}}
    elif tool_input is not None or sys.stdin.isatty():
        raise click.UsageError("Name the tool with --tool, or give JSON on standard input.")
    else:
        variables = _piped()
    given: dict[str, Any] = variables | ({"profile": profile} if profile else {})
    result = open_workspace().governance.check(given, event=event, project=project)
    if form == "json":
        print_json(result)
    else:
        show(f"No rule denies it ({counted(len(result.rules), 'rule')} on {event}).")


def _row(rule: "RuleView") -> tuple[str, ...]:
    where = styled("broken, so it refuses", "red") if rule.fault else rule.enforcement
    return rule.id, rule.axis or "-", rule.source, rule.event or "-", where


def _piped() -> dict[str, Any]:
    from cortex.documents.text import decode_document

    try:
        given = _object(decode_document(standard_input(DOCUMENT)).text, "standard input")
    except Unreadable as fault:
        raise fault.refusal("standard input") from None
    return hook_of(NAMES[0]).read(given).cases[0] if "tool_name" in given else given


def _object(text: str, origin: str) -> dict[str, Any]:
    hint = 'Give a JSON object, as in: --tool Bash --input \'{"command": "ls"}\''
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as fault:
        raise Refusal("invalid-value", 422, f"{origin} is not JSON: {fault}", hint) from None
    if not isinstance(value, dict):
        raise Refusal("invalid-value", 422, f"{origin} is not a JSON object", hint)
    return value
