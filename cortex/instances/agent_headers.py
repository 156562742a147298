"""Writes a profile's tool limits and settings in the terms of each host that has agents."""

from collections.abc import Iterator, Sequence
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.privileges import covered
from cortex.documents.lists import tool_list
from cortex.documents.spelling import listed
from cortex.instances import tool_names
from cortex.instances.losses import Loss, dropped_fields
from cortex.instances.names import host_name
from cortex.instances.prose import one_line, summary
from cortex.instances.targets import Target

Header = tuple[dict[str, Any], list[Loss]]


def claude_header(
    profile: Atom, target: Target, folded: Sequence[Atom], skills: Sequence[str]
) -> Header:
    fields: dict[str, Any] = {"name": host_name(profile), "description": summary(profile)}
    losses = []
    tools, denied = profile.privileges.tools, profile.privileges.denied
    is_copilots = _speaks_copilot(profile)
    if tools is not None and is_copilots:
        translation = tool_names.to_claude(tools)
        fields["tools"] = tool_value(translation.tools)
        losses += _unmatched(profile, target, translation)
    elif tools is not None:
        fields["tools"] = tool_value(sorted(tools))
    if denied:
        fields["disallowedTools"] = tool_value(sorted(denied))
    kept = {"model", "permissionMode", "hooks", "mcpServers"} - target.ignored
    kept = set() if is_copilots else kept
    for key in ("model", "permissionMode", "hooks"):
        if key in kept and profile.values.get(key):
            fields[key] = profile.values[key]
    servers = [server for atom in (profile, *folded) for server in _servers(atom)]
    if servers and "mcpServers" in kept:
        fields["mcpServers"] = servers
    if skills:
        fields["skills"] = list(skills)
    return fields, losses + _dropped(profile, folded, target, kept)


def copilot_header(profile: Atom, target: Target, folded: Sequence[Atom]) -> Header:
    fields: dict[str, Any] = {"name": one_line(profile.label), "description": summary(profile)}
    losses = _dropped(profile, folded, target, set())
    tools, denied = profile.privileges.tools, sorted(profile.privileges.denied)
    if tools is not None:
        translation = tool_names.to_copilot(tools)
        if _speaks_copilot(profile):
            translation.tools += translation.unmatched
            translation.unmatched = []
        fields["tools"] = translation.tools
        losses += _unmatched(profile, target, translation)
        if translation.unbounded:
            message = f"Copilot cannot limit a tool's arguments: {listed(translation.unbounded)}"
            losses.append(Loss(profile.id, "tools", message, restriction=True))
        if translation.neighbours:
            message = f"Copilot's tool groups also allow {listed(translation.neighbours)}"
            losses.append(Loss(profile.id, "tools", message))
        # A denial costs nothing where the allowlist keeps the tool out anyway.
        denied = [tool for tool in denied if _overlaps(tool, translation.tools)]
    return fields, losses + list(_denials(profile, target, denied))


def losses_without_header(profile: Atom, target: Target, folded: Sequence[Atom]) -> list[Loss]:
    """For a host that has no agents, and takes a profile as plain instructions."""
    message = f"{target.title} has no agents, so this is written as instructions"
    return [
        Loss(profile.id, "type", message),
        *lost_allowlist(profile, target),
        *_denials(profile, target, sorted(profile.privileges.denied)),
        *_dropped(profile, folded, target, set()),
    ]


def lost_allowlist(atom: Atom, target: Target) -> Iterator[Loss]:
    if (tools := atom.privileges.tools) is not None:
        limit = listed(sorted(tools)) or "none"
        message = f'{target.title} cannot hold it to its "tools" ({limit}), so it may use any'
        yield Loss(atom.id, "tools", message, restriction=True)


def tool_value(tools: list[str]) -> str | list[str]:
    """One line, as people write it, unless that would be read back as another list."""
    text = ", ".join(tools)
    return text if tool_list(text) == tools else tools


def _dropped(profile: Atom, folded: Sequence[Atom], target: Target, kept: set[str]) -> list[Loss]:
    # Denials are gathered in the profile's privileges, and are judged from there.
    spared = kept | {"disallowedTools"}
    atoms = (profile, *folded)
    return [loss for atom in atoms for loss in dropped_fields(atom, target.title, spared)]


def _denials(profile: Atom, target: Target, denied: list[str]) -> Iterator[Loss]:
    if denied:
        message = f'{target.title} has no "disallowedTools", so it may use {listed(denied)}'
        yield Loss(profile.id, "disallowedTools", message, restriction=True)


def _unmatched(profile: Atom, target: Target, translation: tool_names.Translation) -> list[Loss]:
    message = f"{target.title} has no match for {listed(translation.unmatched)}: left out"
    return [Loss(profile.id, "tools", message)] if translation.unmatched else []


def _overlaps(denied: str, allowed: list[str]) -> bool:
    name = tool_names.copilot_name(denied) or denied
    return covered(name, allowed) or any(covered(tool, [name]) for tool in allowed)


def _speaks_copilot(profile: Atom) -> bool:
    """A variant has its parent's tools and model, under the parent's names for them."""
    parents = (u.target for u in profile.uses if u.id == profile.values.get("derivedFrom"))
    parent = next(parents, None)
    if parent is not None and parent.values.get("tools") == profile.values.get("tools"):
        return _speaks_copilot(parent)
    return profile.dialect == "copilot-agent"


def _servers(atom: Atom) -> list[Any]:
    servers = atom.values.get("mcpServers") or []
    if isinstance(servers, dict):
        return [{name: definition} for name, definition in servers.items()]
    return servers if isinstance(servers, list) else [servers]
