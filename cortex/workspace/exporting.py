"""Writes the catalogue's releases as a marketplace, in a folder that may be anywhere."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cortex.catalogue.naming import slug
from cortex.catalogue.projects import EXPORT_RECORD
from cortex.documents.records import read_record, write_record
from cortex.instances.files import file_hash
from cortex.instances.losses import Loss, refuse_restrictions
from cortex.instances.marketplace import Marketplace, Plugin, build_marketplace
from cortex.instances.names import hyphenated
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk, journal
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.workspace.context import Context
from cortex.workspace.suppliers import Suppliers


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
    name = hyphenated(slug(name or context.root.name) or "catalogue")
    with Suppliers(context) as suppliers:
        marketplace = build_marketplace(suppliers.own, name, owner or name)
        unreleased = tuple(sorted(suppliers.own.state.unreleased))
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
    hashes = {path: file_hash(data) for path, (data, _) in marketplace.files.items()}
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
        data, executable = marketplace.files[path]
        if present != hashes[path] or (os.name != "nt" and os.access(place, os.X_OK) != executable):
            yield Write(path, data, executable)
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
