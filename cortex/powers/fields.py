"""The powers that an atom's fields state. A dialect has given them Cortex's names by now."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.powers.power import EVERYTHING, Effect, Kind, Power
from cortex.powers.programs import hook_powers, server_powers
from cortex.powers.tools import ToolLists, current_name

PROGRAM_FIELDS = ("hooks", "mcpServers", "lspServers")
FIELDS = frozenset(
    {"tools", "disallowedTools", "preapprovedTools", "askedTools", "permissionMode"}
    | {"additionalDirectories", "disableBypassPermissionsMode", *PROGRAM_FIELDS}
)

# From the strictest. `dontAsk` refuses whatever is not approved already.
MODES = {
    "plan": 0,
    "dontAsk": 1,
    "default": 2,
    "manual": 2,
    "acceptEdits": 3,
    "auto": 4,
    "bypassPermissions": 5,
}
_INLINE = re.compile(r"(?m)(?<!\S)!`([^`\n]+)`|^[ \t]*```![ \t]*\n((?:(?![ \t]*```).*\n)+)")


def stated_powers(
    values: Mapping[str, Any], lists: ToolLists, usual_name: Callable[[str], str] = current_name
) -> Iterator[Power]:
    """With what holds where a field is absent. `lists` may take in those of the atom's blocs."""
    for field, kind, effect, tools in (
        ("tools", Kind.TOOL, Effect.ALLOW, [EVERYTHING] if lists.tools is None else lists.tools),
        ("disallowedTools", Kind.TOOL, Effect.DENY, lists.denied),
        ("askedTools", Kind.TOOL, Effect.ASK, values.get("askedTools", ())),
        ("preapprovedTools", Kind.APPROVAL, Effect.ALLOW, lists.preapproved),
    ):
        yield from (Power(kind, tool, effect, field, usual_name(tool)) for tool in sorted(tools))
    for folder in values.get("additionalDirectories", ()):
        yield Power(Kind.DIRECTORY, folder, Effect.ALLOW, "additionalDirectories")
    mode = values.get("permissionMode", "default")
    # A mode that is not in the table may be a host's newest, so it is compared with no other.
    ladder = "known" if mode in MODES else f"unknown {mode}"
    yield Power(Kind.MODE, mode, Effect.ALLOW, "permissionMode", ladder, MODES.get(mode, 0))
    if values.get(lock := "disableBypassPermissionsMode") == "disable":
        yield Power(Kind.LIMIT, "the ban on bypassPermissions", Effect.DENY, lock)
    yield from hook_powers(values.get("hooks"), "hooks")
    for field in ("mcpServers", "lspServers"):
        yield from server_powers(values.get(field), field)


def inline_commands(body: str) -> Iterator[Power]:
    """What a skill or a command has the host run, to put the output in its text."""
    for found in _INLINE.finditer(body) if "!`" in body or "```!" in body else ():
        command = (found[1] or found[2]).strip()
        line = body.count("\n", 0, found.start()) + 1
        yield Power(Kind.PROGRAM, command, Effect.ALLOW, "body", command=command, line=line)
