"""Sets a workspace up, with the starter catalogue if asked, and writes new atoms into it."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cortex.catalogue.catalogue import Catalogue, load_catalogue
from cortex.context.context import Context
from cortex.documents.header import KeyPath
from cortex.documents.records import FORMAT
from cortex.documents.schemas import schema
from cortex.documents.settings import Settings
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.documents.writing import splice
from cortex.layout import SETTINGS_PATH, portable, shipped
from cortex.model.atom import Atom
from cortex.model.native import atom_type
from cortex.model.terms import RELATION_FIELDS, TYPE_FOLDERS, AtomType, BlocType, is_id, slug
from cortex.problems import Finding, Refusal
from cortex.storage import disk, journal
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import MemoryTree

_PREFIX = "starter."

_SHARED = """\
# status: draft            # draft, active (the default) or deprecated; a draft is not released
# famille: engineering     # its family, which a taxonomy must declare
# sousFamille: testing     # its sub-family
# tags: [example]
"""

_BLOC_FIELDS = {
    BlocType.TOOL: "tools: [Read]              # what a profile with this bloc may use\n",
    BlocType.SCOPE: "disallowedTools: [Bash]    # what a profile with this bloc may not use\n",
}

_FIELDS = {
    AtomType.ATOM: """\
description: Say what this holds.
# composes: [one-id, another-id]   # members make it a composite
# data: {any: mapping}
""",
    AtomType.BLOC: """\
description: Say what this does, and when an agent should use it.
# category: testing
""",
    AtomType.PROFILE: """\
role: Say which part this agent plays.
mission: Say what it is to accomplish.
origin: sur_mesure         # modele (template), sur_mesure (custom) or variante (variant)
tools: [Read, Grep, Glob]  # with no tools here or in its blocs, it may use every tool
# derivedFrom: parent-id   # a variante inherits each field that it does not set
# mindset: [evidence_first]
# responsibilities: [One duty]
# scopeIn: [What it does]
# scopeOut: [What it must not do]
# equipeDe:                # the blocs that it is equipped with
#   - a-core-bloc
#   - {bloc: another-bloc, weight: support}
""",
    AtomType.GOVERNANCE: """\
description: Say what this rule protects.
axis: SAFETY_BASELINE      # one of the nine axes of governance
""",
    AtomType.TAXONOMY: """\
familles:                  # each family, with its sub-families
  engineering: [testing, delivery]
""",
}

_BODIES = {
    AtomType.ATOM: "Write the content here.",
    AtomType.BLOC: "Write the instructions here, as you would for a capable colleague.",
    AtomType.PROFILE: "Add here whatever else the agent should know of itself.",
    AtomType.GOVERNANCE: "Tell agents the rule here, with its reason.",
    AtomType.TAXONOMY: "Say here how to choose a famille.",
}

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
class Starter:
    writes: tuple[Write, ...] = ()
    kept: tuple[str, ...] = ()
    """The files of the workspace that stand for a starter atom."""
    renamed: tuple[tuple[str, str], ...] = ()


def fit_starter(present: Catalogue) -> Starter:
    """An atom whose id is another thing's here takes a new one, which its users follow."""
    files = _shipped_files()
    atoms = load_catalogue(MemoryTree(files), Settings()).atoms.values()
    ids = {atom.id: _id_here(atom, present) for atom in atoms}
    writes, kept, renamed = [], [], []
    for atom in atoms:
        identifier = ids[atom.id]
        if holder := _holder(identifier, present):
            kept.append(holder)
            continue
        if identifier != atom.id:
            renamed.append((atom.id, identifier))
        for path in (atom.path, *map(atom.source.side_path, atom.source.side_files)):
            data = _with_ids(files[path], atom, ids) if path == atom.path else files[path]
            folder = f"{TYPE_FOLDERS[atom.type]}/"
            writes.append(Write(path.replace(folder + atom.id, folder + identifier, 1), data))
    return Starter(tuple(writes), tuple(kept), tuple(renamed))


def _shipped_files() -> dict[str, bytes]:
    top = shipped("")
    found = (file for folder in TYPE_FOLDERS.values() for file in (top / folder).rglob("*"))
    return {file.relative_to(top).as_posix(): file.read_bytes() for file in found if file.is_file()}


