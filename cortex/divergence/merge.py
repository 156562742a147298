"""Merges two sides' edits of one atom, file by file and key by key, and notes its source."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from cortex.divergence.score import PROVENANCE, less_provenance
from cortex.documents.document import Document, Syntax, parse_document
from cortex.documents.text import as_text
from cortex.documents.writing import splice, write_document
from cortex.model.atom import Atom
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.storage.repository import Merge, merge_texts
from cortex.storage.tree import Mode, pointed_digest

_ITEM = re.compile(r" *- \S.*\n")

_STAMPED_COMMIT = re.compile(r"@[0-9a-f]{12}:")

MAIN = ""
"""The key of the atom's own file, among its side files' paths."""
_CONFLICT = re.compile(r"^<<<<<<< .*?^>>>>>>> [^\n]*", re.MULTILINE | re.DOTALL)


def merge_documents(base: str, ours: str, theirs: str) -> Merge:
    """Every line stays as one of the sides wrote it, and the keys keep our order."""
    parts = [part for text in (base, ours, theirs) if (part := _parts(text))]
    if len(parts) < 3:
        return merge_texts(base, ours, theirs)
    openings, entries, bodies = zip(*parts, strict=True)
    keys = dict.fromkeys([*entries[1], *entries[2]])
    pieces = [
        merge_texts(*openings),
        *(_merge_entry(*(each.get(key, "") for each in entries)) for key in keys),
        merge_texts(*bodies),
    ]
    merged = Merge("".join(p.text for p in pieces), sum(p.conflicts for p in pieces))
    return merged if merged.conflicts or _parts(merged.text) else merge_texts(base, ours, theirs)


def _parts(text: str) -> tuple[str, dict[str, str], str] | None:
    """What comes before the first key, each key's lines, and the rest. None if it is not so."""
    try:
        header = parse_document(text).header
    except Unreadable:
        return None
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    starts = sorted((header.line(key) - 1, key) for key in header.fields)
    marks = [*(start for start, _ in starts), header.first_line - 1 + header.text.count("\n")]
    if not starts or any(start >= end for start, end in pairwise(marks)):
        return None
    entries = {
        key: "".join(lines[start:end]) for (start, key), end in zip(starts, marks[1:], strict=True)
    }
    return "".join(lines[: marks[0]]), entries, "".join(lines[marks[-1] :])


def _merge_entry(base: str, ours: str, theirs: str) -> Merge:
    """In a list with an item on each line, what either side added or took out is kept so."""
    merge = merge_texts(base, ours, theirs)
    old, mine, other = lists = [text.splitlines(keepends=True) for text in (base, ours, theirs)]
    if not merge.conflicts or not all(len(lines) > 1 for lines in lists):
        return merge
    items = [line for lines in lists for line in lines[1:]]
    is_plain = all(map(_ITEM.fullmatch, items)) and len({x.index("-") for x in items}) == 1
    # An item that is gone from both may have been edited by both.
    if not is_plain or not old[0] == mine[0] == other[0] or set(old) - {*mine, *other}:
        return merge
    kept = [line for line in mine if line in other or line not in old]
    return Merge("".join([*kept, *(x for x in other if x not in old and x not in mine)]), 0)


def stamped(text: str, origin: str, under_metadata: bool) -> str:
    """A skill takes it under `metadata`, since uploads fail on any unknown key at the top.

    Raises Unreadable if no place leaves the rest of the file as it was.
    """
    before = parse_document(text)
    if before.header.first_line == 1:
        fields = {"metadata": {PROVENANCE: origin}} if under_metadata else {PROVENANCE: origin}
        return f"{write_document(fields)}{text}"
    entry = f"{PROVENANCE}: {json.dumps(origin, ensure_ascii=False)}"
    lines = text.split("\n")
    for index, inserted in _places(before, lines, entry, under_metadata):
        result = "\n".join([*lines[:index], inserted, *lines[index:]])
        if _says_the_same(before, result) and origin in _origins(parse_document(result)):
            return result
    hint = "Write its header with one key on each line."
    raise Unreadable("cannot-splice", f'"{PROVENANCE}" cannot be added to this header', 1, hint)


def unstamped(text: str) -> str:
    before = parse_document(text)
    header, lines = before.header, text.split("\n")
    places = [p for p in ((PROVENANCE,), ("metadata", PROVENANCE)) if p in header.spans]
    dropped = {header.line(*place) - 1 for place in places}
    if list(_metadata(before)) == [PROVENANCE]:
        dropped.add(header.line("metadata") - 1)
    result = "\n".join(line for number, line in enumerate(lines) if number not in dropped)
    if list(before.fields) in ([PROVENANCE], ["metadata"]) and result.startswith("---\n---\n"):
        result = result.removeprefix("---\n---\n")
    return result if _says_the_same(before, result) else text


