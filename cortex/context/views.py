"""What `list`, `show` and `hash` say of atoms."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from cortex.catalogue.graph import Dna, profile_dna
from cortex.catalogue.projects import instance_paths
from cortex.documents.schemas import schema
from cortex.documents.spelling import did_you_mean, fold
from cortex.documents.vocabulary import choose
from cortex.jsonable import camel_case, jsonable
from cortex.learning.views import TrackRecord, track_records
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.native import atom_type
from cortex.model.terms import AtomType, BlocType, Relation, Status, Weight, slug
from cortex.problems import Refusal
from cortex.releases.release import Release, Yank
from cortex.versions.state import State

_TYPE_FIELDS = {
    AtomType.BLOC: ("blocType", "category", "content", "contentRef", "globs"),
    AtomType.PROFILE: (
        *("role", "mission", "mindset", "scopeIn", "scopeOut", "responsibilities"),
        *("keywords", "sectors", "origin", "derivedFrom", "model"),
    ),
    AtomType.GOVERNANCE: ("axis",),
    AtomType.TAXONOMY: ("familles",),
}
_LISTS = frozenset({"globs", "scopeIn", "scopeOut", "responsibilities", "keywords", "sectors"})


@dataclass(frozen=True, slots=True)
class AtomSummary:
    id: str
    type: AtomType
    dialect: str
    path: str
    label: str
    description: str
    version_semver: str | None
    """Its last release. None until it has one."""
    content_hash: str
    unreleased: bool
    status: Status
    bloc_type: BlocType | None
    installed_from: str | None
    """The source of an atom that is only installed here. Its `path` is then where it was put."""


@dataclass(frozen=True, slots=True)
class Equipment:
    bloc: str
    weight: Weight


@dataclass(frozen=True, slots=True)
class AtomView(AtomSummary):
    source_doc_id: str | None
    created_at: datetime | None
    famille: str | None
    sous_famille: str | None
    occurrence: str | None
    occurrence_kind: str | None
    selection_nature: str | None
    data: Mapping[str, Any]
    profiles: tuple[str, ...]
    contributor: str | None
    markdown: str
    examples: tuple[Any, ...]
    tags: tuple[str, ...]
    structure: str
    composes: tuple[str, ...]
    equipe_de: tuple[Equipment, ...]
    tools: tuple[str, ...] | None
    """The allowlist, less the denials. None if there is none: a profile is then unrestricted."""
    disallowed_tools: tuple[str, ...]
    preapproved_tools: tuple[str, ...]
    uses: Mapping[str, str | None]
    """The version of each atom that it uses."""
    side_files: tuple[SideFile, ...]
    fields: Mapping[str, Any]
    """The header as read."""
    details: Mapping[str, Any]
    """The fields of its type, inherited ones included. In JSON they stand at the top level."""
    dna: Dna | None
    yanked: Yank | None
    """The record that withdraws the version shown."""
    track_record: tuple[TrackRecord, ...] = ()
    """How each version of a bloc has fared as a strategy, the newest first."""

    def to_json(self) -> dict[str, Any]:
        shown = {camel_case(name): getattr(self, name) for name in self.__dataclass_fields__}
        details = shown.pop("details")
        if self.dna is None:
            del shown["dna"]
        if self.type is not AtomType.BLOC:
            del shown["trackRecord"]
        return dict(jsonable(shown | details))


@dataclass(frozen=True, slots=True)
class Installed:
    atom: Atom
    release: Release
    path: str
    source: str


@lru_cache(maxsize=1)
def installed(state: State) -> dict[str, Installed]:
    """The atoms that pins hold, and that the catalogue does not, by the name that each has here.

    The second of two namesakes has the name of its source before its own.
    """
    if not instance_paths(state.tree):
        return {}
    from cortex.model.conversion import new_names
    from cortex.pins.instance import load_instances

    found: dict[str, Installed] = {}
    seen = set()
    for pin in load_instances(state.tree)[0]:
        names = {}
        with contextlib.suppress(Refusal):
            names = new_names(pin.history.atom(pin.release), pin.name) if pin.name else {}
        for release in pin.records:
            name = names.get(release.id, release.id)
            if (key := (pin.source.key, release.id, name)) in seen or _is_own(state, name):
                continue
            seen.add(key)
            origins = filter(None, (slug(pin.source.short_name), pin.source.key))
            spellings = (name, *(f"{origin}.{name}" for origin in origins))
            name = next((each for each in spellings if each not in found), name)
            path = next((file.path for file in pin.files if file.atom == release.id), None)
            with contextlib.suppress(Refusal):
                atom = pin.history.atom(release)
                atom = atom if name == atom.id else replace(atom, id=name)
                found[name] = Installed(atom, release, path or pin.record_path, pin.source.url)
    return found


def find_installed(state: State, identifier: str) -> Installed | None:
    """By the name that it has here, or else by its id in its source."""
    if _is_own(state, identifier):
        return None
    held = installed(state)
    renamed = (each for each in held.values() if each.release.id == identifier)
    return held.get(identifier) or next(renamed, None)


def _is_own(state: State, identifier: str) -> bool:
    catalogue = state.catalogue
    return (
        identifier in catalogue.outlines
        or identifier in catalogue.unread
        or identifier in state.history.standings
    )


def summarise(state: State, atom: Atom, release: Release | None = None) -> AtomSummary:
    pinned = None if _is_own(state, atom.id) else installed(state).get(atom.id)
    release = pinned.release if pinned else release
    return AtomSummary(
        id=atom.id,
        type=atom.type,
        dialect=atom.dialect.name,
        path=pinned.path if pinned else atom.path,
        label=atom.label,
        description=atom.description,
        version_semver=release.version if release else state.version(atom.id),
        content_hash=atom.hash,
        unreleased=release is None and atom.id in state.unreleased,
        status=atom.status,
        bloc_type=atom.bloc_type,
        installed_from=pinned.source if pinned else None,
    )


def view(state: State, atom: Atom, now: datetime, release: Release | None = None) -> AtomView:
    """`release` is the one that the atom was read from, if it is not the tree's."""
    summary, values, privileges = summarise(state, atom, release), atom.values, atom.tool_lists
    created = min((each.time for each in state.history.releases.get(atom.id, ())), default=None)
    known = {**values, "category": atom.category, "origin": atom.origin}
    pins = release.uses if release else {}
    return AtomView(
        **{name: getattr(summary, name) for name in summary.__dataclass_fields__},
        source_doc_id=values.get("sourceDocId"),
        created_at=created,
        famille=atom.famille,
        sous_famille=atom.sous_famille,
        occurrence=values.get("occurrence"),
        occurrence_kind=values.get("occurrenceKind"),
        selection_nature=values.get("selectionNature"),
        data=values.get("data", {}),
        profiles=tuple(state.catalogue.profiles_using(atom.id)),
        contributor=values.get("contributor"),
        markdown=atom.body,
        examples=tuple(values.get("examples", ())),
        tags=atom.tags,
        structure="COMPOSE" if atom.is_composite else "FEUILLE",
        composes=tuple(use.id for use in atom.used(Relation.COMPOSES)),
        equipe_de=tuple(Equipment(use.id, use.weight) for use in atom.used(Relation.EQUIPE_DE)),
        tools=None if privileges.tools is None else tuple(sorted(privileges.tools)),
        disallowed_tools=tuple(sorted(privileges.denied)),
        preapproved_tools=tuple(sorted(privileges.preapproved)),
        uses={u.id: pins[u.id].version if u.id in pins else state.version(u.id) for u in atom.uses},
        side_files=atom.source.side_files,
        yanked=state.history.yanked(atom.id, summary.version_semver or ""),
        fields=atom.dialect.shown_fields(atom.source),
        details={
            key: known.get(key, [] if key in _LISTS else None)
            for key in _TYPE_FIELDS.get(atom.type, ())
        },
        dna=_dna(state, atom, now - (created or now)) if atom.type is AtomType.PROFILE else None,
        track_record=track_records(state.tree).get(atom.id, ()),
    )


