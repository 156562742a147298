"""The record of one install. `schemas/instance.schema.json` describes each key."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.naming import short_digest
from cortex.catalogue.projects import PROJECTS, instance_paths
from cortex.catalogue.terms import is_id
from cortex.documents.records import read_record, write_record
from cortex.instances.files import InstalledFile
from cortex.instances.losses import Loss
from cortex.instances.targets import TARGETS
from cortex.jsonable import jsonable
from cortex.layout import portable
from cortex.problems import Finding, Unreadable, refusal_for
from cortex.storage.tree import Tree
from cortex.versions.history import History
from cortex.versions.release import Release

HERE = "."
"""The URL of the workspace's own catalogue."""
_HOST_AND_PATH = re.compile(r"(?:\w+://)?(?:[^/@]+@)?([^/:]{2,})[:/](.+)")


@dataclass(frozen=True, slots=True)
class Provenance:
    """The catalogue that an instance comes from."""

    url: str = HERE
    ref: str | None = None
    """What drift and updates follow. None is the default branch."""
    folder: str | None = None
    commit: str | None = None

    @property
    def key(self) -> str:
        """The same for every ref, and for the usual spellings of one URL."""
        url = re.sub(r"^file://|/?(\.git)?/*$", "", self.url.replace("\\", "/"))
        if ":" in url and (parts := _HOST_AND_PATH.fullmatch(url)):
            url = f"{parts[1].lower()}/{parts[2]}"
        return short_digest(f"{url}#{self.folder or ''}")


@dataclass(frozen=True)
class Instance:
    project: str
    id: str
    version: str
    target: str | None
    """None for a governance pack, which Cortex enforces and no host loads."""
    source: Provenance
    time: datetime = field(compare=False)
    files: tuple[InstalledFile, ...]
    losses: tuple[Loss, ...]
    records: tuple[Release, ...] = field(repr=False)
    """The release, with every release that it uses."""
    governance: tuple[Release, ...] = field(repr=False)
    """The rules whose text went into its compiled profiles."""
    stored_as: str | None = field(default=None, repr=False, compare=False)
    """The name of its record's file, if that is one which Windows cannot hold."""

    @property
    def record_path(self) -> str:
        name = ".".join(filter(None, (self.id, self.target, self.source.key)))
        return f"{PROJECTS}/{self.project}/instances/{self.stored_as or portable(name)}.json"

    @cached_property
    def history(self) -> History:
        return History.of(self.records)

    @property
    def release(self) -> Release:
        return self.history.get(self.id, self.version)

    @property
    def atoms(self) -> list[Atom]:
        """What it installed, linked, from its own records. Side files have hashes, not content."""
        return [self.history.atom(release) for release in self.records]

    def pinned(self, identifier: str) -> str | None:
        """The version that it holds of an atom, whether asked for, used or quoted."""
        held = (*self.records, *self.governance)
        return next((release.version for release in held if release.id == identifier), None)

    def to_bytes(self) -> bytes:
        content = {key: value for key, value in jsonable(self).items() if key != "project"}
        for key, releases in (("records", self.records), ("governance", self.governance)):
            content[key] = [json.loads(release.to_bytes()) for release in releases]
        return write_record(content)

    @classmethod
    def from_bytes(cls, project: str, data: bytes) -> "Instance":
        record = read_record(data)
        try:
            source = record["source"]
            instance = cls(
                project=project,
                id=str(record["id"]),
                version=str(record["version"]),
                target=_text(record["target"]),
                source=Provenance(
                    str(source["url"]), *(_text(source[k]) for k in ("ref", "folder", "commit"))
                ),
                time=datetime.fromisoformat(record["time"]).astimezone(UTC),
                files=tuple(map(_file, record["files"])),
                losses=tuple(
                    Loss(each["atom"], each["field"], each["message"], each["restriction"])
                    for each in record["losses"]
                ),
                records=_releases(record["records"]),
                governance=_releases(record["governance"]),
            )
            if not (is_id(instance.id) and instance.history.find(instance.id, instance.version)):
                raise ValueError("it lacks the release that it pins")
            if instance.target not in (None, *TARGETS):
                message = f'this Cortex does not know the target "{instance.target}"'
                raise Unreadable("format-too-new", message, 1, "Upgrade Cortex.")
        except (KeyError, TypeError, ValueError, AttributeError) as fault:
            message = f"the record is not an instance as Cortex writes them ({fault})"
            raise Unreadable("record-altered", message, 1, "Restore it from git.") from None
        return instance


def load_instances(tree: Tree, project: str | None = None) -> tuple[list[Instance], list[Finding]]:
    """The instances of one project or of all, and a finding for each unreadable record."""
    paths = instance_paths(tree, project)
    tree.prefetch(paths)
    instances, faults = [], []
    for path in paths:
        try:
            instance = Instance.from_bytes(path.split("/")[1], tree.read(path))
            name = path.rpartition("/")[2].removesuffix(".json")
            if instance.record_path.endswith(f"/{portable(name)}.json") and portable(name) != name:
                instance = replace(instance, stored_as=name)
            if instance.record_path != path:
                message = f"the record was written as {instance.record_path}"
                raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
            instances.append(instance)
        except Unreadable as fault:
            faults.append(fault.finding(path))
    return instances, faults


def read_instances(tree: Tree, project: str | None = None) -> list[Instance]:
    """Refuses if any record is unreadable: an answer without it could drop a rule or a file."""
    instances, faults = load_instances(tree, project)
    for fault in faults:
        raise refusal_for(fault)
    return instances


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _file(entry: Mapping[str, Any]) -> InstalledFile:
    path, atom, digest = (str(entry[key]) for key in ("path", "atom", "hash"))
    block, side_file, text = (_text(entry[key]) for key in ("block", "sideFile", "text"))
    file = InstalledFile(path, block, atom, digest, bool(entry["executable"]), side_file, text)
    # A record arrives with a clone, so it must not be able to name any file for deletion.
    if not file.is_allowed:
        raise ValueError(f"no host loads {path}")
    return file


def _releases(records: Iterable[object]) -> tuple[Release, ...]:
    return tuple(Release.from_bytes(json.dumps(record).encode()) for record in records)
