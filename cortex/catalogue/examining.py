"""Finds all that can be known of one file by itself."""

import marshal
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple

from cortex.cache.facts import Examined, Examiner
from cortex.catalogue.dialects import DIALECTS, claude_plugin
from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.dialect import Dialect, Reading
from cortex.catalogue.hashing import SideDigest, SideFile
from cortex.catalogue.identity import natural_name
from cortex.catalogue.linking import bloc_of
from cortex.catalogue.naming import slug
from cortex.catalogue.reading import known_name, taxonomy
from cortex.catalogue.screening import screen
from cortex.catalogue.sketch import Remarks, Sketch
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import RELATION_FIELDS, AtomType, Status, kind_of
from cortex.documents.document import (
    Syntax,
    late_header,
    read_document,
    read_redacted,
    refuse_conflict_markers,
)
from cortex.documents.markdown import relative_links
from cortex.documents.vocabulary import conform
from cortex.limits import DOCUMENT, TooLarge
from cortex.problems import Finding, Unreadable, plain, warning
from cortex.secrets import redact
from cortex.storage.tree import Mode, pointed_digest

ATOM, SIDE, HASH = "atom", "side", "hash"
POINTER = "lfs:"
"""Starts the digest of a side file whose content is in Git LFS, and not in this clone."""
# A file that is a little too large is still read, so that one with an agent's header is named.
LIMITS = {ATOM: DOCUMENT._replace(size=4 * DOCUMENT.size)}
_LINKING_FIELDS = frozenset({*RELATION_FIELDS.values(), "famille", "sousFamille", "familles"})


class Setting(NamedTuple):
    """What the files round it say of a file that may be an atom."""

    plugin: str | None
    forced: str | None
    """The dialect that cortex.yml gives it."""
    likely: str | None
    """The dialect that a manifest or a release gives it."""
    was_released: bool
    is_unsafe_link: bool


def _examine_atom(path: str, data: bytes | Unreadable, context: Any) -> Examined:
    setting = Setting._make(context)
    if isinstance(data, TooLarge):
        data = DOCUMENT.exceeded(data.opening + b"\n")
    if setting.is_unsafe_link:
        message = "this symlink does not lead to a file of the workspace, so it is not read"
        hint = "Copy the file in, or exclude the link in cortex.yml."
        data = Unreadable("unsafe-link", message, 1, hint)
    seen = data if isinstance(data, bytes) else data.opening if isinstance(data, TooLarge) else b""
    candidate = Candidate(path, setting.plugin, seen)
    if (dialect := _dialect_of(candidate, setting)) is None:
        return Examined(None)
    source, faults = _parsed(candidate, dialect, data)
    # The whole file is screened, even if it cannot be parsed or only a part is the atom.
    if source is not None and dialect.syntax is Syntax.MARKDOWN:
        faults += screen(path, source.document.as_written.text, source.document.secrets)
    else:
        faults += screen(path, candidate.text or "")
    is_atom = source is None or dialect.is_atom(source.document, setting.was_released)
    reading, findings = None, []
    if source is not None and is_atom:
        try:
            reading = dialect.read(source)
            findings = reading.findings
        except Unreadable as fault:
            findings = [fault.finding(path)]
    sketch = _sketch(candidate, dialect, source, reading, is_atom)
    remarks = Remarks(plain(faults), plain(findings))
    inward = None
    if source and reading:
        inward = source.hash, source.document.header.valid, _packed(reading)
        remarks = _with_pointers(remarks, dialect, source, reading.values)
    return Examined(tuple(sketch), inward, tuple(remarks) if any(remarks) else None)


def _examine_side_file(path: str, data: bytes | Unreadable, mode: Any) -> Examined:
    if isinstance(data, Unreadable):
        return Examined(False, remarks=plain([data.finding(path)]))
    if pointed := pointed_digest(data):
        return Examined(True, f"{POINTER}{pointed}")
    digest, findings, line = SideDigest(data, Mode(mode)), [], 0
    for text in digest.texts():
        found = list(screen(path, text))
        try:
            refuse_conflict_markers(text)
        except Unreadable as fault:
            found.append(fault.finding(path))
        findings += [replace(finding, line=line + finding.line) for finding in found]
        line += text.count("\n")
    return Examined(True, digest.result(), plain(findings))


def _examine_hash(path: str, data: bytes | Unreadable, context: Any) -> Examined:
    """The hash of an atom with side files, which are only known once every file is examined."""
    dialect, files = context
    try:
        document = read_document(
            b"" if isinstance(data, Unreadable) else data, DIALECTS[dialect].syntax
        )
    except Unreadable:
        return Examined("")  # It has changed since it was examined, which reading it will say.
    return Examined(SourceFile(path, document, None, side_files(files)).hash)


EXAMINERS: Mapping[str, Examiner] = {
    ATOM: _examine_atom,
    SIDE: _examine_side_file,
    HASH: _examine_hash,
}


def _packed(reading: Reading) -> bytes:
    # Interned keys stay so when they are unpacked, and all atoms then share them.
    values = {
        sys.intern(key): sys.intern(str(value)) if isinstance(value, StrEnum) else value
        for key, value in reading.values.items()
    }
    return marshal.dumps((values, reading.extras))


