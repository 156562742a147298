"""Writes an atom in a dialect that is not its own, and says what was lost on the way."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cortex.documents.lists import tool_list
from cortex.documents.spelling import listed
from cortex.documents.writing import write_document, write_yaml
from cortex.model.atom import Atom, Dialect, Form, Translation
from cortex.model.host import Conversion, Host, Loss, Written
from cortex.model.terms import AtomType, BlocType, short_digest
from cortex.powers.fields import PROGRAM_FIELDS
from cortex.powers.power import Kind, diff
from cortex.powers.tools import ToolLists

_IDENTITY = (("role", "Role"), ("mission", "Mission"), ("mindset", "Mindset"))
_LISTS = (
    ("responsibilities", "Responsibilities"),
    ("scopeIn", "In scope"),
    ("scopeOut", "Out of scope: do not do these"),
)

_MOST_NAME = 64
_HOST_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
# The fields that change what an agent does.
_DROPPABLE = (
    *("permissionMode", *PROGRAM_FIELDS, "model"),
    *("preapprovedTools", "disableModelInvocation", "disallowedTools"),
    *("askedTools", "additionalDirectories", "disableBypassPermissionsMode"),
)
_BOOKKEEPING = frozenset({"id", "name", "version", "versionSemver", "metadata", "license"})

_MOST_DESCRIPTION = 1024
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\{input:[^}]*\}|\{\{args\}\}")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_GLOBS = 200
INLINE = r"(?m)(?<!\S)(?=!`[^`\n]+`)!|^[ \t]*```(?=![ \t]*$)"
MANUAL = "disable-model-invocation"
INSTALLED_AS = "installedAs"
"""Among an atom's values, the name that it is given in place of its own."""


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def summary(atom: Atom) -> str:
    """What a host chooses the atom by. It is never empty."""
    return one_line(atom.description) or one_line(atom.label) or atom.id


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def bloc_text(atom: Atom) -> str:
    """The body, with whatever else a file of Cortex's own has for the agent."""
    if not atom.dialect.is_native:
        return atom.body
    values = atom.values
    rule = values.get("rule")
    message = rule.get("message", "") if isinstance(rule, dict) else ""
    is_rule = atom.type is AtomType.GOVERNANCE
    return paragraphs(
        (
            atom.body or atom.description or message or atom.label,
            _payload(values["content"]) if "content" in values else "",
            f"The full text is at {values['contentRef']}." if "contentRef" in values else "",
            "" if is_rule else _section("Examples", values.get("examples", ())),
        )
    )


def profile_text(
    profile: Atom,
    folded: Sequence[Atom],
    skills: Sequence[str],
    governance: Sequence[Atom],
    states_limits: bool,
) -> str:
    """`folded` are the blocs whose text goes in it, and `skills` the names that it points to."""
    values = profile.values
    identity = [f"**{title}:** {_joined(values[key])}" for key, title in _IDENTITY if key in values]
    return paragraphs(
        (
            f"# {one_line(profile.label)}" if profile.dialect.is_native else "",
            *identity,
            profile.body,
            *(_section(title, values.get(key, ())) for key, title in _LISTS),
            *(f"## {one_line(bloc.label)}\n\n{bloc_text(bloc)}" for bloc in folded),
            _section("Skills to use", [f"`{name}`" for name in skills]),
            _section("Tools", list(_limits(profile))) if states_limits else "",
            "## Governance\n\nThese rules hold whatever the task." if governance else "",
            *(f"### {one_line(rule.label)}\n\n{bloc_text(rule)}" for rule in governance),
        )
    )


def _limits(profile: Atom) -> Iterator[str]:
    tools, denied = profile.tool_lists.tools, profile.tool_lists.denied
    if tools is not None:
        yield f"Use only: {', '.join(sorted(tools))}." if tools else "Use no tool."
    if denied:
        yield f"Never use: {', '.join(sorted(denied))}."


def _joined(value: Any) -> str:
    return ", ".join(map(one_line, value)) if isinstance(value, list) else one_line(value)


def _section(title: str, entries: Sequence[Any]) -> str:
    if not entries:
        return ""
    if all(isinstance(entry, str) for entry in entries):
        items = ("- " + entry.strip().replace("\n", "\n  ") for entry in entries)
        return f"## {title}\n\n" + "\n".join(items)
    return paragraphs((f"## {title}", *map(_payload, entries)))


