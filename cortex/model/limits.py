"""An agent's limits in Cortex's names, and what each host's writer makes of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cortex.documents.lists import scalar_text
from cortex.documents.spelling import listed
from cortex.model.atom import Atom, Translation
from cortex.model.conversion import tools_dialect, unmatched_tools
from cortex.model.host import Host, Loss
from cortex.powers.tools import covered, current_name, tool_name

TURN_KEYS = ("maxTurns", "max_turns", "steps", "maxSteps")
# The tools that can do nothing which the first cannot: an edit can write a whole file.
_IMPLIED = {
    "Edit": ("Write",),
    "MultiEdit": ("Edit", "Write"),
    "Write": ("Edit",),
    "Grep": ("Glob",),
    "WebFetch": ("WebSearch",),
}
_WRITING = ("Bash", "PowerShell", "Edit", "MultiEdit", "Write", "NotebookEdit")


class Limits(NamedTuple):
    tools: list[str] | None
    denied: list[str]
    turns: int | None
    losses: list[Loss]

    @classmethod
    def of(cls, profile: Atom, host: Host) -> "Limits":
        lists = profile.tool_lists
        tools = None if lists.tools is None else sorted(lists.tools)
        translation = tools_dialect(profile).common_tools(tools or ())
        losses = unmatched_tools(profile, host, translation) if translation else []
        if translation and tools is not None:
            tools = translation.tools
        counts = (scalar_text(profile.extras.get(key)) for key in TURN_KEYS)
        turns = next((int(count[:9]) for count in counts if count.isdecimal()), None)
        return cls(tools, sorted(lists.denied), turns, losses)

    @property
    def only_reads(self) -> bool:
        return self.tools is not None and not any(tool_name(t) in _WRITING for t in self.tools)

    def is_denied(self, tool: str) -> bool:
        """To deny some uses of a tool takes the whole of it away, as in Claude Code."""
        names = [tool_name(each) for each in self.denied]
        return covered(tool_name(tool), names) or any(covered(name, [tool]) for name in names)


def translate(
    tools: Sequence[str], names: Mapping[str, Sequence[str]], server_form: str
) -> Translation:
    """`names` has a host's own for each tool, and `server_form` has `{}` for server and tool."""
    result = Translation()
    for tool in tools:
        name = tool_name(current_name(tool))
        if name.startswith("mcp__"):
            server, _, rest = name.removeprefix("mcp__").partition("__")
            result.tools.append(server_form.format(server, rest or "*"))
        elif name in names:
            result.tools += names[name]
            if is_bounded(tool, tools):
                result.unbounded.append(tool)
        else:
            result.unmatched.append(tool)
    return replace(result, tools=list(dict.fromkeys(result.tools)))


def is_bounded(tool: str, tools: Iterable[str]) -> bool:
    """Whether the entry is for some arguments only, and no other in the list is for all."""
    name = tool_name(tool)
    return name != tool and not {name, f"{name}(*)"}.intersection(tools)


def widened(
    profile: Atom, host: Host, tools: Sequence[str], translation: Translation
) -> Iterator[Loss]:
    yield from unmatched_tools(profile, host, translation)
    if translation.unbounded:
        message = f"{host.title} cannot limit a tool's arguments: {listed(translation.unbounded)}"
        yield Loss(profile.id, "tools", message, restriction=True)
    if translation.neighbours:
        implied = {each for tool in tools for each in _IMPLIED.get(tool_name(tool), ())}
        if {"Read", "Glob"} <= set(tools):
            implied.add("Grep")
        message = f"{host.title}'s tool groups also allow {listed(translation.neighbours)}"
        yield Loss(profile.id, "tools", message, not implied.issuperset(translation.neighbours))
