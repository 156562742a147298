"""Reads what other installers recorded, to say where an atom came from.

A lock is only quoted. What an atom is, and what it may do, is told from its own files.
"""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from cortex.audit.report import Outside
from cortex.audit.targets import without_credentials
from cortex.documents.document import Syntax, read_document
from cortex.model.atom import Atom, Form
from cortex.problems import Unreadable
from cortex.storage.tree import Tree

STAMP = "github-"
"""Starts the keys that `gh skill` adds to a skill's `metadata`."""


class _Entry(NamedTuple):
    outside: Outside
    paths: list[str] = []
    """The files and folders that were written, from the lock's own folder."""
    name: str = ""
    """What was installed, where the lock does not say which files."""
    form: Form | None = None


def _apm_lock(fields: Mapping[str, Any]) -> Iterator[_Entry]:
    for each in _mappings(fields.get("dependencies")).values():
        host, repository = _text(each.get("host")), _text(each.get("repo_url"))
        parts = ("" if host in repository else host, repository, _text(each.get("virtual_path")))
        source = _text(each.get("local_path")) or "/".join(filter(None, parts))
        outside = _outside("apm", source, each.get("resolved_ref") or each.get("resolved_commit"))
        lists = (each.get(key) for key in ("deployed_files", "deployed_file_hashes"))
        paths = [_text(path) for one in lists if isinstance(one, list | dict) for path in one]
        yield _Entry(outside, paths, "" if paths else _last_name(source))


def _apm_manifest(fields: Mapping[str, Any]) -> Iterator[_Entry]:
    listed = _mapping(fields.get("dependencies")).get("apm")
    for each in listed if isinstance(listed, list) else ():
        source, _, ref = _text(each).partition("#")
        if isinstance(each, dict):
            source = "/".join(filter(None, (_text(each.get(key)) for key in ("git", "path"))))
            ref = _text(each.get("ref"))
        yield _Entry(_outside("apm", source, ref), name=_last_name(source))


def _skills_lock(fields: Mapping[str, Any]) -> Iterator[_Entry]:
    for name, each in _mappings(fields.get("skills")).items():
        outside = _outside("skills", each.get("source"), each.get("ref"))
        yield _Entry(outside, name=str(name), form=Form.SKILL)


def _rulesync_lock(fields: Mapping[str, Any]) -> Iterator[_Entry]:
    for source, each in _mappings(fields.get("sources")).items():
        outside = _outside("rulesync", source, each.get("requestedRef") or each.get("resolvedRef"))
        skills = each.get("skills")
        for name in skills if isinstance(skills, list | dict) else ():
            yield _Entry(outside, name=_text(name), form=Form.SKILL)


# The most exact comes first.
_READERS: dict[str, tuple[Syntax, Callable[[Mapping[str, Any]], Iterator[_Entry]]]] = {
    "apm.lock.yaml": (Syntax.YAML, _apm_lock),
    "apm.lock": (Syntax.YAML, _apm_lock),
    "skills-lock.json": (Syntax.JSON, _skills_lock),
    "rulesync.lock": (Syntax.JSON, _rulesync_lock),
    "apm.yml": (Syntax.YAML, _apm_manifest),
}
LOCK_NAMES = tuple(_READERS)


class Locks:
    def __init__(self, tree: Tree) -> None:
        self._by_path: dict[str, Outside] = {}
        self._by_name: dict[str, list[tuple[str, _Entry]]] = {}
        for name, (syntax, read) in _READERS.items():
            for path in [*tree.named(name), *([name] if name in tree.entries else [])]:
                try:
                    entries = list(read(read_document(tree.read(path), syntax).fields))
                except Unreadable:
                    continue
                for entry in (entry for entry in entries if entry.outside.source):
                    self._add(tree, path.removesuffix(name), entry)

    def source_of(self, atom: Atom) -> Outside | None:
        stamp = _mapping(atom.fields.get("metadata"))
        if repository := _text(stamp.get(f"{STAMP}repo")):
            ref = stamp.get(f"{STAMP}pinned") or stamp.get(f"{STAMP}ref")
            return _outside("gh skill", repository, ref)
        path = atom.path
        while path and path not in self._by_path:
            path = path.rpartition("/")[0]
        if path:
            return self._by_path[path]
        for name in (atom.dialect.stem(atom.path), atom.source.text("name")):
            for folder, entry in self._by_name.get(name, ()):
                if atom.path.startswith(folder) and entry.form in (None, atom.dialect.form):
                    return entry.outside
        return None

    def _add(self, tree: Tree, folder: str, entry: _Entry) -> None:
        if entry.name:
            self._by_name.setdefault(entry.name, []).append((folder, entry))
        for written in filter(None, entry.paths):
            path = posixpath.normpath(folder + written.replace("\\", "/"))
            self._by_path.setdefault(tree.follow(path) or path, entry.outside)


def _outside(installer: str, source: object, ref: object) -> Outside:
    return Outside(installer, without_credentials(_text(source)), _text(ref) or None)


def _last_name(source: str) -> str:
    return source.rstrip("/").rpartition("/")[2].partition(".")[0]


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, list | dict | bool) else str(value).strip()


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _mappings(value: object) -> dict[Any, Mapping[str, Any]]:
    """Those among the entries of a list or of a mapping."""
    entries = enumerate(value) if isinstance(value, list) else _mapping(value).items()
    return {key: entry for key, entry in entries if isinstance(entry, dict)}