def unpacked(packed: bytes) -> Reading:
    values, extras = marshal.loads(packed)
    return Reading(values, extras, [])


def side_files(files: Any) -> tuple[SideFile, ...]:
    return tuple(SideFile(path, sha256, Mode(mode)) for path, sha256, mode in files)


def _dialect_of(candidate: Candidate, setting: Setting) -> Dialect | None:
    if setting.forced:
        return DIALECTS[setting.forced]
    best, strongest = None, Claim.NONE
    for dialect in DIALECTS.values():
        if (claim := dialect.claims(candidate)) > strongest:
            best, strongest = dialect, claim
            if claim >= Claim.NAME:
                break
    return DIALECTS.get(setting.likely or "", best) if strongest < Claim.HOME else best


def _parsed(
    candidate: Candidate, dialect: Dialect, data: bytes | Unreadable
) -> tuple[SourceFile | None, list[Finding]]:
    path = candidate.path
    if isinstance(data, Unreadable):
        return None, [data.finding(path)]
    try:
        document = read_redacted(data, path, dialect.syntax)
    except Unreadable as fault:
        return None, [fault.finding(path)]
    findings = []
    if dialect.syntax is Syntax.MARKDOWN and (late := late_header(document.text)):
        message = "this header is not at the top of the file, so hosts take it for text"
        hint = 'Make its opening "---" the first line.'
        findings.append(warning("header-not-first", message, path, late[0], hint))
    return SourceFile(path, document, dialect.folder(path), (), candidate.plugin), findings


def _sketch(
    candidate: Candidate,
    dialect: Dialect,
    source: SourceFile | None,
    reading: Reading | None,
    is_atom: bool,
) -> Sketch:
    if source is None or reading is None:
        written, name = (redact(candidate.keys.get(key, "")) for key in ("id", "name"))
    elif dialect.name == "cortex":
        written, name = reading.values.get("id", ""), ""
    else:
        written, name = source.text("id"), source.text("name")
    asked = slug(written) or natural_name(dialect.id_prefix, name, dialect.stem(candidate.path))
    line = source.line("id" if written else "name") if source else 1
    start = (dialect.name, is_atom, source is not None, asked, written, line)
    if source is None or reading is None:
        return Sketch(*start)
    kind, values = kind_of(reading.values), _linking_values(reading.values)
    return Sketch(
        *start,
        known_name(dialect, source) if written else asked,
        kind,
        str(reading.values.get("status", Status.ACTIVE)),
        *taxonomy(dialect.name, source, reading.values),
        values,
        dict(_lines(dialect, source, reading.values, values)) if values else {},
        tuple((key, path) for _, key, path in _listed(dialect, source)),
        dialect.name == "cortex" and (kind == AtomType.GOVERNANCE or bool(reading.extras)),
    )


def _linking_values(values: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in values.items() if key in _LINKING_FIELDS}
    if "equipeDe" in kept:
        kept["equipeDe"] = list(map(bloc_of, kept["equipeDe"]))
    if "derivedFrom" in kept:
        kept |= {key: True for key in ("role", "mission") if key in values}
    return kept


def _lines(
    dialect: Dialect, source: SourceFile, values: Mapping[str, Any], linking: Mapping[str, Any]
) -> Iterator[tuple[Any, int]]:
    line = _line_finder(dialect, source, values)
    for key, value in linking.items():
        yield key, line(key)
        for position in range(len(value) if isinstance(value, list) else 0):
            yield (key, position), line(key, position)


def _line_finder(dialect: Dialect, source: SourceFile, values: Mapping[str, Any]) -> Any:
    """Gives the line of a field, by Cortex's name for it."""
    if dialect.name == "cortex":
        return conform(source.document.header, values["type"]).line
    return lambda key, *rest: source.line("skills" if key == "equipeDe" else key, *rest)


def _listed(dialect: Dialect, source: SourceFile) -> Iterator[tuple[int, str, str]]:
    if dialect.name == "claude-plugin":
        fields, folder = source.document.fields, source.folder or ""
        for key in claude_plugin.PATH_KEYS:
            for position, path in claude_plugin.listed_paths(fields, key, folder):
                yield source.line(key, position), key, path


def _with_pointers(
    remarks: Remarks, dialect: Dialect, source: SourceFile, values: Mapping[str, Any]
) -> Remarks:
    """With the versions and the paths that it names, which are checked elsewhere."""
    document = source.document
    links = [(document.line_of(n), "", target) for n, target in relative_links(document.body)]
    if "contentRef" in values:
        line = _line_finder(dialect, source, values)("contentRef")
        links += [(line, "", t) for _, t in relative_links(f"[](<{values['contentRef']}>)")]
    links += _listed(dialect, source)
    versions = [(text, source.line(*place)) for place, text in source.declared_versions.items()]
    if not (versions or links):
        return remarks
    return Remarks(*remarks[:2], versions, [link[1:] for link in links], [n for n, _, _ in links])