def resolve(state: State, reference: str) -> tuple[Atom, Release | None]:
    """The atom that `ID` or `ID@VERSION` names, with the release if it names one."""
    identifier, at, version = reference.partition("@")
    standing, catalogue = state.history.standings.get(identifier), state.catalogue
    pinned = find_installed(state, identifier)
    if pinned and version in ("", pinned.release.version):
        return pinned.atom, pinned.release
    if at and standing:
        release = state.history.get(identifier, version)
    elif standing and identifier not in catalogue.outlines and identifier not in catalogue.unread:
        release = state.history.get(identifier, standing.version)
    else:
        atom = catalogue.get(identifier)
        return atom, state.history.get(identifier, version) if at else None
    if release.is_tombstone or not at:
        last = (
            release.previous.version
            if release.is_tombstone and release.previous
            else release.version
        )
        message = f'"{identifier}" has been removed'
        raise Refusal("unknown-atom", 404, message, f"Its last content is {identifier}@{last}.")
    return state.history.atom(release), release


def select(
    state: State,
    type: str | None,
    famille: str | None,
    tags: Sequence[str],
    status: str | None,
    profile: str | None,
    with_installed: bool = False,
) -> list[Atom]:
    """Installed atoms are among them where nothing is released, or if they are asked for."""
    catalogue = state.catalogue
    is_consumer = with_installed or not state.history.standings
    held = [each.atom for each in installed(state).values()] if is_consumer else []
    atoms = sorted([*catalogue.atoms.values(), *held], key=lambda atom: atom.id)
    if type is not None:
        kind = atom_type(type) or _choice(type, "bloc", "blocType", [*AtomType])
        atoms = [atom for atom in atoms if kind in (atom.type, atom.bloc_type)]
    if status is not None:
        wanted = _choice(status, "atom", "status", [])
        atoms = [atom for atom in atoms if atom.status == wanted]
    if famille is not None:
        atoms = [
            a
            for a in atoms
            if fold(famille) in map(fold, filter(None, (a.famille, a.sous_famille)))
        ]
    for tag in tags:
        atoms = [atom for atom in atoms if fold(tag) in map(fold, atom.tags)]
    if profile is not None:
        uses = resolve(state, profile)[0].uses
        blocs = [use.id for use in uses if use.relation is not Relation.DERIVED_FROM]
        used = catalogue.dependencies(blocs)
        atoms = [atom for atom in atoms if atom.id in used]
    return atoms


def _choice(text: str, schema_name: str, key: str, others: list[str]) -> str:
    rules = schema(schema_name)["properties"][key]
    if choice := choose(text, rules["enum"], rules["x-aliases"]):
        return choice
    choices = [*others, *rules["enum"]]
    hint = did_you_mean(text, choices, f"Use one of: {', '.join(choices)}.")
    raise Refusal("invalid-value", 422, f'"{text}" is not a value to filter by', hint)


def _dna(state: State, profile: Atom, age: timedelta) -> Dna:
    users = (state.catalogue.atoms[user] for user in state.catalogue.users.get(profile.id, ()))
    variants = sum(user.values.get("derivedFrom") == profile.id for user in users)
    return profile_dna(profile, variants, age.days)
