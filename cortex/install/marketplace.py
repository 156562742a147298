"""Lays the releases out as a marketplace of plugins, in a folder that may be anywhere."""

import json
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from cortex.catalogue.projects import EXPORT_RECORD
from cortex.context.context import Context
from cortex.documents.document import Syntax
from cortex.documents.records import read_record, write_record
from cortex.documents.writing import splice
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import (
    Compilation,
    compile_release,
    distinct,
    form_of,
)
from cortex.install.pinning import Sources, refuse_restrictions
from cortex.install.scope import Scope
from cortex.install.side_files import place_side_files
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.model.conversion import hyphenated, summary
from cortex.model.host import Loss
from cortex.model.terms import AtomType, slug
from cortex.pins.instance import InstalledFile, as_bytes, file_hash, is_plain_path, text_file
from cortex.problems import Refusal, Unreadable
from cortex.releases.history import History
from cortex.releases.ledger import release_path
from cortex.releases.release import Release
from cortex.sources.source import Source
from cortex.storage import disk, journal
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.spool import Spool

LAYOUT = next(host.marketplace for host in HOSTS.values() if host.marketplace)
_BATCH = 1000
# These reach an agent through the profiles that carry them.
_CARRIED = ("bloc/tool", "bloc/scope", "governance", "taxonomy")


@dataclass(frozen=True, slots=True)
class Plugin:
    name: str
    id: str
    version: str
    description: str

    @property
    def folder(self) -> str:
        return f"plugins/{self.name}"


@dataclass(frozen=True, slots=True)
class Marketplace:
    plugins: tuple[Plugin, ...]
    losses: tuple[Loss, ...]
    files: dict[str, Write]


def build_marketplace(source: Source, name: str, owner: str) -> Marketplace:
    """An adopted plugin stays whole. Every atom outside one becomes a plugin, with all it uses."""
    governance = source.active_governance()
    plugins: dict[str, Plugin] = {}
    files: list[Write] = []
    losses: list[Loss] = []
    spool = Spool()
    for release in _roots(source):
        if place := source.credential_in(source.needed(release)):
            losses.append(Loss(release.id, "secret", f"it is left out: {place}"))
            continue
        atom = source.history.atom(release)
        plugin = Plugin(_free_name(atom, plugins), atom.id, release.version, summary(atom))
        if atom.dialect is LAYOUT.dialect:
            compilation = _adopted(source, release, plugin)
        else:
            compilation = _made(source, release, plugin, governance)
        if not compilation.files:
            continue
        plugins[plugin.name] = plugin
        losses += compilation.losses
        held = {each.id: each for each in source.needed(release)}
        for file in compilation.files:
            side = file.side_file
            data = source.side_file(held[file.atom], side) if side else as_bytes(file.text or "")
            path = f"{plugin.folder}/{file.path}"
            files.append(spool.stow(Write(path, data, file.executable), "data"))
    listed = tuple(plugins[key] for key in sorted(plugins))
    entries = [_manifest(plugin) | {"source": f"./{plugin.folder}"} for plugin in listed]
    index = {"name": name, "owner": {"name": owner}, "plugins": entries}
    files.append(Write(LAYOUT.listing, as_bytes(_json(index)), False))
    return Marketplace(listed, tuple(dict.fromkeys(losses)), {file.path: file for file in files})


def _roots(source: Source) -> Iterator[Release]:
    """Adopted plugins come first, so that they keep their names."""
    history = source.history
    alive = [i for i in sorted(history.standings) if history.living(i)]
    members: set[str] = set()
    for release in _latest(source, [i for i in alive if _was_adopted(history, i)]):
        if release.dialect == LAYOUT.dialect.name:
            members.update(release.uses)
            yield release
    for release in _latest(source, alive):
        kinds = {used.type for used in source.closure(release)} - {AtomType.ATOM}
        is_carried = release.type in _CARRIED or kinds == {AtomType.GOVERNANCE}
        if release.dialect != LAYOUT.dialect.name and release.id not in members and not is_carried:
            yield release


def _was_adopted(history: History, identifier: str) -> bool:
    paths = (release_path(identifier, each) for each in history.standings[identifier].versions)
    return any(history.summary(path).dialect == LAYOUT.dialect.name for path in paths)


def _latest(source: Source, identifiers: Sequence[str]) -> Iterator[Release]:
    """A batch at a time, since a release holds the whole of its atom's text."""
    for start in range(0, len(identifiers), _BATCH):
        offers = (next(source.offered(i), None) for i in identifiers[start : start + _BATCH])
        releases = list(filter(None, offers))
        source.prefetch(used for release in releases for used in source.closure(release))
        yield from releases


def _free_name(atom: Atom, taken: dict[str, Plugin]) -> str:
    name = hyphenated(
        atom.id.removeprefix(atom.dialect.id_prefix) if atom.dialect is LAYOUT.dialect else atom.id
    )
    name = LAYOUT.plugin_name(name)
    choices = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(choice for choice in choices if choice not in taken)


def _made(
    source: Source, release: Release, plugin: Plugin, governance: Sequence[Release]
) -> Compilation:
    compiled = compile_release(source, release, LAYOUT.plugin, governance)
    manifest = text_file(source.history.atom(release), LAYOUT.manifest, _json(_manifest(plugin)))
    return replace(compiled, files=(manifest, *compiled.files)) if compiled.files else compiled