def _holder(identifier: str, present: Catalogue) -> str | None:
    atom = present.atoms.get(identifier)
    return atom.path if atom else present.unread.get(identifier)


def _id_here(atom: Atom, present: Catalogue) -> str:
    if _holder(_PREFIX + atom.id, present):
        return _PREFIX + atom.id
    if namesake := present.atoms.get(atom.id):
        is_same = (namesake.dialect, namesake.kind) == (atom.dialect, atom.kind)
    elif atom.id in present.unread:
        is_same = present.unread[atom.id] == atom.path
    else:
        is_same = atom.path not in present.tree.entries
    return atom.id if is_same else _PREFIX + atom.id


def _with_ids(data: bytes, atom: Atom, ids: Mapping[str, str]) -> bytes:
    for field in ("id", *RELATION_FIELDS.values()):
        for place, written in _ids_in(atom.fields.get(field), (field,)):
            if ids[written] != written:
                data = splice(data, place, ids[written])
    return data


def _ids_in(value: object, place: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict):
        yield from _ids_in(value["bloc"], (*place, "bloc"))
    elif isinstance(value, list):
        for position, entry in enumerate(value):
            yield from _ids_in(entry, (*place, position))


def template(kind: AtomType, identifier: str, bloc_type: BlocType = BlocType.SKILL) -> str:
    label = identifier.replace("-", " ").replace(".", " ").capitalize()
    header = f"id: {_plain(identifier)}\ntype: {kind}\nlabel: {_plain(label)}\n"
    if kind is AtomType.BLOC:
        header += (
            f"{f'blocType: {bloc_type}':<27}# skill, expertise, methode (method), tool or scope\n"
        )
        header += _BLOC_FIELDS.get(bloc_type, "")
    return f"---\n{header}{_FIELDS[kind]}{_SHARED}---\n\n{_BODIES[kind]}\n"


def _plain(text: str) -> str:
    return json.dumps(text) if text == "null" else text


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
    notices: tuple[str, ...] = ()
    """What is left for the user to do."""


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
    owner: str | None = None,
) -> Adoption:
    context.settings()
    workflows, owners, notices = None, {}, []
    if ci is not None:
        from cortex.authoring.code_owners import code_owners
        from cortex.authoring.workflows import workflows_for

        workflows = workflows_for(ci.lower(), context.repository, cortex_url)
        write, advice = code_owners(ci.lower(), context.repository, workflows.top, owner)
        owners = _placed([write] if write else [], workflows.top, context.root)
        notices = [*workflows.notices, *filter(None, [advice])]
    fitted = fit_starter(context.state().catalogue) if starter else Starter()
    inner = {context.root / w.path: w for w in (_SETTINGS_FILE, *fitted.writes)}
    # In a subfolder's workspace these are above its root, where the journal never writes.
    outer = _placed(workflows.writes, workflows.top, context.root) if workflows else {}
    kept = {file: write.path for file, write in (inner | outer).items() if os.path.lexists(file)}
    plan = {file: write for file, write in (inner | outer).items() if file not in kept} | owners
    if plan and not dry_run:
        with journal.locked(context.root):
            context.apply(tuple(plan[file] for file in plan if file in inner))
            for file in (file for file in plan if file not in inner):
                _create(file, plan[file].data)
    catalogue = context.state().catalogue
    return Adoption(
        atoms=len(catalogue.atoms),
        dialects=dict(
            Counter(atom.dialect.name for atom in catalogue.atoms.values()).most_common()
        ),
        problems=catalogue.findings,
        plan=tuple(plan.values()),
        kept=(*fitted.kept, *kept.values()),
        renamed=dict(fitted.renamed),
        cortex_url=workflows.cortex_url if workflows else None,
        notices=tuple(notices),
    )


def _placed(writes: Sequence[Write], top: Path, root: Path) -> dict[Path, Write]:
    """Each by its file, with its path from the workspace. One that is there is only reported."""
    placed = {}
    for write in writes:
        file = top / write.path
        shown = replace(write, path=Path(os.path.relpath(file, root)).as_posix())
        placed[file if os.path.lexists(file) else disk.inside(top, write.path)] = shown
    return placed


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
