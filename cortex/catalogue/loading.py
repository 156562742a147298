"""Builds the catalogue of a tree: discover, read, identify, link, check."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cortex.catalogue import checks
from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.dialects.dialect import Dialect, Reading
from cortex.catalogue.discovery import Found, discover
from cortex.catalogue.identity import Claimant, Known, identify, natural_name
from cortex.catalogue.linking import link_all, references, without_references
from cortex.catalogue.links import check_links
from cortex.catalogue.membership import Membership
from cortex.catalogue.naming import folder_taxonomy, slug
from cortex.catalogue.source import Source
from cortex.catalogue.terms import is_id
from cortex.documents.settings import Settings
from cortex.problems import Finding, Unreadable, warning
from cortex.storage.tree import Tree


def load_catalogue(
    tree: Tree, settings: Settings, known: Sequence[Known] = (), skip: Container[str] = ()
) -> Catalogue:
    """`known` are the atoms whose ids must be kept, and `skip` the paths that are no atoms."""
    discovery = discover(tree, settings, {entry.path: entry.dialect for entry in known}, skip)
    findings = [*settings.findings, *discovery.findings, *discovery.screening.findings]
    found = {each.path: each for each in discovery.found}
    readings = dict(_read_all(found.values(), findings))
    claimants = {path: _claimant(each, readings.get(path)) for path, each in found.items()}
    identities = identify(list(claimants.values()), known)
    findings += identities.findings

    membership = Membership(tree, found, claimants, identities.ids)
    unlinked, unread = {}, dict(identities.undecided)
    for path, identifier in sorted(identities.ids.items(), key=lambda pair: pair[1]):
        source = found[path].source
        if source is None or path not in readings:
            unread[identifier] = path
            continue
        atom = _atom(identifier, found[path].dialect, source, readings[path])
        findings += [*membership.check(atom), *check_links(atom, tree), *_check_id(atom)]
        unlinked[identifier] = membership.resolve(atom)

    atoms, cycles = link_all(unlinked)
    findings += checks.check_references(atoms, unread)
    findings += checks.check_cycles(atoms, cycles)
    findings += checks.check_inherited_identity(atoms)
    findings += checks.check_taxonomy(atoms)
    if excused := _excused_references(atoms, unread, settings):
        kept = {i: without_references(atom, excused.get(i, ())) for i, atom in unlinked.items()}
        atoms, _ = link_all(kept)
    catalogue = Catalogue(tree, settings, atoms, unread, screening=discovery.screening)
    return catalogue.with_findings(findings)


def read_atom(
    identifier: str, dialect_name: str, source: Source, uses: Iterable[str] | None = None
) -> Atom:
    """One atom, not yet linked, away from its tree. `uses` are the ids that it had there."""
    dialect = DIALECTS[dialect_name]
    atom = _atom(identifier, dialect, source, dialect.read(source))
    field = dialect.uses_field
    if field and (field in atom.values or field == "composes"):
        return replace(atom, values={**atom.values, field: list(uses or ())})
    if uses is None:
        return atom
    return without_references(atom, {use.id for use in references(atom.values)} - set(uses))


def as_known(atom: Atom) -> Known:
    dialect = DIALECTS[atom.dialect]
    names = (atom.source.text("id"), atom.source.text("name"), dialect.stem(atom.path))
    name = atom.id if atom.dialect == "cortex" else natural_name(dialect.id_prefix, *names)
    return Known(atom.id, atom.path, atom.dialect, name, atom.hash)


def _excused_references(
    atoms: Mapping[str, Atom], unread: Container[str], settings: Settings
) -> dict[str, set[str]]:
    """References that lead nowhere and are silenced. A release could not pin them, so they go."""
    excused: dict[str, set[str]] = {}
    for atom in atoms.values():
        for use in (use for use in atom.uses if use.target is None and use.id not in unread):
            if settings.silences("cycle" if use.id in atoms else "broken-reference", atom.path):
                excused.setdefault(atom.id, set()).add(use.id)
    return excused


def _read_all(found: Iterable[Found], findings: list[Finding]) -> Iterator[tuple[str, Reading]]:
    for each in found:
        if each.source is not None:
            try:
                reading = each.dialect.read(each.source)
            except Unreadable as fault:
                findings.append(fault.finding(each.path))
            else:
                findings += reading.findings
                yield each.path, reading


def _claimant(found: Found, reading: Reading | None) -> Claimant:
    source, dialect = found.source, found.dialect
    if source is None or reading is None:
        written, name = (found.candidate.keys.get(key, "") for key in ("id", "name"))
    elif dialect.name == "cortex":
        written, name = reading.values.get("id", ""), ""
    else:
        written, name = source.text("id"), source.text("name")
    stem, folder = dialect.stem(found.path), dialect.folder(found.path)
    return Claimant(
        path=found.path,
        dialect=dialect.name,
        name=slug(written) or natural_name(dialect.id_prefix, name, stem),
        is_explicit=bool(slug(written)),
        hash=source.hash if source and reading else None,
        place=found.path if folder is None else folder,
        stem=stem,
        line=source.line("id" if written else "name") if source else 1,
    )


def _atom(identifier: str, dialect: Dialect, source: Source, reading: Reading) -> Atom:
    values = reading.values
    if dialect.name == "cortex":
        taxonomy = values.get("famille") or None, values.get("sousFamille") or None
    elif dialect.name == "claude-plugin" and source.folder:
        taxonomy = folder_taxonomy(f"{source.folder}/")
    else:
        taxonomy = folder_taxonomy(source.path if source.folder is None else source.folder)
    body = source.document.body
    return Atom(identifier, dialect.name, source, values, reading.extras, body, *taxonomy)


def _check_id(atom: Atom) -> Iterator[Finding]:
    written = atom.source.text("id")
    if atom.dialect != "cortex" and written and not is_id(written):
        message = f'"{written}" is not a valid id, so this atom goes by "{atom.id}"'
        yield warning(
            "invalid-value", message, atom.path, atom.source.line("id"), f"Write id: {atom.id}"
        )
