"""Sets a workspace up, and writes new atoms into it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cortex.catalogue.dialects.own import atom_type
from cortex.catalogue.naming import slug
from cortex.catalogue.templates import template
from cortex.catalogue.terms import TYPE_FOLDERS, AtomType, BlocType, is_id
from cortex.documents.records import FORMAT
from cortex.documents.schemas import schema
from cortex.documents.settings import SETTINGS_PATH
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.problems import Finding, Refusal
from cortex.shipped import shipped
from cortex.storage import journal
from cortex.storage.plan import Plan, Write
from cortex.workspace.context import Context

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


@dataclass(frozen=True, slots=True)
class Adoption:
    atoms: int
    dialects: Mapping[str, int]
    problems: tuple[Finding, ...]
    plan: Plan
    kept: tuple[str, ...]
    """Files that were there already, and were left as they are."""


@dataclass(frozen=True, slots=True)
class NewAtom:
    id: str
    path: str
    plan: Plan


def initialise(context: Context, starter: bool, dry_run: bool) -> Adoption:
    context.settings()
    offered = [Write(SETTINGS_PATH, _SETTINGS.encode()), *(_starter() if starter else ())]
    taken = context.state().catalogue.atoms if starter else {}
    kept, plan = [], []
    for write in offered:
        namesake = taken.get(write.path.rpartition("/")[2].removesuffix(".md"))
        if (
            namesake
            or (context.root / write.path).exists()
            or (context.root / write.path).is_symlink()
        ):
            kept.append(namesake.path if namesake else write.path)
        else:
            plan.append(write)
    if plan and not dry_run:
        with journal.locked(context.root):
            journal.apply(context.root, tuple(plan))
    catalogue = context.state().catalogue
    dialects = Counter(atom.dialect for atom in catalogue.atoms.values())
    counts = dict(dialects.most_common())
    return Adoption(len(catalogue.atoms), counts, catalogue.findings, tuple(plan), tuple(kept))


def new_atom(context: Context, type_name: str, identifier: str, dry_run: bool) -> NewAtom:
    kind, bloc_type = _types(type_name)
    if not is_id(identifier):
        hint = f'Did you mean "{slug(identifier)}"? ' if slug(identifier) else ""
        hint += (
            "An id is up to 100 lower-case letters and digits, joined by single hyphens or dots."
        )
        raise Refusal("invalid-value", 422, f'"{identifier}" is not a valid id', hint)
    path = f"{TYPE_FOLDERS[kind]}/{identifier}.md"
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


def _starter() -> Iterator[Write]:
    top = shipped("")
    for folder in TYPE_FOLDERS.values():
        for file in sorted((top / folder).rglob("*")):
            if file.is_file():
                yield Write(file.relative_to(top).as_posix(), file.read_bytes())
