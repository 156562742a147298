"""What an atom lets an agent do."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any


@dataclass(frozen=True, slots=True)
class Privileges:
    tools: frozenset[str] | None = None
    """The allowlist. None means that there is none: a profile may then use every tool."""
    denied: frozenset[str] = frozenset()
    preapproved: frozenset[str] = frozenset()
    """Tools that run without asking. Unlike an allowlist, this restricts nothing."""

    @staticmethod
    def declared_in(values: Mapping[str, Any]) -> "Privileges":
        return _shared(
            tuple(values["tools"]) if "tools" in values else None,
            tuple(values.get("disallowedTools", ())),
            tuple(values.get("preapprovedTools", ())),
        )

    def joined(self, other: "Privileges") -> "Privileges":
        lists = [tools for tools in (self.tools, other.tools) if tools is not None]
        tools = frozenset().union(*lists) if lists else None
        return _shared(tools, self.denied | other.denied, self.preapproved | other.preapproved)

    def less_denials(self) -> "Privileges":
        if self.tools is None or not self.denied:
            return self
        return replace(self, tools=frozenset(t for t in self.tools if not covered(t, self.denied)))


@lru_cache(maxsize=1024)
def _shared(
    tools: Collection[str] | None, denied: Collection[str], preapproved: Collection[str]
) -> Privileges:
    """Most atoms declare the same few lists, and three sets for each would fill the memory."""
    allowed = None if tools is None else frozenset(tools)
    return Privileges(allowed, frozenset(denied), frozenset(preapproved))


def covered(tool: str, entries: Iterable[str]) -> bool:
    """Whether an entry takes in all of the tool, as `Bash` does `Bash(git add:*)`."""
    return any(_covers(entry, tool) for entry in entries)


def current_name(tool: str) -> str:
    """Claude Code renamed `Task` to `Agent`, and takes either."""
    return f"Agent{tool[4:]}" if tool.partition("(")[0] == "Task" else tool


def _covers(entry: str, tool: str) -> bool:
    entry, tool = current_name(entry), current_name(tool)
    if entry == tool:
        return True
    # The last form is a wildcard at the end, which `Bash(git:*)` and `Bash(git *)` both have.
    if wildcard := re.fullmatch(r"(.*?)([: ]?)\*\)?", entry):
        prefix, gap = wildcard.groups()
        return tool.startswith(prefix) and (not gap or tool[len(prefix) :][:1] in " :)")
    return tool.startswith((f"{entry}(", f"{entry}/")) or (
        entry.startswith("mcp__") and tool.startswith(f"{entry}__")
    )