def _adopted(source: Source, release: Release, plugin: Plugin) -> Compilation:
    """Each file keeps its place, since the manifest and the hooks name files by their paths."""
    history, held = source.history, {each.id: each for each in source.closure(release)}
    atom = history.atom(release, redacted=False)
    home = history.place(release).removesuffix(LAYOUT.manifest)
    files: list[InstalledFile] = [text_file(atom, LAYOUT.manifest, _restamped(atom, plugin))]
    folders = [(atom, "")]
    losses: list[Loss] = []
    for identifier in release.uses:
        member = history.atom(held[identifier], redacted=False)
        place = history.place(held[identifier])
        path = place.removeprefix(home)
        if place.startswith(home) and is_plain_path(path):
            files.append(text_file(member, path, member.source.document.text))
            folders.append((member, posixpath.dirname(path)))
        elif form_of(member, LAYOUT.plugin):
            compiled = compile_release(source, held[identifier], LAYOUT.plugin)
            files += compiled.files
            losses += compiled.losses
    for owner, folder in folders:
        sides, lost = place_side_files(
            owner, folder, lambda each, file: source.side_file(held[each.id], file.path, file.mode)
        )
        files += sides
        losses += lost
    return Compilation(distinct(files), tuple(losses))


def _restamped(atom: Atom, plugin: Plugin) -> str:
    """The manifest with the name and version of its entry, and otherwise as it was written."""
    data = as_bytes(atom.source.document.text)
    wanted = {"name": plugin.name, "version": plugin.version}
    try:
        for key, value in wanted.items():
            data = splice(data, (key,), value, Syntax.JSON)
    except Unreadable:
        return _json(json.loads(data) | wanted)
    return data.decode()


def _manifest(plugin: Plugin) -> dict[str, Any]:
    return {"name": plugin.name, "version": plugin.version, "description": plugin.description}


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    plugins: tuple[Plugin, ...]
    unreleased: tuple[str, ...]
    """Atoms that are left out, or are exported as they were last released."""
    losses: tuple[Loss, ...]
    plan: Plan
    """Its paths start at the marketplace's folder."""


def export_marketplace(
    context: Context,
    folder: str | Path,
    name: str | None,
    owner: str | None,
    allow_loss: bool,
    dry_run: bool,
) -> Export:
    top = (context.root / folder).resolve()
    if context.root.is_relative_to(top) or (top / SETTINGS_PATH).exists() or top.is_file():
        message = f"{top} is a file or holds a workspace, and an export needs a folder of its own"
        raise Refusal("path-taken", 409, message, "Name another, such as build/marketplace.")
    asked = hyphenated(slug(name or context.root.name) or "catalogue")
    if name and LAYOUT.own_name(asked) != asked:
        hint = f'Choose another, such as "{LAYOUT.own_name(asked)}".'
        raise Refusal(
            "invalid-value", 422, f'the host keeps the name "{asked}" for its maker', hint
        )
    name = LAYOUT.own_name(asked)
    with Sources(Scope(context, context.root)) as sources:
        marketplace = build_marketplace(sources.own, name, owner or name)
        unreleased = tuple(sorted(sources.own.state.unreleased))
    if not marketplace.plugins:
        message = "the catalogue has no release that a plugin could hold"
        raise Refusal("nothing-to-install", 422, message, 'Run "cortex bump" first.')
    if not allow_loss:
        refuse_restrictions(marketplace.losses)
    try:
        journal.recover(top)
        plan = tuple(_steps(top, marketplace))
        if plan and not dry_run:
            top.mkdir(parents=True, exist_ok=True)
            with journal.locked(top):
                journal.apply(top, tuple(_steps(top, marketplace)))
    finally:
        if not dry_run:
            journal.leave(top)
    return Export(name, marketplace.plugins, unreleased, marketplace.losses, plan)


def _steps(top: Path, marketplace: Marketplace) -> Iterator[Step]:
    """Only what an earlier export wrote, and nobody has edited since, is replaced or deleted."""
    earlier = _earlier_files(top)
    hashes = {path: file_hash(file.data) for path, file in marketplace.files.items()}
    for path in hashes | earlier:
        place = disk.inside(top, path)
        present = file_hash(place.read_bytes()) if place.is_file() else None
        is_ours = present is not None and present == earlier.get(path)
        if path not in hashes:
            if is_ours:
                yield Delete(path)
            continue
        if os.path.lexists(place) and not is_ours:
            message = f"{place} exists, and is not as an export left it"
            raise Refusal("path-taken", 409, message, "Move it away, or export to another folder.")
        file = marketplace.files[path]
        has_its_mode = os.name == "nt" or os.access(place, os.X_OK) == file.executable
        if present != hashes[path] or not has_its_mode:
            yield file
    if hashes != earlier:
        yield Write(EXPORT_RECORD, write_record({"files": hashes}))


def _earlier_files(top: Path) -> dict[str, str]:
    try:
        files = read_record(disk.inside(top, EXPORT_RECORD).read_bytes()).get("files")
    except FileNotFoundError:
        return {}
    except Unreadable as fault:
        raise fault.refusal(str(top / EXPORT_RECORD)) from None
    return files if isinstance(files, dict) else {}