def _payload(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    text = write_yaml(value if isinstance(value, dict) else {"content": value})
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}yaml\n{text}{fence}"


def host_name(atom: Atom) -> str:
    """A name that every host takes for a skill or an agent: the atom's own, if it is one."""
    if INSTALLED_AS in atom.values:
        return str(atom.values[INSTALLED_AS])
    if not atom.dialect.is_native:
        stem = atom.dialect.stem(atom.path)
        for name in (atom.source.text("name"), stem if atom.dialect.form is Form.SKILL else ""):
            if is_host_name(name):
                return name
    return hyphenated(atom.id)


def new_names(root: Atom, name: str | None) -> dict[str, str]:
    """By id, what `--as` makes of an atom's name. It goes before those of a plugin's members."""
    if name is None:
        return {}
    members = (use.target for use in root.uses if use.target and root.dialect.members)
    return {each.id: f"{name}-{host_name(each)}" for each in members} | {root.id: name}


def is_host_name(name: str) -> bool:
    return bool(_HOST_NAME.fullmatch(name)) and len(name) <= _MOST_NAME


def hyphenated(identifier: str) -> str:
    name = identifier.replace(".", "-")
    if len(name) <= _MOST_NAME:
        return name
    return f"{name[: _MOST_NAME - 9].rstrip('-')}-{short_digest(identifier)}"


def lost_allowlist(atom: Atom, target: Host) -> Iterator[Loss]:
    if (tools := atom.tool_lists.tools) is not None:
        limit = listed(sorted(tools)) or "none"
        message = f'{target.title} cannot hold it to its "tools" ({limit}), so it may use any'
        yield Loss(atom.id, "tools", message, restriction=True)


def tool_value(tools: list[str]) -> str | list[str]:
    """One line, as people write it, unless that would be read back as another list."""
    text = ", ".join(tools)
    return text if tool_list(text) == tools else tools


@dataclass(frozen=True, slots=True)
class Reach:
    """When a rule is read: always, for some files, or (with neither) when it seems to fit."""

    always: bool = False
    globs: tuple[str, ...] = ()

    @classmethod
    def of(cls, atom: Atom) -> "Reach":
        globs = tuple(map(one_line, atom.values.get("globs", ())))
        everywhere = atom.dialect.applies_everywhere(globs)
        is_binding = atom.type is AtomType.GOVERNANCE or atom.bloc_type is BlocType.SCOPE
        by_nature = not globs and (is_binding or atom.dialect.is_always_read)
        if atom.values.get("alwaysApply") or everywhere or by_nature:
            return cls(always=True)
        return cls(globs=globs)

    @property
    def on_request(self) -> bool:
        return not self.always and not self.globs

    @property
    def joined(self) -> str:
        """For a host that splits at every comma, even one between braces."""
        done, waiting = list[str](), list(self.globs)
        while waiting:
            glob = waiting.pop(0)
            if len(done) + len(waiting) < _MOST_GLOBS and (found := _BRACES.search(glob)):
                start, end = glob[: found.start()], glob[found.end() :]
                waiting[:0] = [start + choice.strip() + end for choice in found[1].split(",")]
            else:
                done.append(glob)
        return ",".join(dict.fromkeys(done))


def is_manual(atom: Atom) -> bool:
    """Whether only a person may start it."""
    return bool(atom.values.get("disableModelInvocation")) or atom.dialect.is_manual(atom)


def inert(atom: Atom, body: str, pattern: str) -> tuple[str, list[Loss]]:
    """Each host has its own terms for running a command in a text, so none is run in another."""
    commands = [power.subject for power in atom.powers if power.kind is Kind.PROGRAM]
    message = f"its inline commands are written as text, and are not run: {listed(commands)}"
    losses = [Loss(atom.id, "body", message)] if commands else []
    return re.sub(
        pattern, lambda found: found[0] + ("sh " if "`" in found[0] else " "), body
    ), losses


RuleText = Callable[[dict[str, Any], Reach, str], str]
"""Makes a rule's file of its first fields, its reach and its body."""


