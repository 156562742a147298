"""Merges two sides' edits of one atom, file by file."""

import contextlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import DIALECTS
from cortex.divergence.header_merging import merge_documents
from cortex.divergence.provenance import unstamped
from cortex.documents.document import Syntax
from cortex.documents.splice import splice
from cortex.documents.text import as_text
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.storage.lfs import pointed_digest
from cortex.storage.merging import merge_texts
from cortex.storage.tree import Mode

MAIN = ""
"""The key of the atom's own file, among its side files' paths."""
_CONFLICT = re.compile(r"^<<<<<<< .*?^>>>>>>> [^\n]*", re.MULTILINE | re.DOTALL)


class File(NamedTuple):
    data: bytes
    mode: Mode = Mode.FILE


Files = Mapping[str, File]


def files_of(atom: Atom, ours: Atom | None) -> Files:
    """An atom's files, less what always differs: where it came from, and its declared version."""
    syntax, text = DIALECTS[atom.dialect].syntax, atom.source.document.as_written.text
    data = (unstamped(text) if syntax is Syntax.MARKDOWN else text).encode()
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
