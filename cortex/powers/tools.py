"""An atom's lists of tools, and what they mean for one tool."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

from cortex.powers.power import Effect, Kind, Power, covers


class Access(StrEnum):
    YES = "yes"
    LIMITED = "limited"
    NO = "no"


@dataclass(frozen=True, slots=True)
class ToolLists:
    tools: frozenset[str] | None = None
    """The allowlist. None means that there is none: a profile may then use every tool."""
    denied: frozenset[str] = frozenset()
    preapproved: frozenset[str] = frozenset()
    """Tools that run without asking. Unlike an allowlist, this restricts nothing."""

    @staticmethod
    def declared_in(values: Mapping[str, Any]) -> "ToolLists":
        return _shared(
            tuple(values["tools"]) if "tools" in values else None,
            tuple(values.get("disallowedTools", ())),
            tuple(values.get("preapprovedTools", ())),
        )

    def joined(self, other: "ToolLists") -> "ToolLists":
        lists = [tools for tools in (self.tools, other.tools) if tools is not None]
        tools = frozenset().union(*lists) if lists else None
        return _shared(tools, self.denied | other.denied, self.preapproved | other.preapproved)

    @property
    def named(self) -> list[str]:
        """The tools that are allowed or pre-approved by name."""
        return sorted(set(map(tool_name, {*(self.tools or ()), *self.preapproved})))

    def access(self, tool: str) -> Access:
        if covered(tool, self.denied):
            return Access.NO
        if self.tools is None or covered(tool, self.tools):
            return Access.LIMITED if any(covered(e, [tool]) for e in self.denied) else Access.YES
        return Access.LIMITED if any(covered(e, [tool]) for e in self.tools) else Access.NO

    def less_denials(self) -> "ToolLists":
        if self.tools is None or not self.denied:
            return self
        return replace(self, tools=frozenset(t for t in self.tools if not covered(t, self.denied)))


@lru_cache(maxsize=1024)
def _shared(
    tools: Collection[str] | None, denied: Collection[str], preapproved: Collection[str]
) -> ToolLists:
    """Most atoms declare the same few lists, and three sets for each would fill the memory."""
    allowed = None if tools is None else frozenset(tools)
    return ToolLists(allowed, frozenset(denied), frozenset(preapproved))


def covered(tool: str, entries: Iterable[str]) -> bool:
    """Whether an entry takes in all of the tool."""
    return any(covers(_tool(entry), _tool(tool)) for entry in entries)


def current_name(tool: str) -> str:
    """`Task` is the former name of `Agent`, and either works."""
    return f"Agent{tool[4:]}" if tool.partition("(")[0] == "Task" else tool


def tool_name(entry: str) -> str:
    """`Bash` for `Bash(git add:*)`."""
    return entry.partition("(")[0].strip() or entry


def _tool(name: str) -> Power:
    return Power(Kind.TOOL, name, Effect.ALLOW, "", current_name(name))