def write_skill(conversion: Conversion) -> Written:
    """With the open format's keys, which any host takes, and one more if it is manual."""
    atom, target = conversion.atom, conversion.host
    reach, description = Reach.of(atom), summary(atom)
    losses = _bloc_losses(atom, target, ("preapprovedTools", "disableModelInvocation", "trigger"))
    body = bloc_text(atom)
    if atom.type is AtomType.PROFILE:
        body, losses = _as_instructions(conversion, "a skill")
    body, unrun = inert(atom, body, INLINE)
    if not reach.on_request:
        when = f"for files that match {', '.join(reach.globs)}" if reach.globs else "in every task"
        description = f"{description.rstrip('.')}. Use it {when}."
        message = f"as a skill it is read when the agent sees fit, and not surely {when}"
        losses.append(Loss(atom.id, "globs" if reach.globs else "alwaysApply", message))
    if len(description) > _MOST_DESCRIPTION:
        description = description[: _MOST_DESCRIPTION - 1].rstrip() + "…"
        message = f"a skill's description is cut at {_MOST_DESCRIPTION:,} characters"
        losses.append(Loss(atom.id, "description", message))
    if not atom.dialect.is_native and _PLACEHOLDER.search(atom.body):
        losses.append(Loss(atom.id, "body", "a skill takes no arguments, and its text names some"))
    fields: dict[str, Any] = {"name": host_name(atom), "description": description}
    if tools := atom.values.get("preapprovedTools"):
        fields["allowed-tools"] = " ".join(tools)
    # The format's reference reader ends the header at the first three hyphens, wherever they are.
    fields = {key: re.sub("-{3,}", "—", value) for key, value in fields.items()}
    return Written(
        write_document(fields | ({MANUAL: True} if is_manual(atom) else {}), body), losses + unrun
    )


def _bloc_losses(atom: Atom, target: Host, kept: Sequence[str]) -> list[Loss]:
    losses = [*dropped_fields(atom, target.title, kept), *dropped_extras(atom, target.title, kept)]
    if not atom.dialect.is_native:
        losses += lost_allowlist(atom, target)
    elif atom.values.get("tools"):
        losses.append(Loss(atom.id, "tools", "a bloc grants its tools only through a profile"))
    reference = str(atom.values.get("contentRef", "")).removeprefix("./")
    held = {file.path for file in atom.source.side_files}
    if reference and "://" not in reference and reference not in held:
        message = f"{reference} is not a text that its release holds"
        losses.append(Loss(atom.id, "contentRef", message))
    return losses


def write_agent(
    conversion: Conversion,
    fields: dict[str, Any],
    losses: list[Loss],
    kept: Collection[str] = (),
    document: Callable[[dict[str, Any], str], str] = write_document,
) -> Written:
    """For a host that has agents. `fields` stand for the `kept` keys, and have these `losses`."""
    skills = () if "skills" in fields else conversion.skills
    body, losses = _agent_body(conversion, skills, losses, kept)
    return Written(document(fields, body), losses)


def write_agent_as_rule(conversion: Conversion, text: RuleText, reach: Reach) -> Written:
    """For a host that has no agents, and takes a profile as plain instructions."""
    body, losses = _as_instructions(conversion, "instructions")
    return Written(text(_described(conversion.atom, reach), reach, body), losses)


def _as_instructions(conversion: Conversion, noun: str) -> tuple[str, list[Loss]]:
    profile, host = conversion.atom, conversion.host
    loss = Loss(profile.id, "type", f"{host.title} has no agents, so this is written as {noun}")
    return _agent_body(conversion, conversion.skills, [loss, *lost_lists(conversion)])


def lost_lists(conversion: Conversion) -> list[Loss]:
    """For a host whose agents have no list of tools."""
    profile, host = conversion.atom, conversion.host
    return [
        *lost_allowlist(profile, host),
        *lost_denials(profile, host, sorted(profile.tool_lists.denied)),
        *dropped_from_profile(conversion, ()),
    ]


def write_rule(conversion: Conversion, text: RuleText) -> Written:
    atom, reach = conversion.atom, Reach.of(conversion.atom)
    body = bloc_text(atom)
    if atom.dialect.is_native and not body.startswith("#"):
        body = f"## {one_line(atom.label)}\n\n{body}"
    losses = _bloc_losses(atom, conversion.host, ())
    return Written(text(_described(atom, reach), reach, body), losses)


