"""All that can be known of one file by itself."""

import marshal
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypedDict

from cortex.cache.facts import Facts, Reader, as_is
from cortex.catalogue.identity import natural_name
from cortex.catalogue.linked_files import Word, command_words
from cortex.catalogue.linking import bloc_of, known_name, taxonomy
from cortex.documents.document import (
    Syntax,
    late_header,
    read_document,
    read_redacted,
    refuse_conflict_markers,
)
from cortex.documents.hidden_text import find_hidden
from cortex.documents.markdown import relative_links
from cortex.documents.vocabulary import conform
from cortex.hosts.registry import DIALECTS
from cortex.limits import DOCUMENT, TooLarge
from cortex.model.atom import Atom, Dialect, Listed, Reading
from cortex.model.hashing import SideDigest, SideFile
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import RELATION_FIELDS, AtomType, Status, kind_of, slug
from cortex.powers.fields import PROGRAM_FIELDS
from cortex.powers.power import Kind
from cortex.problems import Finding, PlainFinding, Unreadable, error, plain, warning
from cortex.secrets import Secret, find_secrets, redact
from cortex.storage.tree import Mode, pointed_digest

_REVOKE = "Revoke it, and read it from the environment. If it is a dummy, silence it in cortex.yml."
_DELETE = "Delete it: an agent reads it, and a reviewer cannot see it."
README = re.compile(r"(?i)readme([._-][a-z]{2}([_-][a-z]{2,4})?)?\.mdc?")
SCREEN_VERSION = 1
"""Raise it when `screen` comes to find more, so that released files are searched again."""
SCREEN_CODES = ("secret", "hidden-text", "conflict-markers")
POINTER = "lfs:"
"""Starts the digest of a side file whose content is in Git LFS, and not in this clone."""
_OF_MARKDOWN = [dialect for dialect in DIALECTS.values() if ".md" in dialect.suffixes]
_LINKING_FIELDS = frozenset({*RELATION_FIELDS.values(), "famille", "sousFamille", "familles"})


class FileSummary(NamedTuple):
    """All that other atoms' ids and findings rest on. An ordinary edit leaves it as it is."""

    dialect: str
    is_atom: bool
    """False for a file that its dialect claims, but that has nothing to catalogue."""
    is_parsed: bool
    name: str
    """The id that it asks for."""
    written_id: str
    line: int
    """Where its id or name is."""
    known_name: str = ""
    kind: str = ""
    """Empty if its dialect cannot read it."""
    status: str = ""
    famille: str | None = None
    sous_famille: str | None = None
    values: dict[str, Any] = {}
    """Its references, each as a bare name, and the other fields that pass between atoms."""
    lines: dict[Any, int] = {}
    """The line of each of these fields, and of each `(field, position)`."""
    listed: tuple[tuple[str, str], ...] = ()
    may_govern: bool = False
    """Whether it is governance, or has a key that could be meant as a rule."""
    written_name: str = ""

    @property
    def listed_paths(self) -> list[Listed]:
        """They have no line here, since that moves with most edits."""
        return [Listed(key, path, 0) for key, path in self.listed]


class FileChecks(NamedTuple):
    """What `validate` needs of a file each time."""

    on_the_file: Sequence[PlainFinding] = ()
    """Findings that hold whether or not it turns out to be an atom."""
    on_the_atom: Sequence[PlainFinding] = ()
    versions: Sequence[tuple[str, int]] = ()
    links: Sequence[tuple[str, str]] = ()
    """Each path that it points to, after the key that lists it if it is a manifest's."""
    link_lines: Sequence[int] = ()
    commands: Sequence[Word] = ()
    """The words of the commands that it has a host run, any of which may name a program."""
    content_ref: str = ""
    has_ordered_rules: bool = False

    @property
    def may_link(self) -> bool:
        return bool(self.commands or self.content_ref or self.has_ordered_rules)


class Arrangement(TypedDict):
    """What follows from all the summaries together. It is plain data, so that it can be kept."""

    outlines: list[tuple[Any, ...]]
    """The first fields of each `Outline`: those that an ordinary edit leaves as they are."""
    count: int
    governing: list[str]
    plugins: dict[str, str]
    """The folder of the plugin that holds each path."""
    resolved: dict[str, list[str]]
    """The ids behind the names and places that each atom's file gives."""
    excused: dict[str, set[str]]
    """References that lead nowhere, and are silenced."""
    unread: dict[str, str]
    partial: set[str]
    """Paths that cannot be parsed, or whose side files cannot all be read."""
    unclaimed: set[str]
    findings: list[PlainFinding]


def screen(path: str, text: str, secrets: Iterable[Secret] | None = None) -> Iterator[Finding]:
    """`secrets` are those of the text, if they have been looked for already."""
    for secret in find_secrets(text, path) if secrets is None else secrets:
        message = f"this line holds a credential ({secret.kind})"
        yield error("secret", message, path, secret.line, _REVOKE)
    for line, runs in groupby(find_hidden(text), lambda hidden: hidden.line):
        gravest, *others = sorted(runs, key=lambda hidden: not hidden.is_error)
        more = f", and {len(others):,} more" if others else ""
        report = error if gravest.is_error else warning
        message = f"this line hides {gravest.description}{more}"
        yield report("hidden-text", message, path, line, _DELETE)


