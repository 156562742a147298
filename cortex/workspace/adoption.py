"""Sets a workspace up, and writes new atoms into it."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.catalogue.dialects.own import atom_type
from cortex.catalogue.naming import slug
from cortex.catalogue.templates import template
from cortex.catalogue.terms import TYPE_FOLDERS, AtomType, BlocType, is_id
from cortex.documents.records import FORMAT
from cortex.documents.schemas import schema
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.layout import SETTINGS_PATH, portable
from cortex.problems import Finding, Refusal
from cortex.storage import disk, journal
from cortex.storage.plan import Plan, Write
from cortex.workspace.context import Context
from cortex.workspace.starter import Starter, fit_starter

if TYPE_CHECKING:
    from cortex.workspace.workflows import Workflows

_SETTINGS = f"""\
# Cortex's settings. Globs are written as in .gitignore.
format: {FORMAT}

# Adopt only the files that match:
# include: [agents/, skills/]

# Never read the files that match:
# exclude: [vendor/, "**/fixtures/"]

# Read files in a dialect that Cortex would not guess:
# dialects:
#   "prompts/*.md": claude-command
"""
_SETTINGS_FILE = Write(SETTINGS_PATH, _SETTINGS.encode())


@dataclass(frozen=True, slots=True)
class Adoption:
    atoms: int
    dialects: Mapping[str, int]
    problems: tuple[Finding, ...]
    plan: Plan
    kept: tuple[str, ...]
    """Files that were there already, and were left as they are."""
    renamed: Mapping[str, str]
    """The id that each starter atom took because its own belongs to something else here."""
    cortex_url: str | None = None
    """Where the workflows install Cortex from. None leaves that to a repository variable."""


@dataclass(frozen=True, slots=True)
class NewAtom:
    id: str
    path: str
    plan: Plan


def initialise(
    context: Context,
    starter: bool,
    dry_run: bool,
    ci: str | None = None,
    cortex_url: str | None = None,
) -> Adoption:
    context.settings()
    workflows = None if ci is None else _workflows(context, ci, cortex_url)
    fitted = fit_starter(context.state().catalogue) if starter else Starter()
    inner = {context.root / w.path: w for w in (_SETTINGS_FILE, *fitted.writes)}
    # In a subfolder's workspace these are above its root, where the journal never writes.
    outer = _placed(workflows, context.root) if workflows else {}
    kept = {file: write.path for file, write in (inner | outer).items() if os.path.lexists(file)}
    plan = {file: write for file, write in (inner | outer).items() if file not in kept}
    if plan and not dry_run:
        with journal.locked(context.root):
            context.apply(tuple(plan[file] for file in plan if file in inner))
            for file in (file for file in plan if file in outer):
                _create(file, plan[file].data)
    catalogue = context.state().catalogue
    return Adoption(
        atoms=len(catalogue.atoms),
        dialects=dict(Counter(atom.dialect for atom in catalogue.atoms.values()).most_common()),
        problems=catalogue.findings,
        plan=tuple(plan.values()),
        kept=(*fitted.kept, *kept.values()),
        renamed=dict(fitted.renamed),
        cortex_url=workflows.cortex_url if workflows else None,
    )


def _placed(workflows: "Workflows", root: Path) -> dict[Path, Write]:
    """Each by its file, with its path from the workspace. One that is there is only reported."""
    placed = {}
    for write in workflows.writes:
        file = workflows.top / write.path
        shown = replace(write, path=Path(os.path.relpath(file, root)).as_posix())
        placed[file if os.path.lexists(file) else disk.inside(workflows.top, write.path)] = shown
    return placed


def _workflows(context: Context, ci: str, cortex_url: str | None) -> "Workflows":
    from cortex.workspace.workflows import github_workflows

    if ci.lower() != "github":
        hint = 'Use "github". The manual has the commands for other CI systems.'
        raise Refusal("invalid-value", 422, f'Cortex has no workflows for "{ci}"', hint)
    return github_workflows(context.repository, cortex_url)


def _create(target: Path, data: bytes) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.replace_file(target, data)
    except OSError as fault:
        raise journal.cannot_write(fault) from None


def new_atom(context: Context, type_name: str, identifier: str, dry_run: bool) -> NewAtom:
    kind, bloc_type = _types(type_name)
    if not is_id(identifier):
        hint = f'Did you mean "{slug(identifier)}"? ' if slug(identifier) else ""
        hint += (
            "An id is up to 100 lower-case letters and digits, joined by single hyphens or dots."
        )
        raise Refusal("invalid-value", 422, f'"{identifier}" is not a valid id', hint)
    path = f"{TYPE_FOLDERS[kind]}/{portable(f'{identifier}.md')}"
    plan = (Write(path, template(kind, identifier, bloc_type).encode()),)
    with context.transaction(dry_run) as apply:
        catalogue = context.state().catalogue
        holder = catalogue.atoms[identifier].path if identifier in catalogue.atoms else None
        holder = holder or catalogue.unread.get(identifier)
        if holder or (context.root / path).exists():
            message = f'the id "{identifier}" is taken by {holder or path}'
            raise Refusal("duplicate-id", 409, message, "Choose another id.")
        apply(plan)
    return NewAtom(identifier, path, plan)


def _types(name: str) -> tuple[AtomType, BlocType]:
    rules = schema("bloc")["properties"]["blocType"]
    if bloc_type := choose(name, rules["enum"], rules["x-aliases"]):
        return AtomType.BLOC, BlocType(bloc_type)
    if kind := atom_type(name):
        return kind, BlocType.SKILL
    choices = [*AtomType, *BlocType]
    hint = did_you_mean(name, choices, f"Use one of: {', '.join(choices)}.")
    raise Refusal("invalid-value", 422, f'"{name}" is not a type', hint)