def source_of(text: str) -> str | None:
    """A document's `sourceDocId`, wherever it has it."""
    return next((str(each) for each in _origins(parse_document(text)) if each), None)


def own_source(atom: Atom) -> str | None:
    """The `sourceDocId` that its author wrote. A promotion's ends in the file's own name."""
    if atom.dialect.syntax is not Syntax.MARKDOWN:
        return None
    source, name = source_of(atom.source.document.as_written.text), posixpath.basename(atom.path)
    is_stamp = re.fullmatch(rf".+:(?!//)(?:.*/)?{re.escape(name)}", source or "")
    return None if is_stamp or _STAMPED_COMMIT.search(source or "") else source


def _places(
    document: Document, lines: list[str], entry: str, under_metadata: bool
) -> Iterator[tuple[int, str]]:
    header = document.header
    end = header.first_line - 1 + header.text.count("\n")
    if under_metadata and "metadata" not in document.fields:
        yield end, f"metadata:\n  {entry}"
    elif under_metadata and (keys := list(_metadata(document))):
        index = header.line("metadata", keys[0]) - 1
        yield index, re.sub(r"\S.*", "", lines[index]) + entry
    yield end, entry


def _says_the_same(before: Document, text: str) -> bool:
    try:
        after = parse_document(text)
    except Unreadable:
        return False
    return before.body == after.body and less_provenance(before) == less_provenance(after)


def _origins(document: Document) -> tuple[object, object]:
    return document.fields.get(PROVENANCE), _metadata(document).get(PROVENANCE)


def _metadata(document: Document) -> dict[str, object]:
    metadata = document.fields.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


class File(NamedTuple):
    data: bytes
    mode: Mode = Mode.FILE


Files = Mapping[str, File]


def files_of(atom: Atom, ours: Atom | None) -> Files:
    """An atom's files, less what always differs: a promotion's stamp, and its declared version."""
    syntax, text = atom.dialect.syntax, atom.source.document.as_written.text
    data = (
        unstamped(text) if syntax is Syntax.MARKDOWN and not own_source(atom) else text
    ).encode()
    for place, version in ours.source.declared_versions.items() if ours else ():
        with contextlib.suppress(Unreadable):
            data = splice(data, place, version, syntax)
    files = {MAIN: File(data)}
    for file in atom.source.side_files:
        if pointed_digest(data := atom.source.read_side_file(file) or b""):
            message = f"{atom.source.side_path(file)} is in Git LFS, and its content is not here"
            raise Refusal("content-missing", 404, message, 'Get it with "git lfs fetch".')
        files[file.path] = File(data, file.mode)
    return files


def merge_files(identifier: str, base: Files, ours: Files, theirs: Files) -> Files:
    """Refuses with every conflict, as git would mark it."""
    merged, conflicts = {}, {}
    for path in sorted({*base, *ours, *theirs}):
        origin, mine, other = base.get(path), ours.get(path), theirs.get(path)
        result = mine
        if _is_same(origin, mine):
            result = other
        elif not _is_same(origin, other) and not _is_same(mine, other):
            result, conflict = _merge(origin, mine, other, has_header=path == MAIN)
            if conflict:
                conflicts[path or "its main file"] = redact(conflict, path or "settings.json")
        if result is not None:
            merged[path] = result
    if conflicts:
        shown = "\n".join(f"In {path}:\n{text}" for path, text in conflicts.items())
        message = f'both sides changed the same part of "{identifier}"\n{shown}'
        hint = "Make that part agree by hand and promote again, or take theirs with --theirs."
        raise Refusal("promotion-conflict", 409, message, hint)
    return merged


def _is_same(first: File | None, second: File | None) -> bool:
    if first is None or second is None or first.mode is not second.mode:
        return first == second
    text = as_text(first.data)
    return first.data == second.data or (text is not None and text == as_text(second.data))


def _merge(
    base: File | None, ours: File | None, theirs: File | None, has_header: bool
) -> tuple[File | None, str]:
    if ours is None or theirs is None:
        return None, "one side deleted it, and the other changed it"
    old, mine, other = (as_text(file.data) for file in (base or File(b""), ours, theirs))
    if old is None or mine is None or other is None:
        return None, "it is binary"
    merge = (merge_documents if has_header else merge_texts)(old, mine, other)
    mode = theirs.mode if base and base.mode is ours.mode else ours.mode
    return File(merge.text.encode(), mode), _marked(merge.text) if merge.conflicts else ""


def _marked(text: str) -> str:
    return "\n".join(_CONFLICT.findall(text))[:1500]