class Surroundings(NamedTuple):
    """What the files round it say of a file that may be an atom."""

    plugin: str | None
    forced: str | None
    """The dialect that cortex.yml gives it."""
    likely: str | None
    """The dialect that a manifest or a release gives it."""
    last_resort: str | None
    """The dialect that it has if no other claims it."""
    was_released: bool
    is_held: bool
    """Whether it is a plugin's side file, unless it is an atom."""
    is_unsafe_link: bool


class FileDetail(NamedTuple):
    hash: str
    """Without its side files. Empty for a file that is as it was released: few commands ask."""
    is_valid_yaml: bool
    packed_reading: bytes

    @property
    def reading(self) -> Reading:
        values, extras = marshal.loads(self.packed_reading)
        return Reading(values, extras, [])


def _read_atom_file(
    path: str, data: bytes | Unreadable, context: Any, is_clean: bool = False
) -> Facts:
    surroundings = Surroundings._make(context)
    if isinstance(data, TooLarge):
        data = DOCUMENT.exceeded(data.opening + b"\n")
    if surroundings.is_unsafe_link:
        message = "this symlink does not lead to a file of the workspace, so it is not read"
        hint = "Copy the file in, or exclude the link in cortex.yml."
        data = Unreadable("unsafe-link", message, 1, hint)
    seen = data if isinstance(data, bytes) else data.opening if isinstance(data, TooLarge) else b""
    candidate = Candidate(path, surroundings.plugin, seen, surroundings.is_held)
    if (dialect := _dialect_of(candidate, surroundings)) is None:
        return Facts(None)
    source, faults = _parsed(candidate, dialect, data, is_clean)
    # The whole file is screened, even if it cannot be parsed or only a part is the atom.
    if source is not None and dialect.syntax is Syntax.MARKDOWN and not is_clean:
        faults += screen(path, source.document.as_written.text, source.document.secrets)
    elif not is_clean:
        faults += screen(path, candidate.text or "")
    is_atom = source is None or dialect.is_atom(source.document, surroundings.was_released)
    reading, findings = None, []
    if source is not None and is_atom:
        try:
            reading = dialect.read(source)
            findings = reading.findings
        except Unreadable as fault:
            findings = [fault.finding(path)]
    summary = _summary(candidate, dialect, source, reading, is_atom)
    checks = FileChecks(plain(faults), plain(findings))
    detail = None
    if source and reading:
        detail = FileDetail(
            "" if is_clean else source.hash, source.document.header.valid, _packed(reading)
        )
        checks = _with_pointers(checks, dialect, source, reading)
    return Facts(summary, detail, checks if any(checks) else None)


def _read_side_file(path: str, data: bytes | Unreadable, mode: Any) -> Facts:
    if isinstance(data, Unreadable):
        return Facts(False, checks=plain([data.finding(path)]))
    if pointed := pointed_digest(data):
        return Facts(True, f"{POINTER}{pointed}")
    digest, findings, line = SideDigest(data, Mode(mode)), [], 0
    for text in digest.texts():
        found = list(screen(path, text))
        try:
            refuse_conflict_markers(text)
        except Unreadable as fault:
            found.append(fault.finding(path))
        findings += [replace(finding, line=line + finding.line) for finding in found]
        line += text.count("\n")
    return Facts(True, digest.result(), plain(findings))


def _read_hash(path: str, data: bytes | Unreadable, context: Any) -> Facts:
    """The hash of an atom with its side files, which are only known once every file is read."""
    dialect, files = context
    try:
        document = read_document(
            b"" if isinstance(data, Unreadable) else data, DIALECTS[dialect].syntax
        )
    except Unreadable:
        return Facts("")  # It has changed since its facts were taken, which reading it will say.
    return Facts(SourceFile(path, document, None, side_files(files)).hash)


# A file that is a little too large is still read, so that one with a late header is named.
ATOM = Reader(
    "atom",
    _read_atom_file,
    lambda kept: FileSummary._make(kept) if kept else None,
    FileDetail._make,
    DOCUMENT._replace(size=4 * DOCUMENT.size),
    reread=partial(_read_atom_file, is_clean=True),
)
SIDE: Reader[bool, str] = Reader("side", _read_side_file, bool, str, recall=partial(Facts, True))
"""Whether a side file can be read, and its digest."""
HASH: Reader[str, None] = Reader("hash", _read_hash, str, as_is)


def _packed(reading: Reading) -> bytes:
    # Interned keys stay so when they are unpacked, and all atoms then share them.
    values = {
        sys.intern(key): sys.intern(str(value)) if isinstance(value, StrEnum) else value
        for key, value in reading.values.items()
    }
    return marshal.dumps((values, reading.extras))


def side_files(files: Any) -> tuple[SideFile, ...]:
    return tuple(SideFile(path, sha256, Mode(mode)) for path, sha256, mode in files)