def write_command(
    conversion: Conversion,
    arguments: str,
    keys: Collection[str] = ("argument-hint",),
    inline: str = INLINE,
    document: Callable[[dict[str, Any], str], str] = write_document,
) -> Written:
    """`arguments` stands for the user's words there, and `inline` finds what it would run.

    A host that does not have the key for it lets only a person start a command.
    """
    atom = conversion.atom
    fields: dict[str, Any] = {"description": summary(atom)}
    if "argument-hint" in keys and isinstance(hint := atom.extras.get("argument-hint"), str):
        fields["argument-hint"] = hint
    if MANUAL in keys and is_manual(atom):
        fields[MANUAL] = True
    body, losses = inert(atom, _PLACEHOLDER.sub(lambda _: arguments, atom.body), inline)
    losses += _bloc_losses(atom, conversion.host, ("disableModelInvocation", *fields))
    if len(set(_PLACEHOLDER.findall(atom.body))) > 1:
        losses.append(Loss(atom.id, "body", "its named inputs have become one argument"))
    return Written(document(fields, body), losses)


def with_optional_header(fields: dict[str, Any], body: str) -> str:
    # With no header of its own, a body that starts with a rule would be taken for one.
    is_bare = not fields and not body.lstrip().startswith("---")
    return f"{body}\n" if is_bare else write_document(fields, body)


def tools_dialect(profile: Atom) -> Dialect:
    """A variant has its parent's tools and model, under the parent's names for them."""
    parents = (u.target for u in profile.uses if u.id == profile.values.get("derivedFrom"))
    parent = next(parents, None)
    if parent is not None and parent.values.get("tools") == profile.values.get("tools"):
        return tools_dialect(parent)
    return profile.dialect


def lost_denials(profile: Atom, host: Host, denied: list[str]) -> Iterator[Loss]:
    if denied:
        message = f'{host.title} has no "disallowedTools", so it may use {listed(denied)}'
        yield Loss(profile.id, "disallowedTools", message, restriction=True)


def unmatched_tools(profile: Atom, host: Host, translation: Translation) -> list[Loss]:
    message = f"{host.title} has no match for {listed(translation.unmatched)}: left out"
    return [Loss(profile.id, "tools", message)] if translation.unmatched else []


def dropped_from_profile(conversion: Conversion, kept: Collection[str]) -> list[Loss]:
    # Denials are gathered in the profile's own lists, and are judged from there.
    spared, title = {*kept, "disallowedTools"}, conversion.host.title
    atoms = (conversion.atom, *conversion.folded)
    return [loss for atom in atoms for loss in dropped_fields(atom, title, spared)]


def dropped_fields(atom: Atom, title: str, kept: Collection[str]) -> Iterator[Loss]:
    """The allowlist is not among them, since each host words that loss in its own way."""
    for field in _DROPPABLE:
        if atom.values.get(field) and field not in kept:
            yield _dropped(atom, title, field, atom.values[field])


def dropped_extras(atom: Atom, title: str, kept: Collection[str]) -> Iterator[Loss]:
    """An unknown key in Cortex's own dialect never reached any host, so it is no loss."""
    for key, value in () if atom.dialect.is_native else atom.extras.items():
        if key not in kept and key not in _BOOKKEEPING and value is not None:
            yield _dropped(atom, title, key, value)


def _dropped(atom: Atom, title: str, field: str, value: Any) -> Loss:
    """It is a restriction if the review would call its deletion a gain."""
    values, extras = (
        {k: v for k, v in d.items() if k != field} for d in (atom.values, atom.extras)
    )
    sides = (atom, replace(atom, values=values, extras=extras))
    powers = (replace(a, tool_lists=ToolLists.declared_in(a.values)).powers for a in sides)
    name = "allowed-tools" if field == "preapprovedTools" else field
    entries = value if isinstance(value, list | dict) else [value]
    plain = (entry for entry in entries if not isinstance(entry, list | dict))
    shown = listed(
        str(each).lower() if isinstance(each, bool) else str(each)[:60] for each in plain
    )
    message = f'{title} has no place for "{name}"' + (f" ({shown})" if shown else "")
    return Loss(atom.id, name, message, bool(diff(*powers).gained))


def _agent_body(
    conversion: Conversion, skills: Sequence[str], losses: list[Loss], kept: Collection[str] = ()
) -> tuple[str, list[Loss]]:
    profile = conversion.atom
    # A limit that the host cannot enforce is at least asked for.
    states_limits = any(loss.restriction for loss in losses)
    body = profile_text(profile, conversion.folded, skills, conversion.governance, states_limits)
    return body, [*losses, *dropped_extras(profile, conversion.host.title, kept)]


def _described(atom: Atom, reach: Reach) -> dict[str, Any]:
    return {"description": summary(atom)} if atom.description or reach.on_request else {}
