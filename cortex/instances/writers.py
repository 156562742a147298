"""Writes one atom in a dialect that is not its own, and says what was lost on the way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType, BlocType
from cortex.documents.marked_blocks import defused
from cortex.documents.spelling import listed
from cortex.documents.writing import write_document, write_yaml
from cortex.instances import agent_headers, prose
from cortex.instances.losses import Loss, dropped_extras, dropped_fields
from cortex.instances.names import host_name
from cortex.instances.targets import BLOCK, Form, Target

_MOST_DESCRIPTION = 1024
_MOST_COPILOT_BODY = 30_000
_EVERY_FILE = ("**", "**/*")
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\{input:[^}]*\}")

Written = tuple[str, list[Loss]]


@dataclass(frozen=True, slots=True)
class Reach:
    """When a rule is read: always, for some files, or (with neither) when it seems to fit."""

    always: bool = False
    globs: tuple[str, ...] = ()

    @classmethod
    def of(cls, atom: Atom) -> "Reach":
        globs = tuple(map(prose.one_line, atom.values.get("globs", ())))
        # Copilot has no other way to say "always".
        everywhere = atom.dialect == "copilot-instructions" and any(g in _EVERY_FILE for g in globs)
        is_binding = atom.type is AtomType.GOVERNANCE or atom.bloc_type is BlocType.SCOPE
        by_nature = not globs and (is_binding or atom.dialect == "agents-md")
        if atom.values.get("alwaysApply") or everywhere or by_nature:
            return cls(always=True)
        return cls(globs=globs)

    @property
    def on_request(self) -> bool:
        return not self.always and not self.globs


def write_agent(
    profile: Atom,
    target: Target,
    folded: Sequence[Atom],
    skills: Sequence[str],
    governance: Sequence[Atom],
) -> Written:
    dialect = target.slots[Form.AGENT].dialect
    if dialect == "claude-agent":
        fields, losses = agent_headers.claude_header(profile, target, folded, skills)
        skills = ()
    elif dialect == "copilot-agent":
        fields, losses = agent_headers.copilot_header(profile, target, folded)
    else:
        fields, losses = {}, agent_headers.losses_without_header(profile, target, folded)
    # A limit that the host cannot enforce is at least asked for.
    states_limits = any(loss.restriction for loss in losses)
    body = prose.profile_text(profile, folded, skills, governance, states_limits)
    losses += dropped_extras(profile, target.title, ())
    if dialect == "copilot-agent" and len(body) > _MOST_COPILOT_BODY:
        message = f"its text has {len(body):,} characters, and Copilot takes {_MOST_COPILOT_BODY:,}"
        losses.append(Loss(profile.id, "body", message))
    if fields:
        return write_document(fields, body), losses
    return _rule_text(profile, dialect, Reach(always=dialect == BLOCK), body), losses


def write_rule(atom: Atom, target: Target) -> Written:
    dialect, reach = target.slots[Form.RULE].dialect, Reach.of(atom)
    losses = _bloc_losses(atom, target, ())
    if dialect == BLOCK and reach.globs:
        message = f"AGENTS.md is read for every file, not only for {listed(reach.globs)}"
        losses.append(Loss(atom.id, "globs", message))
    body = prose.bloc_text(atom)
    if atom.dialect == "cortex" and not body.startswith("#"):
        body = f"## {prose.one_line(atom.label)}\n\n{body}"
    return _rule_text(atom, dialect, reach, body), losses


def write_command(atom: Atom, target: Target) -> Written:
    fields = {"description": prose.summary(atom)}
    if isinstance(hint := atom.extras.get("argument-hint"), str):
        fields["argument-hint"] = hint
    arguments = "$ARGUMENTS" if target.is_claude else "${input:arguments}"
    body = _PLACEHOLDER.sub(lambda _: arguments, atom.body)
    losses = _bloc_losses(atom, target, ("argument-hint",))
    if len(set(_PLACEHOLDER.findall(atom.body))) > 1:
        losses.append(Loss(atom.id, "body", "its named inputs have become one argument"))
    return write_document(fields, body), losses


def write_skill(atom: Atom, target: Target) -> Written:
    """Only the open format's keys are written, so that any host and its validator take it."""
    reach, description = Reach.of(atom), prose.summary(atom)
    losses = _bloc_losses(atom, target, ("preapprovedTools",))
    if not reach.on_request:
        when = f"for files that match {', '.join(reach.globs)}" if reach.globs else "in every task"
        description = f"{description.rstrip('.')}. Use it {when}."
        message = f"as a skill it is read when the agent sees fit, and not surely {when}"
        losses.append(Loss(atom.id, "globs" if reach.globs else "alwaysApply", message))
    if len(description) > _MOST_DESCRIPTION:
        description = description[: _MOST_DESCRIPTION - 1].rstrip() + "…"
        message = f"a skill's description is cut at {_MOST_DESCRIPTION:,} characters"
        losses.append(Loss(atom.id, "description", message))
    if atom.dialect != "cortex" and _PLACEHOLDER.search(atom.body):
        losses.append(Loss(atom.id, "body", "a skill takes no arguments, and its text names some"))
    fields = {"name": host_name(atom), "description": description}
    if tools := atom.values.get("preapprovedTools"):
        fields["allowed-tools"] = " ".join(tools)
    # The format's reference reader ends the header at the first three hyphens, wherever they are.
    fields = {key: re.sub("-{3,}", "—", value) for key, value in fields.items()}
    return write_document(fields, prose.bloc_text(atom)), losses


def _bloc_losses(atom: Atom, target: Target, kept: Sequence[str]) -> list[Loss]:
    losses = [*dropped_fields(atom, target.title, kept), *dropped_extras(atom, target.title, kept)]
    if atom.dialect != "cortex":
        losses += agent_headers.lost_allowlist(atom, target)
    elif atom.values.get("tools"):
        losses.append(Loss(atom.id, "tools", "a bloc grants its tools only through a profile"))
    reference = str(atom.values.get("contentRef", "")).removeprefix("./")
    held = {file.path for file in atom.source.side_files}
    if reference and "://" not in reference and reference not in held:
        message = f"{reference} is not in the bloc's own folder, so no release holds it"
        losses.append(Loss(atom.id, "contentRef", message))
    return losses


def _rule_text(atom: Atom, dialect: str, reach: Reach, body: str) -> str:
    if dialect == BLOCK:
        scope = ", ".join(f"`{glob}`" for glob in reach.globs)
        return defused(prose.paragraphs((scope and f"For files that match {scope}:", body))) + "\n"
    fields: dict[str, Any] = {}
    if atom.description or reach.on_request:
        fields["description"] = prose.summary(atom)
    if dialect == "cursor-rule":
        # Cursor takes its globs bare: quotes would become part of the pattern.
        globs = f"globs: {','.join(reach.globs)}".rstrip()
        always = f"alwaysApply: {str(reach.always).lower()}"
        return f"---\n{write_yaml(fields)}{globs}\n{always}\n---\n\n{body}\n"
    if dialect == "copilot-instructions" and not reach.on_request:
        fields["applyTo"] = ",".join(reach.globs) or _EVERY_FILE[0]
    elif reach.globs:
        fields["paths"] = list(reach.globs)
    # With no header of its own, a body that starts with a rule would be taken for one.
    is_bare = not fields and not body.lstrip().startswith("---")
    return f"{body}\n" if is_bare else write_document(fields, body)