def _dialect_of(candidate: Candidate, surroundings: Surroundings) -> Dialect | None:
    if surroundings.forced:
        return DIALECTS[surroundings.forced]
    if README.fullmatch(candidate.name) and not (
        candidate.has("name") and candidate.has("description")
    ):
        return None
    if not surroundings.was_released and _is_something_else(candidate):
        return None
    best, strongest = DIALECTS.get(surroundings.last_resort or ""), Claim.NONE
    for dialect in _OF_MARKDOWN if candidate.is_markdown else DIALECTS.values():
        if (claim := dialect.claims(candidate)) > strongest:
            best, strongest = dialect, claim
            if claim >= Claim.NAME:
                break
    return DIALECTS.get(surroundings.likely or "", best) if strongest < Claim.HOME else best


def _is_something_else(candidate: Candidate) -> bool:
    """Files whose names or headers only look like those of instructions."""
    if candidate.name.startswith("README.") and not candidate.keys:
        return True
    return candidate.name.endswith(".automation.md") or candidate.is_under(".github", "workflows")


def _parsed(
    candidate: Candidate, dialect: Dialect, data: bytes | Unreadable, is_clean: bool
) -> tuple[SourceFile | None, list[Finding]]:
    path = candidate.path
    if isinstance(data, Unreadable):
        return None, [data.finding(path)]
    try:
        syntax = dialect.syntax
        document = read_document(data, syntax) if is_clean else read_redacted(data, path, syntax)
    except Unreadable as fault:
        return None, [fault.finding(path)]
    findings = []
    if dialect.syntax is Syntax.MARKDOWN and (late := late_header(document.text)):
        message = "this header is not at the top of the file, so hosts take it for text"
        hint = 'Make its opening "---" the first line.'
        findings.append(warning("header-not-first", message, path, late[0], hint))
    return SourceFile(path, document, dialect.folder(path), (), candidate.plugin), findings


def _summary(
    candidate: Candidate,
    dialect: Dialect,
    source: SourceFile | None,
    reading: Reading | None,
    is_atom: bool,
) -> FileSummary:
    if source is None or reading is None:
        written, name = (redact(candidate.keys.get(key, "")) for key in ("id", "name"))
    elif dialect.is_native:
        written, name = reading.values.get("id", ""), ""
    else:
        written, name = source.text("id"), source.text("name")
    asked = slug(written) or natural_name(dialect.id_prefix, name, dialect.stem(candidate.path))
    line = source.line("id" if written else "name") if source else 1
    start = (dialect.name, is_atom, source is not None, asked, written, line)
    if source is None or reading is None:
        return FileSummary(*start)
    kind, values = kind_of(reading.values), _linking_values(reading.values)
    return FileSummary(
        *start,
        known_name(dialect, source) if written else asked,
        kind,
        str(reading.values.get("status", Status.ACTIVE)),
        *taxonomy(dialect, source, reading.values),
        values,
        dict(_lines(dialect, source, reading.values, values)) if values else {},
        tuple((each.key, each.path) for each in dialect.listed(source)),
        dialect.is_native and (kind == AtomType.GOVERNANCE or bool(reading.extras)),
        name,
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
    if dialect.is_native:
        return conform(source.document.header, values["type"]).line
    return lambda key, *rest: source.line(dialect.key_for(key), *rest)


def _may_run_inline(text: str) -> bool:
    """Whether it has `` !` ``, `` `! `` or `!{`. To seek one character is many times quicker."""
    at = -1
    while (at := text.find("!", at + 1)) >= 0:
        if text[at + 1 : at + 2] in ("`", "{") or text[at - 1] == "`":
            return True
    return False


def _with_pointers(
    checks: FileChecks, dialect: Dialect, source: SourceFile, reading: Reading
) -> FileChecks:
    """With the versions and the paths that it names, which are checked elsewhere."""
    document, values, extras = source.document, reading.values, reading.extras
    links = [(document.line_of(n), "", target) for n, target in relative_links(document.body)]
    if "contentRef" in values:
        line = _line_finder(dialect, source, values)("contentRef")
        links += [(line, "", t) for _, t in relative_links(f"[](<{values['contentRef']}>)")]
    links += [(each.line, each.key, each.path) for each in dialect.listed(source)]
    versions = [(text, source.line(*place)) for place, text in source.declared_versions.items()]
    has_programs = not values.keys().isdisjoint(PROGRAM_FIELDS) or dialect.settings
    if has_programs or _may_run_inline(document.text):
        powers = Atom("", dialect, source, values, extras).powers
        words = (word for p in powers if p.command for word in command_words(p.command))
        is_ordered = any(power.kind is Kind.RULE for power in powers)
        checks = checks._replace(commands=list(dict.fromkeys(words)), has_ordered_rules=is_ordered)
    if "contentRef" in values:
        checks = checks._replace(content_ref=str(values["contentRef"]))
    if not (versions or links):
        return checks
    targets, lines = [(key, path) for _, key, path in links], [line for line, _, _ in links]
    return checks._replace(versions=versions, links=targets, link_lines=lines)
